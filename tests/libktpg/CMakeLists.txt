add_library(ktpg_test_support STATIC support/judge.cpp support/plans.cpp)
hakofleet_target(ktpg_test_support)
target_link_libraries(ktpg_test_support PUBLIC ktpg)

hakofleet_test(ktpg_test
  SOURCES footprint_test.cpp live_property_test.cpp motion_test.cpp operations_test.cpp plan_test.cpp recovery_test.cpp reorder_test.cpp repair_test.cpp run_test.cpp
  LIBRARIES ktpg_test_support)
target_include_directories(ktpg_test PRIVATE ${PROJECT_SOURCE_DIR}/libktpg/src)
hakofleet_test(ktpg_turn_test SOURCES turn_test.cpp LIBRARIES ktpg_test_support)

if(TARGET ktpg-example)
  add_test(NAME Example.TheCartWaitsForTheStalledTug COMMAND ktpg-example)
  set_tests_properties(Example.TheCartWaitsForTheStalledTug PROPERTIES
                       LABELS unit PASS_REGULAR_EXPRESSION "tug is on east at 1[0-9].*cart is on north")
endif()
