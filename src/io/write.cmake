# Writers of every output format, and the reader of recordings.
find_package(Threads REQUIRED)
add_library(nzio_write STATIC
  columns.c decimal.c npy_header.c output.c spool.c syncer.c
  write_arrays.c write_nz.c write_text.c writer.c zip.c)
target_link_libraries(nzio_write PUBLIC nzio_read Threads::Threads)
nz_use_packages(nzio_write zlib)
