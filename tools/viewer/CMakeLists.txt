find_package(Boost 1.74 REQUIRED)
find_package(nlohmann_json REQUIRED)

# Joins files of web/ into `variable`. Editing one of them configures the build again.
function(read_web_files variable)
  set(joined "")
  foreach(name IN LISTS ARGN)
    file(READ web/${name} text)
    string(APPEND joined "${text}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS web/${name})
  endforeach()
  set(${variable} "${joined}" PARENT_SCOPE)
endfunction()

read_web_files(style style.css)
read_web_files(markup page.html)
string(CONFIGURE "${markup}" markup @ONLY)
read_web_files(shared_script theme.js track.js floor.js fleet.js scene.js chart.js panel.js)
read_web_files(live_script live.js)
read_web_files(replay_script recording.js timeline.js replay.js)
configure_file(page/pages.cpp.in pages.cpp @ONLY)

add_library(hakofleet_pages STATIC page/page_json.cpp ${CMAKE_CURRENT_BINARY_DIR}/pages.cpp)
hakofleet_target(hakofleet_pages)
target_include_directories(hakofleet_pages PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(hakofleet_pages PUBLIC ktpg::ktpg PRIVATE nlohmann_json::nlohmann_json)

add_library(hakofleet_report STATIC report/recording.cpp report/report.cpp)
hakofleet_target(hakofleet_report)
target_link_libraries(hakofleet_report PUBLIC hakofleet_pages hakofleet_tools PRIVATE fmt::fmt ktpg::readers)

add_library(hakofleet_follower STATIC live/follower.cpp)
hakofleet_target(hakofleet_follower)
target_include_directories(hakofleet_follower PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(hakofleet_follower PUBLIC hakofleet::agents)

add_executable(hako-fleet-view live/authenticator.cpp live/http_server.cpp live/main.cpp live/metrics.cpp
                               live/onlooker.cpp live/token_file.cpp)
hakofleet_target(hako-fleet-view)
target_compile_definitions(hako-fleet-view PRIVATE BOOST_BEAST_USE_STD_STRING_VIEW)
target_link_libraries(hako-fleet-view PRIVATE
  hakofleet_command_line hakofleet_config hakofleet_control hakofleet_follower hakofleet_pages Boost::headers fmt::fmt)
install(TARGETS hako-fleet-view)
