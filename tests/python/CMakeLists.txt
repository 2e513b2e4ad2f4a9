if(CMAKE_CROSSCOMPILING OR NZ_SANITIZE MATCHES "thread")
  nz_skipped_test(test_compactor.py "this machine's Python cannot load this build")
  return()
endif()

add_custom_target(python_package ALL)
add_dependencies(python_package nonzero_python)

set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/tests/cli)
set(launcher "")
if(NZ_PRELOAD) # Python leaks by design; test_lifetime.py counts what we take and give back.
  set(launcher env LD_PRELOAD=${NZ_PRELOAD} LSAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc)
endif()

function(nz_python_test)
  nz_pytest(${ARGN} EXCEPT gpusim-orin gpusim-h100 ENVIRONMENT ${environment} LAUNCHER ${launcher})
endfunction()

nz_python_test(test_processor.py ONLY cpu stand-in real)
nz_python_test(test_targets.py ONLY cpu stand-in real)
nz_python_test(test_rule.py BACKENDS)
nz_python_test(test_lifetime.py BACKENDS)
nz_python_test(test_analysis.py BACKENDS)
nz_python_test(test_one_call.py ONLY cpu stand-in real)
nz_python_test(test_manual.py BACKENDS)
nz_python_test(test_device.py ONLY stand-in real gpusim)
nz_python_test(test_geometry.py ONLY cpu stand-in real)
nz_python_test(test_lenses.py)
nz_python_test(test_blob_shapes.py)
nz_python_test(test_opencv.py)
nz_python_test(test_recordings.py)
# These make hundreds of compactors, and gpusim takes a while to load the kernels for each.
nz_python_test(test_inputs.py ONLY cpu stand-in real)
nz_python_test(test_compactor.py ONLY cpu stand-in real)
