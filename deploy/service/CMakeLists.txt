# The service that records a camera. It is installed, but not enabled.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH bin_to_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR})

# The build tree has the installed layout, so the script runs from either.
configure_file(nonzero-record.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/nonzero-record @ONLY)
configure_file(record.conf ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${bin_to_data}/nonzero/record.conf
               COPYONLY)

install(PROGRAMS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/nonzero-record
        DESTINATION ${CMAKE_INSTALL_BINDIR})
install(FILES record.conf DESTINATION ${CMAKE_INSTALL_DATADIR}/nonzero)
install(FILES nonzero-record.service DESTINATION lib/systemd/system)

# From JetPack 6 the GPU needs this group too. A unit that names a missing group cannot start.
execute_process(COMMAND getent group render RESULT_VARIABLE lacks_group OUTPUT_QUIET)
if(NOT lacks_group AND NOT CMAKE_CROSSCOMPILING)
  install(FILES render.conf DESTINATION lib/systemd/system/nonzero-record.service.d)
endif()
