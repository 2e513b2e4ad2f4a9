# All of nzrossink but its ROS node. The tests give it a fake one, and so run without ROS.
add_library(nzrossink_core STATIC EXCLUDE_FROM_ALL cloud.c nzrossink.c outbox.c stamp.c)
target_link_libraries(nzrossink_core PUBLIC nonzero)
target_include_directories(nzrossink_core PUBLIC ../include)
nz_use_packages(nzrossink_core gstreamer-1.0 gstreamer-base-1.0)

if(NZ_ROS)
  include(FindRos.cmake)
endif()
if(NOT ros_libraries)
  return()
endif()

add_library(gstnonzeroros MODULE
  node.c ros_plugin.c ../base/element_class.c ../base/setting_properties.c)
target_include_directories(gstnonzeroros SYSTEM PRIVATE ${ros_includes})
target_compile_definitions(gstnonzeroros PRIVATE ${ros_definitions})
target_link_libraries(gstnonzeroros PRIVATE nzrossink_core ${ros_libraries})
set_target_properties(gstnonzeroros PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/gstreamer-1.0
  INSTALL_RPATH "$ORIGIN/.." INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS gstnonzeroros LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/gstreamer-1.0)

# colcon.pkg names this hook, by which a workspace's setup script tells GStreamer of the plugins.
set(hook ${CMAKE_CURRENT_BINARY_DIR}/gst_plugin_path.dsv)
file(WRITE ${hook} "prepend-non-duplicate;GST_PLUGIN_PATH;${CMAKE_INSTALL_LIBDIR}/gstreamer-1.0\n")
install(FILES ${hook} DESTINATION share/nonzero/hook)
