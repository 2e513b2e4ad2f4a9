if(CMAKE_CROSSCOMPILING OR NZ_SANITIZE MATCHES "thread")
  nz_add_test(python COMMAND ${PROJECT_SOURCE_DIR}/tests/support/with-driver.sh
              missing "this machine's Python cannot load this build")
  return()
endif()

add_custom_target(python_package ALL)
add_dependencies(python_package nonzero_python)

set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/tests/cli)
set(launcher "")
if(NZ_PRELOAD) # Python leaks by design; test_lifetime.py counts what we take and give back.
  set(launcher env LD_PRELOAD=${NZ_PRELOAD} LSAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc)
endif()

function(nz_python_test name)
  nz_add_test(python_${name} ${ARGN} EXCEPT gpusim-orin gpusim-h100 ENVIRONMENT ${environment}
    COMMAND ${launcher} ${NZ_PYTEST} -q -rs --tb=short -p no:cacheprovider
            ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
endfunction()

nz_python_test(rule BACKENDS)
nz_python_test(lifetime BACKENDS)
nz_python_test(analysis BACKENDS)
nz_python_test(one_call ONLY cpu stand-in real)
nz_python_test(manual BACKENDS)
nz_python_test(device ONLY stand-in real gpusim)
nz_python_test(geometry ONLY cpu stand-in real)
nz_python_test(blob_shapes)
nz_python_test(interface)
nz_python_test(opencv)
nz_python_test(recordings)
# These make hundreds of compactors, and gpusim takes a while to load the kernels for each.
nz_python_test(inputs ONLY cpu stand-in real)
nz_python_test(compactor ONLY cpu stand-in real)
