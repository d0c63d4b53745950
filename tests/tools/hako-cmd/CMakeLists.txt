hakofleet_test(hako_cmd_test SOURCES examples_test.cpp hako_cmd_test.cpp LIBRARIES hako hakofleet_process
               DEPENDS hako-cmd hako-example-tank hako-example-relay)
