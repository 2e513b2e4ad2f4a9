# Readers of images and arrays, for the command and the plugin.
add_library(nzio_read STATIC
  array.c csv_text.c element.c error.c folder.c images.c page.c read_csv.c read_jpeg.c read_npy.c
  read_png.c read_pnm.c read_tiff.c source.c tables.c text_number.c tiff_file.c)
target_link_libraries(nzio_read PUBLIC nonzero m)
nz_use_packages(nzio_read glib-2.0 libpng libtiff-4 libjpeg)

# Reading records from a byte stream, for the command and the plugin.
add_library(nzio_records STATIC recording.c splitter.c)
target_link_libraries(nzio_records PUBLIC nzio_read)

# Writers of every output format.
find_package(Threads REQUIRED)
add_library(nzio_write STATIC
  columns.c decimal.c npy_header.c output.c rotation.c spool.c syncer.c
  write_arrays.c write_nz.c write_text.c writer.c zip.c)
target_link_libraries(nzio_write PUBLIC nzio_records Threads::Threads)
nz_use_packages(nzio_write zlib)
