enable_language(CXX)

nz_pytest(test_stored.py ENVIRONMENT NZ_COMMAND=$<TARGET_FILE:nonzero_cli>)
nz_pytest(test_documented_names.py)

# It reads gcc's -aux-info.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  string(REPLACE ";" ":" gst_includes "${NZ_PC_gstreamer_1_0_INCLUDE_DIRS}")
  nz_pytest(test_headers.py ENVIRONMENT NZ_CC=${CMAKE_C_COMPILER} NZ_CXX=${CMAKE_CXX_COMPILER}
            NZ_GST_INCLUDES=${gst_includes} NZ_LIBRARY=$<TARGET_FILE:nonzero>)
else()
  nz_skipped_test(test_headers.py "it needs gcc")
endif()
