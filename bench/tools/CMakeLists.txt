find_package(Boost 1.74 REQUIRED)

add_executable(bench_commands bench_commands.cpp)
hakofleet_target(bench_commands)
target_compile_options(bench_commands PRIVATE -O0)
target_include_directories(bench_commands PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(bench_commands PRIVATE HAKOFLEET_BIN_DIR="${PROJECT_BINARY_DIR}/bin")
target_link_libraries(bench_commands PRIVATE ktpg_bench_plans hakofleet_control hakofleet_process Boost::headers fmt::fmt)
add_dependencies(bench_commands hako-cmd hako-fleet ktpg_command)
