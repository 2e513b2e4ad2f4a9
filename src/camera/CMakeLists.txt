# Capture from V4L2 cameras, for the plugin and the command.
add_library(nzcamera STATIC
  camera.c controls.c formats.c libv4l2.c mode_setup.c modes.c stream.c tegra.c)
nz_use_packages(nzcamera glib-2.0)
pkg_check_modules(NZ_V4L2 REQUIRED libv4l2)
target_include_directories(nzcamera SYSTEM PUBLIC ${NZ_V4L2_INCLUDE_DIRS})
target_link_libraries(nzcamera PUBLIC ${CMAKE_DL_LIBS})
