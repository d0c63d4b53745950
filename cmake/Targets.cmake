set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endif()

# Gives a target the project's language level and warnings.
function(hakofleet_target target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  # Fused multiply-add would make a seeded run differ between processors.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wconversion -Wshadow -Wno-missing-field-initializers
                                           -ffp-contract=off -fno-math-errno -fno-semantic-interposition
                                           $<$<BOOL:${HAKOFLEET_WERROR}>:-Werror>)
endfunction()
