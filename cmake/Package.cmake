# The Debian package that deploy/package.sh builds.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The nonzero project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY ${NZ_SUMMARY})
set(CPACK_PACKAGE_DESCRIPTION "A GStreamer plugin, C library and replay tool for NVIDIA Jetson.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION video)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
if(NZ_GSTREAMER)
  # These are loaded by name, so dpkg-shlibdeps cannot see them. The CUDA driver is optional.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS
      "gstreamer1.0-tools, gstreamer1.0-plugins-base, gstreamer1.0-plugins-good, libv4l-0")
  # For --decoder gstreamer, and for the user's own pipelines.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gstreamer1.0-libav, gstreamer1.0-plugins-bad")
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
endif()

# Files in /etc are the user's to edit, and an upgrade must keep them.
get_property(conffiles GLOBAL PROPERTY NZ_CONFIGURATION_FILES)
if(conffiles)
  string(REPLACE ";" "\n" conffiles "${conffiles}")
  file(WRITE ${PROJECT_BINARY_DIR}/conffiles "${conffiles}\n")
  set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/conffiles)
endif()
include(CPack)
