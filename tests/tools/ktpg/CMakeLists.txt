find_package(nlohmann_json REQUIRED)

hakofleet_test(ktpg_command_test SOURCES ktpg_command_test.cpp LIBRARIES nlohmann_json::nlohmann_json DEPENDS ktpg_command)
