hakofleet_test(readers_test
  SOURCES files_test.cpp fuzz_target.cpp grid_formats_test.cpp json_formats_test.cpp lif_constraints_test.cpp trace_test.cpp
  LIBRARIES ktpg::readers)
hakofleet_fuzzer(fuzz_readers fuzz_target.cpp ktpg::readers)
