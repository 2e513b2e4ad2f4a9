# Script: a driver refuses PTX of a later version than its own, and nvcc always writes the latest.
# This gives IMAGE the earliest version under which the assembler accepts all that is in it.
if(NOT IMAGE MATCHES "\\.ptx$")
  return()
endif()
file(READ ${IMAGE} ptx)
# Only a hint, and one that PTX before 8.3 lacks.
string(REGEX REPLACE "\\.pragma \"used_bytes_mask [0-9a-fx]+\";" "" ptx "${ptx}")
foreach(version 6.5 7.0 7.8 8.0)
  string(REGEX REPLACE "\n\\.version [0-9.]+" "\n.version ${version}" backdated "${ptx}")
  file(WRITE ${IMAGE}.trial.ptx "${backdated}")
  execute_process(COMMAND ${NVCC} -cubin -arch=sm_${GPU} -Xptxas -O0 -Wno-deprecated-gpu-targets
                          ${IMAGE}.trial.ptx -o ${IMAGE}.trial.cubin
                  RESULT_VARIABLE refused OUTPUT_QUIET ERROR_QUIET)
  if(NOT refused)
    file(RENAME ${IMAGE}.trial.ptx ${IMAGE})
    break()
  endif()
endforeach()
file(REMOVE ${IMAGE}.trial.ptx ${IMAGE}.trial.cubin)
