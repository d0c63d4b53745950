find_package(Python3 REQUIRED COMPONENTS Interpreter)

hakofleet_test(viewer_test SOURCES follower_test.cpp report_test.cpp
               LIBRARIES hakofleet_follower hakofleet_report ktpg::readers)

function(viewer_script_test name label)
  add_test(NAME Viewer.${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
  set_tests_properties(Viewer.${name} PROPERTIES
    LABELS ${label} TIMEOUT 600 ENVIRONMENT HAKOFLEET_BIN_DIR=${PROJECT_BINARY_DIR}/bin)
endfunction()
viewer_script_test(commands unit)
viewer_script_test(export unit)
viewer_script_test(token unit)
viewer_script_test(browser browser)
