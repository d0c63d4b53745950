find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# The one place where CLI11 is compiled. Every program parses its arguments through it.
add_library(hakofleet_command_line STATIC command_line.cpp)
hakofleet_target(hakofleet_command_line)
target_include_directories(hakofleet_command_line PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(hakofleet_command_line PRIVATE HAKOFLEET_VERSION="${PROJECT_VERSION}")
target_link_libraries(hakofleet_command_line PRIVATE CLI11::CLI11 ktpg::ktpg)

# What `ktpg` and `hako-fleet` share: a run's options, summary, progress line and output files.
add_library(hakofleet_tools STATIC figures.cpp output_file.cpp progress.cpp run_options.cpp run_summary.cpp)
hakofleet_target(hakofleet_tools)
target_link_libraries(hakofleet_tools
  PUBLIC hakofleet_command_line hakofleet_config
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
