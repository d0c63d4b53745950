# CPack runs this on the staged files. A tarball has no /etc, and keeps only the copies under share.
if(CPACK_GENERATOR STREQUAL "DEB")
  set(defaults ${CPACK_TEMPORARY_DIRECTORY}/usr/share/hakofleet)
  file(COPY ${defaults}/floor.map ${defaults}/hakofleet.toml DESTINATION ${CPACK_TEMPORARY_DIRECTORY}/etc/hakofleet)
endif()
