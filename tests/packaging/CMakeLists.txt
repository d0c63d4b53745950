# Sanitised libraries cannot be linked by an ordinary project, and nobody ships them.
if(CMAKE_CXX_FLAGS MATCHES "sanitize")
  return()
endif()

function(packaging_test name)
  add_test(NAME Packaging.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${name} ${PROJECT_BINARY_DIR})
  set_tests_properties(Packaging.${name} PROPERTIES LABELS packaging TIMEOUT 600 SKIP_RETURN_CODE 77 ${ARGN})
endfunction()

packaging_test(builds_both_packages FIXTURES_SETUP packages)
foreach(name deb_runs_the_main_job tarball_runs_the_main_job every_program_has_a_manual_page units_are_sound
             default_configuration_is_accepted find_package_links_the_libraries pkg_config_links_the_libraries)
  packaging_test(${name} FIXTURES_REQUIRED packages)
endforeach()
packaging_test(units_have_no_restart_limit)
packaging_test(fetch_content_finds_the_libraries)
