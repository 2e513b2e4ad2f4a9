file(STRINGS scarce.c wrapped REGEX "^WRAP")
string(REGEX REPLACE "WRAP\\(([a-z_]+)[^;]*" "-Wl,--wrap=\\1" wrapped "${wrapped}")

set(shared SOURCES scarce.c stream.c LIBRARIES nonzero_static ${wrapped})
add_definitions(-DPRESET="${CMAKE_CURRENT_SOURCE_DIR}/stream.conf")
add_compile_options(-DHAVE_KERNELS=$<BOOL:${NZ_HAVE_KERNELS}>)

nz_c_test(test_array_faults.c ${shared} nz_stand_in ONLY stand-in)
nz_c_test(test_driver_faults.c ${shared} nz_stand_in ONLY stand-in)
nz_c_test(test_host_faults.c ${shared} nz_stand_in ONLY cpu stand-in)
nz_c_test(test_soak.c ${shared} BACKENDS EXCEPT gpusim)
