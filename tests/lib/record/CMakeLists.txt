nz_test_program(test_record test_record.c)
target_link_libraries(test_record PRIVATE nonzero_static)
nz_add_test(record COMMAND test_record)

if(NZ_GSTREAMER)
  nz_test_program(test_splitter test_splitter.c stream.c)
  target_link_libraries(test_splitter PRIVATE nzio_read)
  nz_add_test(record_splitter COMMAND test_splitter)
endif()
