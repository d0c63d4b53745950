add_library(ktpg_bench_plans STATIC plans.cpp)
hakofleet_target(ktpg_bench_plans)
target_include_directories(ktpg_bench_plans PUBLIC ${PROJECT_SOURCE_DIR}/bench)
target_link_libraries(ktpg_bench_plans PUBLIC ktpg::readers)

foreach(name bench_ktpg bench_claims)
  add_executable(${name} ${name}.cpp)
  hakofleet_target(${name})
  target_link_libraries(${name} PRIVATE ktpg_bench_plans fmt::fmt)
endforeach()
target_link_libraries(bench_ktpg PRIVATE benchmark::benchmark)

add_subdirectory(readers)
