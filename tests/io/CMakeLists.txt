add_executable(read_dump read_dump.c)
target_link_libraries(read_dump PRIVATE nzio_read)
foreach(name read_arrays read_images)
  nz_add_pytest(io_${name} test_${name}.py ENVIRONMENT NZ_READ_DUMP=$<TARGET_FILE:read_dump>)
endforeach()

nz_test_program(test_decimal test_decimal.c)
target_link_libraries(test_decimal PRIVATE nzio_write)
nz_add_test(record_decimal COMMAND test_decimal)
