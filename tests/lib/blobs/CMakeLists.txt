nz_c_test(test_blobs.c SOURCES ../samples.c ../harness.c LIBRARIES nonzero m)
