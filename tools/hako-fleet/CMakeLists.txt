add_executable(hako-fleet history.cpp inspect.cpp local_fleet.cpp main.cpp operate.cpp physics_run.cpp run.cpp
                          robot_history.cpp service.cpp)
hakofleet_target(hako-fleet)
target_link_libraries(hako-fleet PRIVATE hakofleet_control hakofleet_service hakofleet_tools)
add_dependencies(hako-fleet hako-agent hako-master)
if(TARGET hako-plant)
  add_dependencies(hako-fleet hako-plant)
endif()
install(TARGETS hako-fleet)
