add_executable(ktpg-example crossing.cpp)
hakofleet_target(ktpg-example)
target_link_libraries(ktpg-example PRIVATE ktpg::ktpg)
