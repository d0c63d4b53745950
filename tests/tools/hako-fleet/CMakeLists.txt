hakofleet_test(run_test SOURCES run_test.cpp turn_test.cpp LIBRARIES hakofleet_control hakofleet_process fmt::fmt
               DEPENDS hako-fleet hako-agent-example ktpg_command)
