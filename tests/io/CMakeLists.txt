add_executable(read_dump read_dump.c)
target_link_libraries(read_dump PRIVATE nzio_read)
foreach(name read_arrays read_images)
  nz_pytest(test_${name}.py ENVIRONMENT NZ_READ_DUMP=$<TARGET_FILE:read_dump>)
endforeach()

nz_c_test(test_decimal.c LIBRARIES nzio_write)
