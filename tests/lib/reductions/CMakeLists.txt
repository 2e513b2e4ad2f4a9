foreach(name pairsum lattice launches)
  nz_test_program(test_analysis_${name} test_${name}.c ../samples.c ../harness.c)
  target_link_libraries(test_analysis_${name} PRIVATE nonzero m)
endforeach()
nz_add_test(analysis.pairsum BACKENDS COMMAND test_analysis_pairsum)
nz_add_test(analysis.lattice BACKENDS COMMAND test_analysis_lattice)
nz_add_test(analysis.launches ONLY gpusim-nano ENVIRONMENT GPUSIM_WATCHDOG_MS=50
            COMMAND test_analysis_launches)

nz_test_program(test_analysis_faults test_faults.c ../samples.c ../harness.c)
target_link_libraries(test_analysis_faults PRIVATE nonzero nz_stand_in m)
nz_add_test(analysis.faults ONLY stand-in COMMAND test_analysis_faults)
