add_library(pipeline_support STATIC support.c)
target_link_libraries(pipeline_support PUBLIC gstnonzero_static)
nz_use_packages(pipeline_support cmocka gstreamer-check-1.0)

# nz_element_test(NAME [options of nz_add_test]) builds and runs test_NAME.c.
function(nz_element_test name)
  nz_test_program(test_element_${name} test_${name}.c)
  target_link_libraries(test_element_${name} PRIVATE pipeline_support)
  nz_add_test(element-${name} ${ARGN} COMMAND test_element_${name}
    ENVIRONMENT GST_REGISTRY=${CMAKE_CURRENT_BINARY_DIR}/registry.bin G_SLICE=always-malloc)
endfunction()

# Of the simulated devices, the Nano has the strictest rules on who may touch which memory.
foreach(name frames properties flow masks video)
  nz_element_test(${name} ONLY cpu stand-in real gpusim-nano)
endforeach()
nz_element_test(blobs)
nz_element_test(gpu_faults ONLY stand-in)
target_link_libraries(test_element_gpu_faults PRIVATE nz_stand_in)
nz_element_test(stress BACKENDS EXCEPT gpusim)
# The stand-in driver itself allocates for each launch.
nz_element_test(allocations ONLY cpu gpusim-nano)

add_subdirectory(nvmm)

nz_test_program(test_parse test_parse.c ../lib/record/stream.c)
target_link_libraries(test_parse PRIVATE gstnonzero_static)
nz_use_packages(test_parse gstreamer-app-1.0)
nz_add_test(record_parse COMMAND test_parse)

nz_add_pytest(examples test_examples.py ONLY cpu real gpusim-h100
  ENVIRONMENT NZ_CMAKE=${CMAKE_COMMAND} NZ_INSTALL_SCRIPT=${PROJECT_BINARY_DIR}/cmake_install.cmake
              NZ_CC=${CMAKE_C_COMPILER} "NZ_LINKER_FLAGS=${CMAKE_EXE_LINKER_FLAGS}")

# Never built from here: this gives editors and clang-tidy the examples' include paths.
file(GLOB examples ${PROJECT_SOURCE_DIR}/docs/examples/*.c)
add_library(example_sources STATIC EXCLUDE_FROM_ALL ${examples})
target_link_libraries(example_sources PRIVATE gstnonzero_static)
