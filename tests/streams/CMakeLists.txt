if(NOT TARGET python_package)
  nz_skipped_test(test_adapters.py "this machine's Python cannot load this build")
  return()
endif()

add_executable(drive_stream drive.c ${NZ_LEAK_SCOPE})
target_link_libraries(drive_stream PRIVATE pipeline_support)

nz_pytest(test_adapters.py ONLY cpu stand-in real
  ENVIRONMENT NZ_DRIVE=$<TARGET_FILE:drive_stream> NZ_COMMAND=$<TARGET_FILE:nonzero_cli>
              GST_REGISTRY=${CMAKE_CURRENT_BINARY_DIR}/registry.bin
              PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/tests/cli:${PROJECT_SOURCE_DIR}/tests/io)
