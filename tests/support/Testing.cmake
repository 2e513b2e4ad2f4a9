# How tests are declared. docs/internals/contributing.md lists what they find in their environment.
include(${PROJECT_SOURCE_DIR}/cmake/Dependencies.cmake)
include_directories(${PROJECT_SOURCE_DIR}/tests)
# What cmocka 2 would have us use instead is not in cmocka 1. 2.0 misspells the switch.
add_definitions(-DCMOCKA_DISABLE_DEPRECATION_WARNINGS -DCMOCKA_DISABLE_DEPRECTATION_WARNINGS)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

get_filename_component(default_shared ${PROJECT_SOURCE_DIR}/../shared ABSOLUTE)
set(NZ_SHARED ${default_shared} CACHE PATH "Optional folder of recordings and simulators")
set(NZ_STAND_IN_DIR ${PROJECT_BINARY_DIR}/tests/stand-in)
set(NZ_TEST_VARIANTS cpu stand-in real gpusim-nano gpusim-orin gpusim-h100)
find_program(NZ_PYTEST NAMES pytest-3 pytest) # The first goes with the NumPy that we install.

# A program that we did not build must preload this before it can load sanitized code.
set(NZ_PRELOAD "")
if(NZ_SANITIZE MATCHES "address")
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
                  OUTPUT_VARIABLE NZ_PRELOAD OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(NZ_LEAK_SCOPE ${CMAKE_CURRENT_LIST_DIR}/leak_scope.c)
  if(TARGET nonzero_cli)
    target_sources(nonzero_cli PRIVATE ${NZ_LEAK_SCOPE})
  endif()
endif()

string(REPLACE ";" "|" emulator "${CMAKE_CROSSCOMPILING_EMULATOR}")
set(NZ_TEST_ENVIRONMENT NZ_SHARED=${NZ_SHARED} NZ_SANITIZE=${NZ_SANITIZE} NZ_PRELOAD=${NZ_PRELOAD}
    NZ_EMULATOR=${emulator} NZ_STAND_IN_DIR=${NZ_STAND_IN_DIR} PYTHONDONTWRITEBYTECODE=1)
if(NZ_SANITIZE)
  list(APPEND NZ_TEST_ENVIRONMENT G_SLICE=always-malloc UBSAN_OPTIONS=print_stacktrace=1
       ASAN_OPTIONS=intercept_tls_get_addr=0:allocator_may_return_null=1
       LSAN_OPTIONS=print_suppressions=0:suppressions=${CMAKE_CURRENT_LIST_DIR}/leaks.supp)
endif()

# nz_test_program(NAME SOURCE...) builds a cmocka program. Link it with PRIVATE.
function(nz_test_program name)
  add_executable(${name} ${ARGN} ${NZ_LEAK_SCOPE})
  nz_use_packages(${name} cmocka)
endfunction()

# Sets OUT to the words that put a command on VARIANT's driver.
function(nz_driver_launcher out variant)
  string(REPLACE "gpusim-" "" device ${variant})
  if(variant STREQUAL "stand-in")
    set(words stand-in ${NZ_STAND_IN_DIR})
  elseif(NOT NZ_HAVE_KERNELS)
    set(words missing "this build has no kernels")
  elseif(CMAKE_CROSSCOMPILING)
    set(words missing "an emulated program cannot load this driver")
  elseif(variant STREQUAL "real")
    set(words real)
  else()
    set(words gpusim --device ${device})
    if(device STREQUAL "nano" AND NZ_OLDEST_GPU GREATER 53)
      list(APPEND words --relaxed)
    endif()
  endif()
  set(${out} ${PROJECT_SOURCE_DIR}/tests/support/with-driver.sh ${words} -- PARENT_SCOPE)
endfunction()

# nz_add_test(NAME [BACKENDS] [ONLY VARIANT...] [EXCEPT VARIANT...] [LABELS LABEL...]
#             [ENVIRONMENT NAME=VALUE...] [TIMEOUT SECONDS] COMMAND WORD...)
# Status 77 means skipped. BACKENDS adds NAME.VARIANT for each CUDA driver in NZ_TEST_VARIANTS;
# ONLY and EXCEPT choose among them, and "gpusim" stands for all its devices.
function(nz_add_test name)
  cmake_parse_arguments(TEST "BACKENDS" "TIMEOUT" "ONLY;EXCEPT;LABELS;ENVIRONMENT;COMMAND" ${ARGN})
  if(NOT TEST_ONLY AND NOT TEST_BACKENDS)
    set(TEST_ONLY cpu)
  endif()
  if(NOT TEST_TIMEOUT)
    set(TEST_TIMEOUT 600)
  endif()
  list(GET TEST_COMMAND 0 program)
  if(TARGET ${program})
    list(REMOVE_AT TEST_COMMAND 0)
    list(INSERT TEST_COMMAND 0 ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${program}>)
  endif()
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)

  foreach(variant ${NZ_TEST_VARIANTS})
    string(REGEX REPLACE "^gpusim-.*" gpusim driver ${variant})
    if(variant IN_LIST TEST_EXCEPT OR driver IN_LIST TEST_EXCEPT OR
       (TEST_ONLY AND NOT variant IN_LIST TEST_ONLY AND NOT driver IN_LIST TEST_ONLY))
      continue()
    endif()
    if(variant STREQUAL "cpu")
      set(test ${name})
      set(launcher "")
      set(driver no-driver)
      set(choice NZ_TEST_BACKEND=cpu NZ_TEST_DRIVER=none)
    else()
      set(test ${name}.${variant})
      nz_driver_launcher(launcher ${variant})
      set(choice NZ_TEST_BACKEND=cuda NZ_TEST_DRIVER=${driver})
    endif()
    add_test(NAME ${test} COMMAND ${launcher} ${TEST_COMMAND})
    set_tests_properties(${test} PROPERTIES
      SKIP_RETURN_CODE 77 TIMEOUT ${TEST_TIMEOUT} LABELS "${folder};${driver};${TEST_LABELS}"
      FAIL_REGULAR_EXPRESSION "(gpusim|nvmmsim|stand-in): \\["
      ENVIRONMENT "${NZ_TEST_ENVIRONMENT};${choice};${TEST_ENVIRONMENT}")
  endforeach()
endfunction()

# nz_add_pytest(NAME FILE [options of nz_add_test]) runs one file of this folder under pytest.
function(nz_add_pytest name file)
  if(NOT NZ_PYTEST)
    message(FATAL_ERROR "The test ${name} needs pytest. Run deploy/test.sh, which installs it.")
  endif()
  nz_add_test(${name} ${ARGN}
    COMMAND ${NZ_PYTEST} -q -rs --tb=short -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/${file})
endfunction()
