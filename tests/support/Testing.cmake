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
set(NZ_ALLOCATION_COUNTER ${CMAKE_CURRENT_LIST_DIR}/allocations.c)
find_program(NZ_PYTEST NAMES pytest-3 pytest) # The first goes with the NumPy that we install.

# The label `quick` is on the CPU's tests and on those in C that use the stand-in, except these.
# Together they must take under a minute on two cores.
set(NZ_SLOW_TESTS scripts bench/.* manual/commands python/opencv plugins/examples camera/vivid ros/.* tune/.*
    lib/compactor/large.* lib/rule/random.stand-in streams/.*
    cli/growth cli/machine cli/service cli/replay_awkward cli/replay_failures cli/replay_inputs
    cli/refusals cli/replay_cuts cli/replay_formats lib/cuda/class_tables.stand-in python/rule)
string(REPLACE ";" "|" NZ_SLOW_TESTS "^(${NZ_SLOW_TESTS})$")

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

# The functions below pass their options on to one another, and each reads those that concern it.
macro(nz_parse_test)
  cmake_parse_arguments(TEST "BACKENDS" "CASE;TIMEOUT"
    "SOURCES;LIBRARIES;PACKAGES;LAUNCHER;ONLY;EXCEPT;LABELS;ENVIRONMENT;COMMAND" ${ARGN})
endmacro()

# Sets OUT to the name of the test in FILE: tests/lib/rule/test_rules.c is lib/rule/rules.
function(nz_test_name out file)
  if(NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${file})
    message(FATAL_ERROR "A test is named after its file, and there is no ${file} here.")
  endif()
  file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR}/tests ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  string(REGEX REPLACE "(test_)?([^/]+)\\.(c|py)$" "\\2" name ${path})
  set(${out} ${name} PARENT_SCOPE)
endfunction()

# nz_test_program(FILE [SOURCES FILE...] [LIBRARIES TARGET...] [PACKAGES NAME...]) builds a cmocka
# program, such as test_lib_rule_rules, and leaves that name in nz_program.
function(nz_test_program file)
  nz_parse_test(${ARGN})
  nz_test_name(name ${file})
  string(REPLACE "/" "_" program test_${name})
  add_executable(${program} ${file} ${TEST_SOURCES} ${NZ_LEAK_SCOPE})
  target_link_libraries(${program} PRIVATE ${TEST_LIBRARIES})
  nz_use_packages(${program} cmocka ${TEST_PACKAGES})
  set(nz_program ${program} PARENT_SCOPE)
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

# nz_add_test(FILE [CASE WORD] [BACKENDS] [ONLY VARIANT...] [EXCEPT VARIANT...] [LABELS LABEL...]
#             [ENVIRONMENT NAME=VALUE...] [TIMEOUT SECONDS] COMMAND WORD...)
# Status 77 means skipped. BACKENDS adds NAME.VARIANT for each CUDA driver in NZ_TEST_VARIANTS;
# ONLY and EXCEPT choose among them, and "gpusim" stands for all its devices. A file that runs in
# several ways gives NAME/CASE.
function(nz_add_test file)
  nz_parse_test(${ARGN})
  nz_test_name(name ${file})
  string(REGEX MATCH "^[^/]+" folder ${name})
  if(TEST_CASE)
    string(APPEND name /${TEST_CASE})
  endif()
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
    set(labels ${folder} ${driver} ${TEST_LABELS})
    if(NOT test MATCHES "${NZ_SLOW_TESTS}" AND
       (variant STREQUAL "cpu" OR (variant STREQUAL "stand-in" AND file MATCHES "\\.c$")))
      list(APPEND labels quick)
    endif()
    add_test(NAME ${test} COMMAND ${launcher} ${TEST_COMMAND})
    set_tests_properties(${test} PROPERTIES
      SKIP_RETURN_CODE 77 TIMEOUT ${TEST_TIMEOUT} LABELS "${labels}"
      FAIL_REGULAR_EXPRESSION "(gpusim|nvmmsim|stand-in): \\["
      ENVIRONMENT "${NZ_TEST_ENVIRONMENT};${choice};${TEST_ENVIRONMENT}")
  endforeach()
endfunction()

# nz_c_test(FILE [options of nz_test_program and nz_add_test]) builds a cmocka program and runs it.
function(nz_c_test file)
  nz_test_program(${file} ${ARGN})
  nz_add_test(${file} ${ARGN} COMMAND ${nz_program})
  set(nz_program ${nz_program} PARENT_SCOPE)
endfunction()

# nz_pytest(FILE [LAUNCHER WORD...] [options of nz_add_test]) runs one file under pytest.
function(nz_pytest file)
  if(NOT NZ_PYTEST)
    message(FATAL_ERROR "${file} needs pytest. Run deploy/test.sh, which installs it.")
  endif()
  nz_parse_test(${ARGN})
  nz_add_test(${file} ${ARGN} COMMAND ${TEST_LAUNCHER} ${NZ_PYTEST} -q -rs --tb=short
              -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/${file})
endfunction()

# nz_skipped_test(FILE REASON) stands for a test that this build cannot run.
function(nz_skipped_test file reason)
  nz_add_test(${file} COMMAND ${PROJECT_SOURCE_DIR}/tests/support/with-driver.sh missing ${reason})
endfunction()
