set(shared SOURCES guarded.c random_job.c LIBRARIES nonzero_static)
nz_c_test(test_paths.c ${shared})
nz_c_test(test_threads.c ${shared} -Wl,--wrap=pthread_create)
nz_c_test(test_governor.c ${shared})
