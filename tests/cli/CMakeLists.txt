# nz_cli_test(FILE [options of nz_pytest])
function(nz_cli_test file)
  nz_pytest(${file} ${ARGN} ENVIRONMENT
                NZ_COMMAND=$<TARGET_FILE:nonzero_cli> NZ_MANUAL=$<TARGET_FILE:nonzero-manual>
                NZ_MOCK_JETSON=$<TARGET_FILE_DIR:gstmockjetson>
                NZ_NVMM_DIR=$<TARGET_FILE_DIR:gstnvmmstandin>
                NZ_STATIC_LAUNCH=$<TARGET_FILE:static_launch>
                NZ_LIBAVFORMAT=${NZ_PC_libavformat_VERSION})
endfunction()

add_library(mocknvjpeg SHARED mock_nvjpeg.c)
add_library(gstmockjetson MODULE mock_jetson.c)
target_link_libraries(gstmockjetson PUBLIC mocknvjpeg)
nz_use_packages(gstmockjetson gstreamer-base-1.0)
# GStreamer's plugin scanner cannot load sanitized code.
foreach(mock gstmockjetson mocknvjpeg)
  target_compile_options(${mock} PRIVATE -fno-sanitize=all)
  set_target_properties(${mock} PROPERTIES LINK_FLAGS -fno-sanitize=all
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${mock})
endforeach()

add_executable(static_launch static_launch.c ${NZ_LEAK_SCOPE})
target_link_libraries(static_launch PRIVATE gstnonzero_static)

nz_cli_test(test_usage.py)
nz_cli_test(test_manual.py)
nz_cli_test(test_machine.py BACKENDS EXCEPT gpusim-orin gpusim-h100)
nz_cli_test(test_replay_cases.py BACKENDS EXCEPT gpusim-orin gpusim-h100)
nz_cli_test(test_replay_data.py BACKENDS)
nz_cli_test(test_replay_inputs.py)
nz_cli_test(test_replay_awkward.py)
nz_cli_test(test_replay_cuts.py)
nz_cli_test(test_replay_dumps.py)
nz_cli_test(test_replay_formats.py)
nz_cli_test(test_replay_gstreamer.py)
nz_cli_test(test_replay_failures.py)
nz_cli_test(test_replay_reports.py)
nz_cli_test(test_recordings.py)
nz_cli_test(test_outputs.py)
nz_cli_test(test_output_safety.py)
nz_cli_test(test_refusals.py)
nz_cli_test(test_service.py)
nz_cli_test(test_compact.py BACKENDS EXCEPT gpusim-orin gpusim-h100)
nz_cli_test(test_presets.py BACKENDS EXCEPT gpusim-orin gpusim-h100)
nz_cli_test(test_reductions.py BACKENDS EXCEPT gpusim-orin gpusim-h100)
nz_cli_test(test_replay_blobs.py)
nz_cli_test(test_blob_shapes.py)
nz_cli_test(test_blob_ids.py)
nz_cli_test(test_geometry.py)
nz_cli_test(test_file_names.py)
nz_cli_test(test_camera.py)
nz_cli_test(test_faults.py ONLY stand-in)
nz_cli_test(test_growth.py)
nz_cli_test(test_seeing.py)
