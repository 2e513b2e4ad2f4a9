find_program(NZ_PYTEST NAMES pytest pytest-3)
if(NOT NZ_PYTEST)
  message(FATAL_ERROR "The command's tests need pytest. Run deploy/test.sh, which installs it.")
endif()
string(REPLACE ";" "|" emulator "${CMAKE_CROSSCOMPILING_EMULATOR}")

# nz_cli_test(NAME [BACKENDS]) runs test_NAME.py.
function(nz_cli_test name)
  nz_add_test(cli_${name} ${ARGN} LABELS cli
    COMMAND env PYTHONDONTWRITEBYTECODE=1
            NZ_COMMAND=$<TARGET_FILE:nonzero_cli> "NZ_EMULATOR=${emulator}"
            ${NZ_PYTEST} -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
endfunction()

nz_cli_test(recordings)
nz_cli_test(outputs)
nz_cli_test(output_safety)
nz_cli_test(service)
nz_cli_test(compact BACKENDS EXCEPT gpusim-orin gpusim-h100)
nz_cli_test(presets BACKENDS EXCEPT gpusim-orin gpusim-h100)
nz_cli_test(reductions BACKENDS EXCEPT gpusim-orin gpusim-h100)
nz_cli_test(replay_blobs)
nz_cli_test(camera)
nz_cli_test(faults ONLY stand-in)
nz_cli_test(growth)
