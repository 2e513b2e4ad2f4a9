# Readers of images and arrays, for the command and the plugin.
add_library(nzio_read STATIC error.c pending.c)
target_link_libraries(nzio_read PUBLIC nonzero m)
nz_use_packages(nzio_read glib-2.0 libpng libtiff-4 libjpeg)
