list(APPEND NZ_SOURCES cpu/scalar.c)
