nz_c_test(test_blobs.c SOURCES ../samples.c ../harness.c LIBRARIES nonzero m)
nz_unit_test(test_tracker.c SOURCES ../samples.c)
