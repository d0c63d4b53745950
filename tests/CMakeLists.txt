find_package(GTest REQUIRED)
include(GoogleTest)

# hakofleet_test(NAME SOURCES ... LIBRARIES ... [LABEL label] [DEPENDS programs...])
function(hakofleet_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LABEL" "SOURCES;LIBRARIES;DEPENDS")
  add_executable(${name} ${arg_SOURCES})
  hakofleet_target(${name})
  # The code under test is optimised; optimising the assertions would only slow the build.
  target_compile_options(${name} PRIVATE -O0)
  target_compile_definitions(${name} PRIVATE HAKOFLEET_BIN_DIR="${PROJECT_BINARY_DIR}/bin"
                                             HAKOFLEET_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  if(arg_DEPENDS)
    add_dependencies(${name} ${arg_DEPENDS})
  endif()
  if(NOT arg_LABEL)
    set(arg_LABEL unit)
  endif()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES LABELS ${arg_LABEL} TIMEOUT 600)
endfunction()

