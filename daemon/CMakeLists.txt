find_package(Boost 1.74 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(SYSTEMD REQUIRED IMPORTED_TARGET libsystemd)

function(hakofleet_daemon_library name)
  add_library(${name} STATIC ${ARGN})
  hakofleet_target(${name})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC hakofleet::agents PRIVATE fmt::fmt)
endfunction()

hakofleet_daemon_library(hakofleet_journal journal/database.cpp journal/job.cpp journal/journal.cpp journal/records.cpp)
target_compile_definitions(hakofleet_journal PRIVATE HAKOFLEET_VERSION="${PROJECT_VERSION}")
target_link_libraries(hakofleet_journal PRIVATE ktpg::readers SQLite::SQLite3)

hakofleet_daemon_library(hakofleet_process process/child.cpp process/supervised.cpp)
target_link_libraries(hakofleet_process PRIVATE spdlog::spdlog)

# All that a client of the control socket needs.
hakofleet_daemon_library(hakofleet_control control/client.cpp control/json.cpp control/protocol.cpp)
target_link_libraries(hakofleet_control PUBLIC nlohmann_json::nlohmann_json)

hakofleet_daemon_library(hakofleet_service service/logging.cpp service/run_daemon.cpp service/settings.cpp)
target_link_libraries(hakofleet_service
  PUBLIC hakofleet_command_line hakofleet_config hakofleet_journal hakofleet_process spdlog::spdlog)

hakofleet_daemon_library(hakofleet_planner
  control/server.cpp
  planner/durable_fleet.cpp
  planner/health_check.cpp
  planner/history.cpp
  planner/inspections.cpp
  planner/journal_marker.cpp
  planner/operations.cpp
  planner/planner.cpp
  planner/requests.cpp)
target_link_libraries(hakofleet_planner PUBLIC hakofleet_control hakofleet_service PRIVATE Boost::headers)

add_executable(hako-planner planner/main.cpp)
hakofleet_target(hako-planner)
target_link_libraries(hako-planner PRIVATE hakofleet_planner)

add_executable(hako-master master/check.cpp master/main.cpp master/master.cpp master/state_directory.cpp)
hakofleet_target(hako-master)
target_link_libraries(hako-master PRIVATE hakofleet_control hakofleet_service Boost::headers PkgConfig::SYSTEMD)
add_dependencies(hako-master hako-planner)

# Asio 1.74 uses std::exchange without including its header.
set_source_files_properties(control/server.cpp master/master.cpp PROPERTIES COMPILE_OPTIONS "-include;utility")

install(TARGETS hako-master hako-planner)
