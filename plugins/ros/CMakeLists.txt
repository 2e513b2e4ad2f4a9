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

# `ros2 run` and `ros2 launch` find a package by its mark in the index, and look in these folders.
add_custom_target(nonzero_node ALL)
add_dependencies(nonzero_node nonzero_python)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/mark "")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/mark RENAME nonzero
        DESTINATION share/ament_index/resource_index/packages)
install(FILES ${PROJECT_SOURCE_DIR}/package.xml DESTINATION share/nonzero)
install(FILES node.launch.xml DESTINATION share/nonzero/launch)
install(PROGRAMS node DESTINATION lib/nonzero)
install(DIRECTORY ${PROJECT_BINARY_DIR}/python/nonzero DESTINATION lib/nonzero)
