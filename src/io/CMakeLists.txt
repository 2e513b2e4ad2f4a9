# Readers of images and arrays, for the command and the plugin.
add_library(nzio_read STATIC
  array.c csv_text.c element.c error.c folder.c images.c page.c read_csv.c read_jpeg.c read_npy.c
  read_png.c read_pnm.c read_tiff.c source.c tables.c text_number.c tiff_file.c)
target_link_libraries(nzio_read PUBLIC nonzero m)
nz_use_packages(nzio_read glib-2.0 libpng libtiff-4 libjpeg)

include(write.cmake)
