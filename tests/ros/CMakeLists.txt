nz_c_test(test_sink.c SOURCES fake_node.c ${NZ_ALLOCATION_COUNTER}
  LIBRARIES nzrossink_core pipeline_support
  ENVIRONMENT GST_REGISTRY=${CMAKE_CURRENT_BINARY_DIR}/registry.bin G_SLICE=always-malloc)

set(NZ_ROS_PYTHON "" CACHE FILEPATH "A Python with rclpy, rosbags, colcon and pytest")
if(TARGET gstnonzeroros AND NZ_ROS_PYTHON)
  foreach(name topics node bag colcon)
    nz_add_test(test_${name}.py
      ENVIRONMENT NZ_BUILD=${PROJECT_BINARY_DIR} PYTHONPATH=${PROJECT_BINARY_DIR}/python
                  GST_PLUGIN_PATH=$<TARGET_FILE_DIR:gstnonzeroros>
                  GST_REGISTRY=${CMAKE_CURRENT_BINARY_DIR}/${name}.bin
      COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/loopback-only.sh ${NZ_ROS_PYTHON} -m pytest -q -rs
              --tb=short -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  endforeach()
else()
  nz_skipped_test(test_topics.py "this build has no ROS 2 to test against; .ci/run ros has")
endif()
