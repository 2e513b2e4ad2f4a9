add_library(pipeline_support STATIC support.c)
target_link_libraries(pipeline_support PUBLIC gstnonzero_static)
nz_use_packages(pipeline_support cmocka gstreamer-check-1.0)

# nz_element_test(FILE [options of nz_c_test]) is for a test that uses support.h.
function(nz_element_test)
  nz_c_test(${ARGN} LIBRARIES pipeline_support
    ENVIRONMENT GST_REGISTRY=${CMAKE_CURRENT_BINARY_DIR}/registry.bin G_SLICE=always-malloc)
endfunction()

# Of the simulated devices, the Nano has the strictest rules on who may touch which memory.
foreach(name frames properties masks video)
  nz_element_test(test_${name}.c ONLY cpu stand-in real gpusim-nano)
endforeach()
nz_element_test(test_flow.c LIBRARIES -Wl,--wrap=g_cond_wait,--wrap=g_cond_wait_until
                ONLY cpu stand-in real gpusim-nano)
nz_element_test(test_blobs.c)
nz_element_test(test_losses.c)
nz_element_test(test_choice.c LIBRARIES nz_stand_in ONLY stand-in)
nz_element_test(test_gpu_faults.c LIBRARIES nz_stand_in ONLY stand-in)
nz_element_test(test_stress.c BACKENDS EXCEPT gpusim)
# The stand-in driver itself allocates for each launch.
nz_element_test(test_allocations.c SOURCES ${NZ_ALLOCATION_COUNTER} ONLY cpu gpusim-nano)

add_subdirectory(nvmm)

nz_c_test(test_parse.c SOURCES ../lib/record/stream.c LIBRARIES gstnonzero_static
          PACKAGES gstreamer-app-1.0)

nz_pytest(test_examples.py ONLY cpu real gpusim-h100
  ENVIRONMENT NZ_CMAKE=${CMAKE_COMMAND} NZ_INSTALL_SCRIPT=${PROJECT_BINARY_DIR}/cmake_install.cmake
              NZ_CC=${CMAKE_C_COMPILER} "NZ_LINKER_FLAGS=${CMAKE_EXE_LINKER_FLAGS}")

# Never built from here: this gives editors and clang-tidy the examples' include paths.
file(GLOB examples ${PROJECT_SOURCE_DIR}/docs/examples/*.c)
add_library(example_sources STATIC EXCLUDE_FROM_ALL ${examples})
target_link_libraries(example_sources PRIVATE gstnonzero_static)
