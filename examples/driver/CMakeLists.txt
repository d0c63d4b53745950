add_executable(hako-agent-example hako_agent_example.cpp)
hakofleet_target(hako-agent-example)
target_link_libraries(hako-agent-example PRIVATE hakofleet::agents)
