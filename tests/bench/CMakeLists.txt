# What run.py loads. It compiles the OpenCV and CUB peers itself, so that no build needs them.
add_library(bench_methods MODULE library.c plain.c timer.c)
target_link_libraries(bench_methods PRIVATE nonzero)
set_source_files_properties(plain.c PROPERTIES COMPILE_FLAGS -O3)
set_target_properties(bench_methods PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_target(bench_parts DEPENDS bench_methods)

if(NZ_GSTREAMER)
  target_sources(bench_methods PRIVATE element.c)
  nz_use_packages(bench_methods gstreamer-check-1.0)
  add_dependencies(bench_parts gstnonzero nonzero_cli)
endif()

set(environment NZ_BUILD_DIR=${PROJECT_BINARY_DIR})
nz_add_pytest(bench.smoke test_smoke.py ENVIRONMENT ${environment})
nz_add_pytest(analysis.peers test_peers.py ENVIRONMENT ${environment})
if(NZ_GSTREAMER)
  nz_add_pytest(analysis.bench test_analysis.py ENVIRONMENT ${environment})
endif()
