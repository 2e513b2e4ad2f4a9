find_package(PkgConfig REQUIRED)

# nz_use_packages(TARGET PACKAGE...) builds TARGET, and whatever links it, against pkg-config
# packages. CMake 3.10's IMPORTED_TARGET cannot link some of GStreamer's.
function(nz_use_packages target)
  foreach(package ${ARGN})
    string(MAKE_C_IDENTIFIER "NZ_PC_${package}" prefix)
    pkg_check_modules(${prefix} QUIET ${package})
    if(NOT ${prefix}_FOUND)
      message(FATAL_ERROR "${target} needs ${package}. Run deploy/demo.sh, which installs it, "
                          "or build the library alone with -DNZ_GSTREAMER=OFF.")
    endif()
    target_include_directories(${target} SYSTEM PUBLIC ${${prefix}_INCLUDE_DIRS})
    target_link_libraries(${target} PUBLIC ${${prefix}_LDFLAGS})
  endforeach()
endfunction()

# The Jetson Nano's GLib.
add_definitions(-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_56
                -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_56)
