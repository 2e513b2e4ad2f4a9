# nz_cli_test(NAME [options of nz_add_test]) runs test_NAME.py.
function(nz_cli_test name)
  nz_add_pytest(cli_${name} test_${name}.py ${ARGN} ENVIRONMENT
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

nz_cli_test(usage)
nz_cli_test(manual)
nz_cli_test(machine BACKENDS EXCEPT gpusim-orin gpusim-h100)
nz_cli_test(replay_cases BACKENDS EXCEPT gpusim-orin gpusim-h100)
nz_cli_test(replay_data BACKENDS)
nz_cli_test(replay_inputs)
nz_cli_test(replay_awkward)
nz_cli_test(replay_formats)
nz_cli_test(replay_gstreamer)
nz_cli_test(replay_failures)
nz_cli_test(replay_reports)
nz_cli_test(recordings)
nz_cli_test(outputs)
nz_cli_test(output_safety)
nz_cli_test(service)
nz_cli_test(compact BACKENDS EXCEPT gpusim-orin gpusim-h100)
nz_cli_test(presets BACKENDS EXCEPT gpusim-orin gpusim-h100)
nz_cli_test(reductions BACKENDS EXCEPT gpusim-orin gpusim-h100)
nz_cli_test(replay_blobs)
nz_cli_test(blob_shapes)
nz_cli_test(geometry)
nz_cli_test(file_names)
nz_cli_test(camera)
nz_cli_test(faults ONLY stand-in)
nz_cli_test(growth)
nz_cli_test(seeing)
