include(${PROJECT_SOURCE_DIR}/cmake/Dependencies.cmake)
include_directories(${PROJECT_SOURCE_DIR}/tests)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

# nz_test_program(NAME SOURCE...) builds a cmocka program. Link it with PRIVATE.
function(nz_test_program name)
  add_executable(${name} ${ARGN})
  nz_use_packages(${name} cmocka)
endfunction()

# nz_add_test(NAME [BACKENDS] [LABELS LABEL...] COMMAND WORD...)
# Status 77 means skipped. With BACKENDS the command runs once for each way to reach a back end,
# and finds "cpu" or "cuda" in NZ_TEST_BACKEND.
function(nz_add_test name)
  cmake_parse_arguments(TEST "BACKENDS" "" "LABELS;COMMAND" ${ARGN})
  add_test(NAME ${name} COMMAND ${TEST_COMMAND})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS "${TEST_LABELS}"
                                          ENVIRONMENT NZ_TEST_BACKEND=cpu)
endfunction()
