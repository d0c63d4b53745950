add_executable(hako-example-tank tank.c)
hakofleet_target(hako-example-tank)
target_link_libraries(hako-example-tank PRIVATE hako::assets hako::conductor)
# The C++ driver links the run-time library of whatever sanitizer libhako was built with.
set_target_properties(hako-example-tank PROPERTIES LINKER_LANGUAGE CXX)

add_executable(hako-example-relay relay.cpp)
hakofleet_target(hako-example-relay)
target_link_libraries(hako-example-relay PRIVATE hako::hako)
