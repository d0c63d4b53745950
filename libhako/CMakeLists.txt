find_package(Boost 1.74 REQUIRED)
find_package(nlohmann_json REQUIRED)

# The core links no parser, so that a process that only attaches stays small.
add_library(hako STATIC
  src/asset/asset.cpp
  src/asset/asset_table.cpp
  src/asset/client.cpp
  src/asset/handshake.cpp
  src/channel/channel.cpp
  src/channel/directory.cpp
  src/channel/subscriptions.cpp
  src/inspect/inspector.cpp
  src/log/log_ring.cpp
  src/master/caretaker.cpp
  src/master/master.cpp
  src/master/rejoin_barrier.cpp
  src/region/file.cpp
  src/region/liveness.cpp
  src/region/region.cpp
  src/time/world_clock.cpp
  src/types.cpp)
add_library(hako::hako ALIAS hako)
hakofleet_target(hako)
target_include_directories(hako
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE src)
target_compile_options(hako PRIVATE -fno-plt)
target_link_libraries(hako PRIVATE $<BUILD_INTERFACE:Boost::headers> fmt::fmt Threads::Threads)

add_library(hako_config STATIC src/config/config.cpp)
add_library(hako::config ALIAS hako_config)
hakofleet_target(hako_config)
target_link_libraries(hako_config PUBLIC hako PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> fmt::fmt)

# Hakoniwa's C API, under the library names that its programs link. Shared, so that C programs need no C++ flags.
add_library(assets SHARED src/c_api/assets.cpp src/c_api/session.cpp src/c_api/stepper.cpp)
add_library(conductor SHARED src/c_api/conductor.cpp)
foreach(library assets conductor)
  add_library(hako::${library} ALIAS ${library})
  hakofleet_target(${library})
  target_include_directories(${library}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE src)
  target_compile_options(${library} PRIVATE -fno-plt)
  target_link_libraries(${library} PRIVATE hako_config)
  target_link_options(${library} PRIVATE LINKER:--exclude-libs,ALL)
  # hakofleet_target's C++ level must not reach a project that has only C.
  set_target_properties(${library} PROPERTIES INTERFACE_COMPILE_FEATURES "" CXX_VISIBILITY_PRESET hidden
                                              VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
endforeach()

install(TARGETS hako hako_config assets conductor EXPORT HakofleetTargets)
install(DIRECTORY include/ TYPE INCLUDE)
