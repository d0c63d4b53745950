include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(Threads)
# Found as /lib/cmake where /lib is a link into /usr, the targets would look for their headers in /include.
get_filename_component(Hakofleet_TARGETS_FILE ${CMAKE_CURRENT_LIST_DIR}/HakofleetTargets.cmake REALPATH)
include(${Hakofleet_TARGETS_FILE})
