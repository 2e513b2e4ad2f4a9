/* A text file's bytes as UTF-8. The readers of presets and of CSV are both built with this. */
#pragma once

#include <nonzero/status.h>

typedef struct nz_text {
    const char *start; /* after any byte-order mark */
    size_t size;
    char *converted; /* to free; NULL if `start` lies in the caller's bytes */
} nz_text;

/* Takes UTF-8 or UTF-16. Gives NZ_ERROR_DATA or NZ_ERROR_MEMORY, and leaves messages to callers. */
nz_status nz_text_decode(const char *bytes, size_t size, nz_text *text);
