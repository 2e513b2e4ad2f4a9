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
nz_c_test(test_nvmm.c LIBRARIES pipeline_support ONLY cpu stand-in ENVIRONMENT ${environment}
          LD_LIBRARY_PATH=${NZ_NVMM_DIR} NZ_NVMM_STAND_IN=$<TARGET_FILE:gstnvmmstandin>)
add_dependencies(${nz_program} gstnvmmstandin)

# nz_nvmmsim_test(FILE CASE OPTIONS_OF_NVMMSIM [options of nz_add_test])
function(nz_nvmmsim_test file case options)
  nz_test_name(name ${file})
  string(REPLACE "/" "_" program test_${name})
  nz_add_test(${file} CASE nvmmsim-${case} ${ARGN} ENVIRONMENT G_SLICE=always-malloc NZ_NVMMSIM=1
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with-nvmmsim.sh ${options} -- $<TARGET_FILE:${program}>)
endfunction()

nz_nvmmsim_test(test_nvmm.c jetpack-4 "--jetpack;4" ONLY cpu gpusim-nano)
nz_nvmmsim_test(test_nvmm.c jetpack-5 "--jetpack;5" ONLY cpu gpusim-orin)
nz_nvmmsim_test(test_nvmm.c jetpack-6 "--jetpack;6" ONLY cpu gpusim-orin)
nz_nvmmsim_test(test_nvmm.c no-display --no-display ONLY gpusim-nano)
nz_nvmmsim_test(../test_allocations.c jetpack-4 "--jetpack;4" ONLY cpu gpusim-nano)

nz_pytest(test_traffic.py ONLY gpusim-nano ENVIRONMENT ${environment}
              GST_PLUGIN_PATH=$<TARGET_FILE_DIR:gstnonzero>)
