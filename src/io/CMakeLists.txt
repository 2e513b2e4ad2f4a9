# Readers of images, arrays and recordings, for the command and the plugin.
add_library(nzio_read STATIC
  ../lib/base/text.c file/error.c file/source.c
  read/array.c read/csv.c read/csv_text.c read/element.c read/folder.c read/images.c read/jpeg.c
  read/npy.c read/page.c read/png.c read/pnm.c read/recording.c read/tables.c
  read/text_number.c read/tiff.c read/tiff_file.c
)
target_link_libraries(nzio_read PUBLIC nonzero m)
nz_use_packages(nzio_read glib-2.0 libpng libtiff-4 libjpeg)

# Writers of every output format.
find_package(Threads REQUIRED)
add_library(nzio_write STATIC
  file/syncer.c
  write/columns.c write/decimal.c write/npy_header.c write/numpy_formats.c write/output.c
  write/record_format.c write/rotation.c write/spool.c write/text_formats.c write/writer.c
  write/zip.c
)
target_link_libraries(nzio_write PUBLIC nzio_read Threads::Threads)
nz_use_packages(nzio_write zlib)
