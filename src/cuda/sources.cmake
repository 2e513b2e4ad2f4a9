list(APPEND NZ_SOURCES cuda/driver.c cuda/engine.c cuda/gpu.c cuda/launch.c)
nz_embed_kernels(NZ_SOURCES compact)
