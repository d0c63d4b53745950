hakofleet_test(agents_test SOURCES agents_test.cpp LIBRARIES hakofleet::agents hakofleet_process)
