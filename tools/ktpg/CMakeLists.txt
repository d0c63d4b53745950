# The library already has the target name `ktpg`.
add_executable(ktpg_command check.cpp compare.cpp main.cpp report.cpp route.cpp simulate.cpp)
hakofleet_target(ktpg_command)
set_target_properties(ktpg_command PROPERTIES OUTPUT_NAME ktpg)
target_link_libraries(ktpg_command PRIVATE hakofleet_report hakofleet_tools fmt::fmt)
install(TARGETS ktpg_command)
