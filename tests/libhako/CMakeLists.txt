hakofleet_test(hako_test SOURCES channel_test.cpp life_cycle_test.cpp region_test.cpp time_test.cpp LIBRARIES hako)
hakofleet_test(hako_contention_test SOURCES contention_test.cpp LIBRARIES hako)
hakofleet_test(hako_c_api_test SOURCES c_api_test.cpp LIBRARIES hako_config assets conductor)

hakofleet_test(hako_crash_test SOURCES crash_test.cpp leftover_test.cpp LIBRARIES hako LABEL crash)
# Turns the master's cycle by hand, to try many damaged regions quickly.
target_include_directories(hako_crash_test PRIVATE ${PROJECT_SOURCE_DIR}/libhako/src)
