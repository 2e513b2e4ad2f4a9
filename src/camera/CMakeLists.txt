# Capture from V4L2 cameras, for the plugin and the command.
add_library(nzcamera STATIC camera.c formats.c mode_setup.c modes.c stream.c tegra.c)
nz_use_packages(nzcamera glib-2.0 libv4l2)
