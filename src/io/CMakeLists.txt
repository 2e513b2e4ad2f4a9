# What the readers and their modules share.
add_library(nzio_base STATIC
  file/error.c file/foreign.c file/source.c read/samples/finish.c read/samples/element.c read/samples/page.c
  read/samples/reading.c
)
target_link_libraries(nzio_base PUBLIC nonzero m)
nz_use_packages(nzio_base glib-2.0)

# Apart, since another iconv.h than the C library's may lie among the packages' headers.
add_library(nzio_text STATIC ../lib/base/text.c)

# Readers of images, arrays and recordings, for the command and the plugin.
add_library(nzio_read STATIC
  file/module.c read/arrays/array.c read/arrays/csv.c read/arrays/csv_text.c read/images/folder.c
  read/images/images.c read/arrays/npy.c read/images/png.c read/images/pnm.c
  read/images/ser.c read/recording.c
  read/tables.c read/arrays/text_number.c
)
target_link_libraries(nzio_read PUBLIC nzio_base nzio_text ${CMAKE_DL_LIBS})
nz_use_packages(nzio_read libpng zlib)

# nz_decoder_module(NAME "PACKAGE;..." SOURCE...). file/module.h says why these are not linked in.
function(nz_decoder_module name packages)
  add_library(nzio_${name} MODULE ${ARGN})
  nz_use_packages(nzio_${name} ${packages})
  target_link_libraries(nzio_${name} PUBLIC nzio_base)
  set_target_properties(nzio_${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/nonzero INSTALL_RPATH "$ORIGIN/..")
  install(TARGETS nzio_${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/nonzero)
  add_dependencies(nzio_read nzio_${name})
endfunction()

nz_decoder_module(jpeg libjpeg read/images/jpeg.c)
nz_decoder_module(tiff libtiff-4
  read/images/tiff.c read/images/tiff_file.c read/images/tiff_pages.c
)
pkg_check_modules(NZ_PC_cfitsio QUIET cfitsio) # Optional, since rosdep cannot install it.
if(NZ_PC_cfitsio_FOUND)
  nz_decoder_module(fits "cfitsio;zlib" read/images/fits.c)
else()
  message(STATUS "FITS is left out: to read it, install libcfitsio-dev")
endif()
nz_decoder_module(ffmpeg "libavformat;libavcodec;libswscale;libavutil"
  read/video/complaints.c read/video/container.c read/video/demuxer.c read/video/ending.c
  read/video/movie.c read/video/pixels.c read/video/tracks.c
)

# Writers of every output format.
find_package(Threads REQUIRED)
add_library(nzio_write STATIC
  file/syncer.c
  write/columns.c write/decimal.c write/numpy_formats.c write/output.c write/ply_format.c
  write/record_format.c write/rotation.c write/spool.c write/text_formats.c write/writer.c
  write/zip.c
)
target_link_libraries(nzio_write PUBLIC nzio_read Threads::Threads)
nz_use_packages(nzio_write zlib)
