# The elements, as an archive for programs that register the plugin statically.
add_library(gstnonzero_static STATIC
  memory/frame_allocator.c memory/frame_info.c memory/frame_map.c memory/frame_pool.c
  memory/intake.c memory/list_meta.c memory/nvmm_access.c memory/nvmm_buffer.c
  memory/nvmm_colours.c memory/nvmm_importer.c
  memory/nvmm_libraries.c memory/record_allocator.c memory/system_importer.c memory/wrapper_pool.c
  base/canvas.c base/compact_base.c base/compact_frame.c base/compact_properties.c
  base/element_class.c base/mask_sample.c base/processing.c base/record_base.c
  base/setting_properties.c
  elements/nzannotate.c elements/nzblobs.c elements/nzcompact.c elements/nzexpand.c
  elements/nzoverlay.c elements/plugin.c
  elements/parse/nzparse.c elements/parse/parse_output.c elements/parse/parse_seek.c
  elements/v4l2/caps.c elements/v4l2/capture.c elements/v4l2/feed.c elements/v4l2/nzv4l2src.c
)
target_include_directories(gstnonzero_static PUBLIC include)
target_link_libraries(gstnonzero_static PUBLIC nzcamera nzio_read nonzero m ${CMAKE_DL_LIBS})
nz_use_packages(gstnonzero_static gstreamer-1.0 gstreamer-base-1.0 gstreamer-video-1.0)

# The same code as a plugin that GStreamer loads.
add_library(gstnonzero MODULE elements/plugin.c)
target_link_libraries(gstnonzero PRIVATE gstnonzero_static)
set_target_properties(gstnonzero PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/gstreamer-1.0
  INSTALL_RPATH "$ORIGIN/..")

install(TARGETS gstnonzero LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/gstreamer-1.0)
install(DIRECTORY include/nonzero DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
include(Static.cmake)
