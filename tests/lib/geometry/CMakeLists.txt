nz_c_test(test_geometry.c SOURCES ../harness.c ../../camera/allocations.c LIBRARIES nonzero m)
