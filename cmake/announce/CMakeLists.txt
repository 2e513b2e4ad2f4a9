# A folder's install rules run before its subfolders'. This one's must run last.
if(NZ_GSTREAMER)
  pkg_get_variable(system_plugins gstreamer-1.0 pluginsdir)
  # $ORIGIN is the folder of a link, not of its target: see Announce.cmake.in.
  set_property(TARGET gstnonzero APPEND PROPERTY
               INSTALL_RPATH "$ORIGIN/../../../${CMAKE_INSTALL_LIBDIR}")
endif()
configure_file(Announce.cmake.in Announce.cmake @ONLY)
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/Announce.cmake)
