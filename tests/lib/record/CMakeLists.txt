nz_c_test(test_record.c LIBRARIES nonzero_static)
if(NZ_GSTREAMER)
  nz_c_test(test_splitter.c SOURCES stream.c LIBRARIES nonzero PACKAGES glib-2.0)
endif()
