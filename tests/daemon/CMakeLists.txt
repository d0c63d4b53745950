set(programs hako-cmd hako-fleet hako-agent-example)
set(harness hakofleet_control hakofleet_process fmt::fmt)

hakofleet_test(journal_test SOURCES journal_test.cpp LIBRARIES hakofleet_journal hakofleet_process fmt::fmt)
hakofleet_test(service_test SOURCES service_test.cpp guards_test.cpp reconfiguration_test.cpp restore_test.cpp LIBRARIES ${harness} DEPENDS ${programs})
hakofleet_test(supervision_test SOURCES process_test.cpp region_replacement_test.cpp supervised_test.cpp LIBRARIES ${harness} DEPENDS ${programs})
hakofleet_test(crash_test SOURCES crash_test.cpp LIBRARIES ${harness} ktpg::readers ktpg_test_support LABEL crash DEPENDS ${programs})
hakofleet_test(layout_constraints_test SOURCES layout_constraints_test.cpp LIBRARIES hakofleet_control hakofleet_journal hakofleet_process)
