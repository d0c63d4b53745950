if(NOT TARGET hako-agent-vda5050)
  return()
endif()
find_package(nlohmann_json REQUIRED)
hakofleet_test(vda5050_test SOURCES constraints_test.cpp formats_test.cpp pilot_test.cpp recovery_test.cpp
               sweep_test.cpp track_file_test.cpp LABEL vda5050
               LIBRARIES hakofleet_vda5050 hakofleet_process fmt::fmt nlohmann_json::nlohmann_json)
hakofleet_test(vda5050_broker_test SOURCES broker_test.cpp LABEL vda5050
               LIBRARIES hakofleet_control hakofleet_process ktpg::readers fmt::fmt
               DEPENDS hako-fleet hako-master hako-agent hako-agent-vda5050)
