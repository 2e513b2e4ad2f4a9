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
