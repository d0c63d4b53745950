find_path(MUJOCO_INCLUDE_DIR mujoco/mujoco.h)
find_library(MUJOCO_LIBRARY mujoco)
if(NOT MUJOCO_INCLUDE_DIR OR NOT MUJOCO_LIBRARY)
  message(STATUS "MuJoCo was not found, so the physics plant is left out")
  return()
endif()

add_library(hakofleet_plant STATIC pilot.cpp plant.cpp plant_asset.cpp reference.cpp world.cpp)
hakofleet_target(hakofleet_plant)
target_include_directories(hakofleet_plant SYSTEM PRIVATE ${MUJOCO_INCLUDE_DIR})
target_link_libraries(hakofleet_plant PUBLIC hakofleet::agents hakofleet_config PRIVATE fmt::fmt ${MUJOCO_LIBRARY})

add_executable(hako-plant hako_plant.cpp)
hakofleet_target(hako-plant)
target_link_libraries(hako-plant PRIVATE hakofleet_plant hakofleet_command_line)

add_executable(hako-agent-physics hako_agent_physics.cpp)
hakofleet_target(hako-agent-physics)
target_include_directories(hako-agent-physics PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(hako-agent-physics PRIVATE hakofleet::agents)
add_dependencies(hako-plant hako-agent-physics)

install(TARGETS hako-agent-physics hako-plant)
