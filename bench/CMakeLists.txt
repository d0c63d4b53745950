find_package(benchmark REQUIRED)

add_subdirectory(libktpg)
if(HAKOFLEET_PROGRAMS)
  add_subdirectory(daemon)
  add_subdirectory(tools)
endif()
add_subdirectory(libhako)
