/* Finds the name that a misspelt word was meant for. The command is built with this too. */
#pragma once

#include <stddef.h>

typedef struct nz_suggestion {
    const char *word;
    const char *best; /* NULL while no name has come near */
    size_t edits;
} nz_suggestion;

void nz_suggest(nz_suggestion *nearest, const char *name);
