list(APPEND NZ_SOURCES array/array.c array/dlpack.c array/items.c)
nz_embed_kernels(NZ_SOURCES array)
