list(APPEND NZ_SOURCES cpu/cpu.c cpu/scalar.c)
