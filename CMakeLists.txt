cmake_minimum_required(VERSION 3.25)
project(Hakofleet VERSION 0.1.0 DESCRIPTION "Runs multi-agent path finding plans on real fleets" LANGUAGES C CXX)

option(HAKOFLEET_PROGRAMS "Build the daemon, the agents and the tools" ${PROJECT_IS_TOP_LEVEL})
option(HAKOFLEET_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(HAKOFLEET_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(HAKOFLEET_WERROR "Treat compiler warnings as errors" OFF)

include(GNUInstallDirs)
include(cmake/Targets.cmake)

find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(libhako)
add_subdirectory(libktpg)
add_subdirectory(libktpg/readers)

if(HAKOFLEET_PROGRAMS)
  add_subdirectory(daemon/config)
  add_subdirectory(tools/common)
  add_subdirectory(agents)
  add_subdirectory(agents/physics)
  add_subdirectory(examples/driver)
  add_subdirectory(tools/ktpg)
  add_subdirectory(daemon)
  add_subdirectory(tools/hako-fleet)
  add_subdirectory(tools/hako-cmd)
  add_subdirectory(examples/hako)
  add_subdirectory(tools/viewer)
endif()

if(HAKOFLEET_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(HAKOFLEET_BENCHMARKS)
  add_subdirectory(bench)
endif()

include(cmake/Install.cmake)
if(HAKOFLEET_PROGRAMS AND PROJECT_IS_TOP_LEVEL)
  add_subdirectory(packaging)  # Last, as it writes a manual page for each program installed before it.
endif()
