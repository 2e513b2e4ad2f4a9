# Compiles the CUDA kernels with nvcc and embeds them in the library.
set(NZ_PTX_DIR "" CACHE PATH "Embed NAME.ptx from this folder instead of running nvcc")
if(NZ_CUDA AND NOT NZ_PTX_DIR)
  find_program(NZ_NVCC nvcc PATHS /usr/local/cuda/bin)
endif()

set(NZ_HAVE_KERNELS OFF)
set(NZ_OLDEST_GPU 53)
if(NZ_PTX_DIR)
  set(NZ_HAVE_KERNELS ON)
  set(NZ_KERNELS_ORIGIN "kernels from ready PTX")
  message(STATUS "nonzero: embedding the kernels in ${NZ_PTX_DIR}")
elseif(NZ_CUDA AND NZ_NVCC)
  execute_process(COMMAND ${NZ_NVCC} --help OUTPUT_VARIABLE nvcc_help)
  execute_process(COMMAND ${NZ_NVCC} --version OUTPUT_VARIABLE nvcc_version)
  string(REGEX MATCH "release [0-9.]+" nvcc_version "${nvcc_version}")
  # PTX for the oldest GPU this nvcc knows serves all later ones. A Jetson takes seconds to
  # compile it, so Arm builds carry machine code too.
  set(NZ_NVCC_TARGETS "")
  foreach(architecture 53 62 72 75 87 110)
    if(nvcc_help MATCHES "'sm_${architecture}'")
      if(NOT NZ_NVCC_TARGETS)
        set(NZ_OLDEST_GPU ${architecture})
        list(APPEND NZ_NVCC_TARGETS -gencode arch=compute_${architecture},code=compute_${architecture})
      endif()
      if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64" AND NOT architecture EQUAL 75)
        list(APPEND NZ_NVCC_TARGETS -gencode arch=compute_${architecture},code=sm_${architecture})
      endif()
    endif()
  endforeach()
  set(trial ${PROJECT_BINARY_DIR}/nvcc-trial)
  file(WRITE ${trial}.cu "#include <string.h>\n__global__ void trial() {}\n")
  execute_process(COMMAND ${NZ_NVCC} -ptx -Wno-deprecated-gpu-targets ${trial}.cu -o ${trial}.ptx
                  RESULT_VARIABLE nvcc_failed OUTPUT_VARIABLE nvcc_words ERROR_VARIABLE nvcc_words)
  if(nvcc_failed)
    set(NZ_KERNELS_ORIGIN "no kernels, since nvcc ${nvcc_version} did not work")
    message(WARNING "nonzero: this build is CPU-only, because ${NZ_NVCC} cannot compile. It may "
                    "need g++, or an older one, named by NVCC_PREPEND_FLAGS='-ccbin g++-N'. It said:\n"
                    "${nvcc_words}")
  else()
    set(NZ_HAVE_KERNELS ON)
    set(NZ_KERNELS_ORIGIN "kernels from nvcc ${nvcc_version}")
    # JetPack's driver matches its toolkit. A desktop's may be older, and gets plain, early PTX.
    if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
      set(NZ_KERNEL_FORM fatbin)
    else()
      set(NZ_KERNEL_FORM ptx)
    endif()
    message(STATUS "nonzero: compiling the CUDA kernels with ${NZ_NVCC}")
  endif()
else()
  set(NZ_KERNELS_ORIGIN "no kernels")
  message(STATUS "nonzero: no nvcc, so this build is CPU-only")
endif()

file(GLOB NZ_KERNEL_HEADERS ${PROJECT_SOURCE_DIR}/kernels/*/*h ${PROJECT_SOURCE_DIR}/src/lib/*/*.h)

# nz_embed_kernels(LIST FOLDER/NAME) appends to LIST a C file that defines nz_NAME_kernels, the
# image of kernels/FOLDER/NAME.cu. A CPU-only build gets an empty image.
function(nz_embed_kernels list path)
  get_filename_component(name ${path} NAME)
  set(source ${PROJECT_SOURCE_DIR}/kernels/${path}.cu)
  set(embedded ${CMAKE_CURRENT_BINARY_DIR}/${name}_kernels.c)
  set(image "")
  if(NZ_PTX_DIR)
    set(image ${NZ_PTX_DIR}/${name}.ptx)
  elseif(NZ_HAVE_KERNELS)
    set(image ${CMAKE_CURRENT_BINARY_DIR}/${name}.${NZ_KERNEL_FORM})
    set(strictness "")
    if(NZ_WERROR)
      set(strictness -Xcudafe --promote_warnings)
    endif()
    add_custom_command(
      OUTPUT ${image}
      COMMAND ${NZ_NVCC} -${NZ_KERNEL_FORM} --fmad=false -Wno-deprecated-gpu-targets ${strictness}
              ${NZ_NVCC_TARGETS} -I${PROJECT_SOURCE_DIR}/src -I${PROJECT_SOURCE_DIR}
              -o ${image} ${source}
      COMMAND ${CMAKE_COMMAND} -DNVCC=${NZ_NVCC} -DGPU=${NZ_OLDEST_GPU} -DIMAGE=${image}
              -P ${PROJECT_SOURCE_DIR}/cmake/BackdatePtx.cmake
      DEPENDS ${source} ${NZ_KERNEL_HEADERS}
      VERBATIM)
  endif()
  add_custom_command(
    OUTPUT ${embedded}
    COMMAND ${CMAKE_COMMAND} -DIMAGE=${image} -DSYMBOL=nz_${name}_kernels -DOUTPUT=${embedded}
            -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    DEPENDS ${image} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    VERBATIM)
  set(${list} ${${list}} ${embedded} PARENT_SCOPE)
  set_property(GLOBAL APPEND PROPERTY NZ_KERNEL_SOURCES ${source})
endfunction()
