add_executable(bench_readers bench_readers.cpp)
hakofleet_target(bench_readers)
target_link_libraries(bench_readers PRIVATE ktpg::readers fmt::fmt benchmark::benchmark_main)
target_include_directories(bench_readers PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/tests)
