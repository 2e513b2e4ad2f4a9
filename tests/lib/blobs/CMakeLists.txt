nz_test_program(test_analysis_blobs test_blobs.c ../samples.c ../harness.c)
target_link_libraries(test_analysis_blobs PRIVATE nonzero m)
nz_add_test(analysis.blobs COMMAND test_analysis_blobs)
