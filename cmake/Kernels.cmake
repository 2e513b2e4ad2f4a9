# Compiles the CUDA kernels with nvcc and embeds them in the library.
set(NZ_PTX_DIR "" CACHE PATH "Embed NAME.ptx from this folder instead of running nvcc")
if(NZ_CUDA AND NOT NZ_PTX_DIR)
  find_program(NZ_NVCC nvcc PATHS /usr/local/cuda/bin)
endif()

set(NZ_HAVE_KERNELS ON)
if(NZ_PTX_DIR)
  file(STRINGS ${NZ_PTX_DIR}/compact.ptx NZ_PTX_VERSION REGEX "^\\.version")
  message(STATUS "nonzero: embedding the kernels in ${NZ_PTX_DIR}")
elseif(NZ_CUDA AND NZ_NVCC)
  execute_process(COMMAND ${NZ_NVCC} --help OUTPUT_VARIABLE nvcc_help)
  # PTX for the oldest GPU this nvcc knows serves all later ones. A Jetson takes seconds to
  # compile it, so Arm builds carry machine code too.
  set(NZ_NVCC_TARGETS "")
  foreach(architecture 53 62 72 75 87 110)
    if(nvcc_help MATCHES "'sm_${architecture}'")
      if(NOT NZ_NVCC_TARGETS)
        list(APPEND NZ_NVCC_TARGETS -gencode arch=compute_${architecture},code=compute_${architecture})
      endif()
      if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64" AND NOT architecture EQUAL 75)
        list(APPEND NZ_NVCC_TARGETS -gencode arch=compute_${architecture},code=sm_${architecture})
      endif()
    endif()
  endforeach()
  set(empty ${PROJECT_BINARY_DIR}/empty)
  if(NZ_TESTS)
    file(WRITE ${empty}.cu "")
    execute_process(COMMAND ${NZ_NVCC} -ptx -Wno-deprecated-gpu-targets ${empty}.cu -o ${empty}.ptx)
    file(STRINGS ${empty}.ptx NZ_PTX_VERSION REGEX "^\\.version")
  endif()
  message(STATUS "nonzero: compiling the CUDA kernels with ${NZ_NVCC}")
else()
  set(NZ_HAVE_KERNELS OFF)
  message(STATUS "nonzero: no nvcc, so this build is CPU-only")
endif()
string(REPLACE ".version " "" NZ_PTX_VERSION "${NZ_PTX_VERSION}")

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
    set(image ${CMAKE_CURRENT_BINARY_DIR}/${name}.fatbin)
    set(strictness "")
    if(NZ_WERROR)
      set(strictness -Xcudafe --promote_warnings)
    endif()
    add_custom_command(
      OUTPUT ${image}
      COMMAND ${NZ_NVCC} -fatbin --fmad=false -Wno-deprecated-gpu-targets ${strictness}
              ${NZ_NVCC_TARGETS} -I${PROJECT_SOURCE_DIR}/src -I${PROJECT_SOURCE_DIR}
              -o ${image} ${source}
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
