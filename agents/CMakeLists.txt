find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h REQUIRED)

# A fleet runs a thousand of these, so the agent loads no shared parser, logger or network library. A driver that
# needs them is a program of its own, named hako-agent-DRIVER.
add_library(hakofleet_agents STATIC
  src/agent.cpp
  src/checksum.cpp
  src/descriptor_watch.cpp
  src/directories.cpp
  src/doorbell.cpp
  src/log_line.cpp
  src/pdu.cpp
  src/run_agent.cpp
  src/service_manager.cpp
  src/simulated/body_file.cpp
  src/simulated/driver.cpp
  src/turn_file.cpp)
add_library(hakofleet::agents ALIAS hakofleet_agents)
hakofleet_target(hakofleet_agents)
target_include_directories(hakofleet_agents
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE src)
target_include_directories(hakofleet_agents SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR} ${TOMLPLUSPLUS_INCLUDE_DIR})
target_compile_definitions(hakofleet_agents PRIVATE HAKOFLEET_VERSION="${PROJECT_VERSION}")
target_link_libraries(hakofleet_agents PUBLIC hako::hako ktpg::ktpg PRIVATE fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(src/directories.cpp PROPERTIES COMPILE_OPTIONS "-Os;-fvisibility-inlines-hidden")

add_executable(hako-agent programs/hako_agent.cpp)
hakofleet_target(hako-agent)
target_link_libraries(hako-agent PRIVATE hakofleet::agents)
install(TARGETS hako-agent)
