set(stages cpu/color.c cpu/engine.c cpu/load.c cpu/refine.c cpu/scatter.c cpu/select.c cpu/signal.c
           cpu/tile.c)
list(APPEND NZ_SOURCES cpu/cpu.c cpu/governor.c cpu/scalar.c cpu/team.c)

# Only the stages are built for AVX2, and cpu.c enters them only on a processor that has it.
# They rely on the vectoriser, which distributions' -O2 leaves off.
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" NZ_IS_X86_64)
check_symbol_exists(__AARCH64EL__ "" NZ_IS_AARCH64)
if(NZ_IS_X86_64 OR NZ_IS_AARCH64)
  list(APPEND NZ_SOURCES ${stages})
endif()
set(stage_flags "")
if(NZ_IS_X86_64)
  string(APPEND stage_flags " -mavx2 -mbmi -mbmi2 -mpopcnt")
endif()
if(NOT CMAKE_BUILD_TYPE STREQUAL "Debug" AND NOT NZ_SANITIZE)
  string(APPEND stage_flags " -O3")
endif()
set_source_files_properties(${stages} PROPERTIES COMPILE_FLAGS "${stage_flags}")
