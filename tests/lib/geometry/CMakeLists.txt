nz_test_program(test_geometry test_geometry.c ../harness.c ../../camera/allocations.c)
target_link_libraries(test_geometry PRIVATE nonzero m)
nz_add_test(geometry COMMAND test_geometry)
