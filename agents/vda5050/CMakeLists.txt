find_package(PkgConfig REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(MOSQUITTO IMPORTED_TARGET libmosquitto>=2.0)
if(NOT MOSQUITTO_FOUND)
  message(STATUS "libmosquitto was not found: hako-agent-vda5050 is left out")
  return()
endif()

# The protocol opens no socket and reads no clock, so it is tested without a broker.
add_library(hakofleet_vda5050 STATIC
  contact.cpp messages.cpp orders.cpp pace.cpp pilot.cpp recovery.cpp sighting.cpp track.cpp track_file.cpp)
hakofleet_target(hakofleet_vda5050)
target_link_libraries(hakofleet_vda5050
  PUBLIC hakofleet::agents hakofleet_config PRIVATE fmt::fmt nlohmann_json::nlohmann_json)

add_executable(hako-agent-vda5050 broker.cpp main.cpp)
hakofleet_target(hako-agent-vda5050)
target_link_libraries(hako-agent-vda5050
  PRIVATE hakofleet_vda5050 hakofleet_control fmt::fmt PkgConfig::MOSQUITTO Threads::Threads)
install(TARGETS hako-agent-vda5050)
