find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(hako-cmd commands.cpp main.cpp render.cpp)
hakofleet_target(hako-cmd)
target_compile_definitions(hako-cmd PRIVATE HAKOFLEET_VERSION="${PROJECT_VERSION}")
target_link_libraries(hako-cmd PRIVATE hako::config CLI11::CLI11 nlohmann_json::nlohmann_json fmt::fmt)
install(TARGETS hako-cmd)
