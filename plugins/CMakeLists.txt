# The elements, as an archive for programs that register the plugin statically.
add_library(gstnonzero_static STATIC
  arena.c
  canvas.c
  finder.c
  framepool.c
  layout.c
  lister.c
  meta.c
  nzannotate.c
  nzblobs.c
  nzcompact.c
  nzexpand.c
  nzoverlay.c
  nzv4l2src.c
  nzparse.c
  options.c
  parse_output.c
  parse_seek.c
  plugin.c
  properties.c
  publisher.c
  shellpool.c
  store.c
  v4l2/caps.c
  v4l2/capture.c
  v4l2/feed.c
  typefind.c
)
target_include_directories(gstnonzero_static PUBLIC include)
target_link_libraries(gstnonzero_static PUBLIC nzcamera nzio_read nzio_records nonzero m)
nz_use_packages(gstnonzero_static gstreamer-1.0 gstreamer-base-1.0 gstreamer-video-1.0)

# The same code as a plugin that GStreamer loads.
add_library(gstnonzero MODULE plugin.c)
target_link_libraries(gstnonzero PRIVATE gstnonzero_static)
set_target_properties(gstnonzero PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/gstreamer-1.0
  INSTALL_RPATH "$ORIGIN/..")

install(TARGETS gstnonzero LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/gstreamer-1.0)
install(DIRECTORY include/nonzero DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
include(Static.cmake)
