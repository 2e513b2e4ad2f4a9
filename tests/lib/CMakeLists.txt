add_library(unit_harness STATIC harness.c)
nz_use_packages(unit_harness cmocka)
target_link_libraries(unit_harness PUBLIC nonzero_static m)

# nz_unit_test(FILE [options of nz_c_test]) is for a test that uses harness.h.
macro(nz_unit_test)
  nz_c_test(${ARGN} LIBRARIES unit_harness)
endmacro()

nz_unit_test(memory/test_plan.c BACKENDS)
nz_unit_test(settings/test_settings.c)
nz_unit_test(rule/test_measured.c BACKENDS)
nz_unit_test(rule/test_random.c BACKENDS)
nz_unit_test(rule/test_rules.c BACKENDS)
nz_unit_test(rule/test_tables.c BACKENDS)
nz_unit_test(cuda/test_device.c BACKENDS EXCEPT cpu)
nz_unit_test(compactor/test_slots.c BACKENDS)
nz_unit_test(compactor/test_large.c BACKENDS EXCEPT gpusim LABELS large)
nz_add_test(compactor/test_large.c CASE three_million ONLY gpusim
            COMMAND ${nz_program} three_million)
nz_unit_test(processor/test_processor.c BACKENDS EXCEPT gpusim-orin gpusim-h100)
nz_unit_test(device_array/test_dlpack.c BACKENDS EXCEPT cpu)

add_subdirectory(record)
add_subdirectory(cpu)
add_subdirectory(blobs)
add_subdirectory(reductions)
add_subdirectory(faults)
add_subdirectory(geometry)
