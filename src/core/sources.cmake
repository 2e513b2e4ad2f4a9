list(APPEND NZ_SOURCES core/error.c)
