list(APPEND NZ_SOURCES analysis/arena.c analysis/blobs.c analysis/cloud.c analysis/lattice.c
     analysis/lattice_cpu.c analysis/lattice_cuda.c analysis/pairsum.c analysis/pairsum_cpu.c
     analysis/pairsum_cuda.c analysis/rows.c analysis/runner.c analysis/runs.c)
nz_embed_kernels(NZ_SOURCES lattice)
nz_embed_kernels(NZ_SOURCES pairsum)

# As with the CPU's stages, runner.c enters these only on a processor that has the instructions.
set(tiles analysis/lattice_simd.c analysis/pairsum_simd.c)
if(NZ_IS_X86_64 OR NZ_IS_AARCH64)
  list(APPEND NZ_SOURCES ${tiles})
endif()
set_source_files_properties(${tiles} PROPERTIES COMPILE_FLAGS "${stage_flags}")
if(NZ_IS_X86_64)
  set_property(SOURCE ${tiles} APPEND_STRING PROPERTY COMPILE_FLAGS " -mfma")
endif()
