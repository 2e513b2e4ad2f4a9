# One file is a plugin and, by three links, NVIDIA's libraries.
set(NZ_NVMM_DIR ${CMAKE_CURRENT_BINARY_DIR}/stand-in)
add_library(gstnvmmstandin MODULE surfaces.c upload.c)
nz_use_packages(gstnvmmstandin gstreamer-base-1.0 gstreamer-video-1.0)
# GStreamer's plugin scanner cannot load sanitized code.
target_compile_options(gstnvmmstandin PRIVATE -fno-sanitize=all)
set_target_properties(gstnvmmstandin PROPERTIES LINK_FLAGS -fno-sanitize=all
                                                LIBRARY_OUTPUT_DIRECTORY ${NZ_NVMM_DIR})
foreach(library nvbuf_utils nvbufsurface nvbufsurftransform)
  add_custom_command(TARGET gstnvmmstandin POST_BUILD
    COMMAND ln -sf libgstnvmmstandin.so ${NZ_NVMM_DIR}/lib${library}.so.1.0.0)
endforeach()

set(environment GST_REGISTRY=${CMAKE_CURRENT_BINARY_DIR}/registry.bin G_SLICE=always-malloc)
nz_test_program(test_nvmm test_nvmm.c)
target_link_libraries(test_nvmm PRIVATE pipeline_support)
add_dependencies(test_nvmm gstnvmmstandin)
nz_add_test(nvmm ONLY cpu stand-in COMMAND test_nvmm ENVIRONMENT ${environment}
            LD_LIBRARY_PATH=${NZ_NVMM_DIR} NZ_NVMM_STAND_IN=$<TARGET_FILE:gstnvmmstandin>)

# nz_nvmmsim_test(NAME OPTIONS_OF_NVMMSIM PROGRAM [options of nz_add_test])
function(nz_nvmmsim_test name options program)
  nz_add_test(nvmmsim-${name} ${ARGN} ENVIRONMENT G_SLICE=always-malloc NZ_NVMMSIM=1
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with-nvmmsim.sh ${options} -- ${program})
endfunction()

nz_nvmmsim_test(jetpack-4 "--jetpack;4" $<TARGET_FILE:test_nvmm> ONLY cpu gpusim-nano)
nz_nvmmsim_test(jetpack-5 "--jetpack;5" $<TARGET_FILE:test_nvmm> ONLY cpu gpusim-orin)
nz_nvmmsim_test(jetpack-6 "--jetpack;6" $<TARGET_FILE:test_nvmm> ONLY cpu gpusim-orin)
nz_nvmmsim_test(no-display --no-display $<TARGET_FILE:test_nvmm> ONLY gpusim-nano)
nz_nvmmsim_test(allocations "--jetpack;4" $<TARGET_FILE:test_element_allocations> ONLY cpu gpusim-nano)

nz_add_pytest(gpu_traffic test_traffic.py ONLY gpusim-nano ENVIRONMENT ${environment}
              GST_PLUGIN_PATH=$<TARGET_FILE_DIR:gstnonzero>)
