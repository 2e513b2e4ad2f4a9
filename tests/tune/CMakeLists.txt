set(environment NZ_COMMAND=$<TARGET_FILE:nonzero_cli> NZ_PLUGIN_DIR=$<TARGET_FILE_DIR:gstnonzero>
    GST_REGISTRY=${CMAKE_CURRENT_BINARY_DIR}/registry.bin)
if(NOT TARGET nzio_http)
  nz_skipped_test(test_server.py "this build has no libmicrohttpd")
  nz_skipped_test(test_page.py "this build has no libmicrohttpd")
  return()
endif()

# Tests that would cost much and show nothing new are left out: an emulated server's, and a
# browser's on a sanitized one.
if(NOT CMAKE_CROSSCOMPILING)
  nz_pytest(test_server.py ENVIRONMENT ${environment})
endif()
if(NOT NZ_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  nz_pytest(test_page.py LAUNCHER ${PROJECT_SOURCE_DIR}/tests/ros/loopback-only.sh
            ENVIRONMENT ${environment})
endif()
