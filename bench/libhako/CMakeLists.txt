add_library(hako_measure STATIC crowd.cpp host.cpp links.cpp rig.cpp)
hakofleet_target(hako_measure)
target_link_libraries(hako_measure PUBLIC hako assets fmt::fmt)

# For users to measure their own host; it needs neither iceoryx nor Google Benchmark.
add_executable(hako-bench hako_bench.cpp)
hakofleet_target(hako-bench)
target_link_libraries(hako-bench PRIVATE hako_measure)
file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(hako-bench PROPERTIES INSTALL_RPATH "$ORIGIN/${lib_from_bin}")
install(TARGETS hako-bench)

find_package(iceoryx_posh QUIET)
if(iceoryx_posh_FOUND)
  add_executable(bench_pdu bench_pdu.cpp iceoryx_links.cpp)
  hakofleet_target(bench_pdu)
  target_link_libraries(bench_pdu PRIVATE hako_measure benchmark::benchmark iceoryx_posh::iceoryx_posh
                                          iceoryx_hoofs::iceoryx_hoofs)
else()
  message(WARNING "bench_pdu is not built: it needs iceoryx (Debian: iceoryx, libiceoryx-posh-dev)")
endif()
