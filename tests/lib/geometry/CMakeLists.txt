nz_c_test(test_geometry.c SOURCES ../harness.c ${NZ_ALLOCATION_COUNTER} LIBRARIES nonzero m)
