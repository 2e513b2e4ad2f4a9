# Script: writes OUTPUT, a C++ file that includes the CUDA file SOURCE and registers its kernels.
# They are found after preprocessing, since macros may define them.
execute_process(COMMAND ${COMPILER} -E -P -x c++ -I${ROOT} -I${ROOT}/src ${SOURCE}
                OUTPUT_VARIABLE text RESULT_VARIABLE failed)
set(space "[ \n]*")
set(pattern "__launch_bounds__${space}\\(([^;{]*)\\)${space}([A-Za-z0-9_]+)${space}\\(")
string(REGEX MATCHALL "${pattern}" kernels "${text}")
if(failed OR NOT kernels)
  message(FATAL_ERROR "Found no `__launch_bounds__(N) name(` in ${SOURCE}")
endif()

file(RELATIVE_PATH included ${ROOT} ${SOURCE})
set(code "#include \"cuda_shim.hpp\"\n#include \"${included}\"\n")
foreach(kernel ${kernels})
  string(REGEX REPLACE "${pattern}" "REGISTER_KERNEL(\\2, \\1, )\n" line "${kernel}")
  string(APPEND code "${line}")
endforeach()
file(WRITE ${OUTPUT} "${code}")
