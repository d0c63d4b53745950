# Installs the libraries for find_package(Hakofleet) and for pkg-config. libhako adds its own targets and headers.
include(CMakePackageConfigHelpers)

install(TARGETS ktpg ktpg_readers EXPORT HakofleetTargets)
install(DIRECTORY libktpg/include/ libktpg/readers/include/ TYPE INCLUDE)

# An installed target has the name of its alias, so a project links the same names however it got them.
foreach(alias hako::hako hako::config hako::assets hako::conductor ktpg::ktpg ktpg::readers hakofleet::agents)
  if(TARGET ${alias})
    get_target_property(target ${alias} ALIASED_TARGET)
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${alias})
  endif()
endforeach()

if(TARGET hakofleet_agents)
  # "agents" is too common a name for the top of an include directory.
  set(agents_include_dir ${CMAKE_INSTALL_INCLUDEDIR}/hakofleet)
  install(TARGETS hakofleet_agents EXPORT HakofleetTargets INCLUDES DESTINATION ${agents_include_dir})
  install(DIRECTORY agents/include/ DESTINATION ${agents_include_dir})
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Hakofleet)
write_basic_package_version_file(HakofleetConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT HakofleetTargets DESTINATION ${package_dir})
install(FILES cmake/HakofleetConfig.cmake ${PROJECT_BINARY_DIR}/HakofleetConfigVersion.cmake DESTINATION ${package_dir})

# The libraries are static, so what they need stands under Requires and not under Requires.private.
function(hakofleet_install_pc name description requires libraries)
  file(RELATIVE_PATH prefix_from_here ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
  string(REGEX REPLACE "/$" "" prefix_from_here ${prefix_from_here})
  configure_file(cmake/library.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
hakofleet_install_pc(hako "Shared-memory channels and world time (C++20)" fmt "-lhako_config -lhako -pthread")
hakofleet_install_pc(hako-c "Hakoniwa's C API on libhako" "" "-lassets -lconductor")
hakofleet_install_pc(ktpg "Executes multi-agent path finding plans (C++20)" fmt "-lktpg -pthread")
hakofleet_install_pc(ktpg-readers "Reads plans and layouts for libktpg (C++20)" "ktpg yaml-0.1" -lktpg_readers)
