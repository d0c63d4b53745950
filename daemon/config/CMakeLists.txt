find_package(tomlplusplus REQUIRED)

add_library(hakofleet_config STATIC config.cpp fleet.cpp physics.cpp section.cpp values.cpp vda5050.cpp)
hakofleet_target(hakofleet_config)
target_include_directories(hakofleet_config PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(hakofleet_config PUBLIC hako::hako ktpg::readers PRIVATE hakofleet::agents fmt::fmt tomlplusplus::tomlplusplus)
