enable_language(CXX)
nz_test_program(describe describe.c)
target_link_libraries(describe PRIVATE nonzero)
nz_use_packages(describe gstreamer-1.0 gstreamer-video-1.0)

# It reads gcc's -aux-info.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  string(REPLACE ";" ":" gst_includes "${NZ_PC_gstreamer_1_0_INCLUDE_DIRS}")
  nz_add_pytest(interface test_interface.py ENVIRONMENT
    NZ_CC=${CMAKE_C_COMPILER} NZ_CXX=${CMAKE_CXX_COMPILER} NZ_GST_INCLUDES=${gst_includes}
    NZ_LIBRARY=$<TARGET_FILE:nonzero> NZ_PLUGIN=$<TARGET_FILE:gstnonzero>
    NZ_COMMAND=$<TARGET_FILE:nonzero_cli> NZ_DESCRIBE=$<TARGET_FILE:describe>)
else()
  nz_add_test(interface COMMAND ${PROJECT_SOURCE_DIR}/tests/support/with-driver.sh
                                missing "it needs gcc")
endif()
