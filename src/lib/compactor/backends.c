#include "lib/compactor/backends.h"

#include "lib/cpu/cpu.h"
#include "lib/cuda/cuda_backend.h"

#include <stdio.h>

/* In the order that auto tries them. */
static const nz_backend *const backends[] = {&nz_cuda_backend, &nz_cpu_backend, NULL};

/* A plan above a limit that the user set is theirs to mend; one above what is free is not. */
static bool gives_way(nz_status status, const nz_arena *arena)
{
    return status == NZ_ERROR_UNAVAILABLE || status == NZ_ERROR_DEVICE ||
           status == NZ_ERROR_MEMORY || (status == NZ_ERROR_LIMIT && !arena->limit);
}

nz_status nz_backend_choose(const nz_settings *settings, bool needs_gpu, nz_attempt *attempt,
                            void *object, nz_arena *arena, char fallback[NZ_ERROR_BYTES])
{
    const char *wanted = nz_settings_value(settings, NZ_KEY_BACKEND).text;
    nz_status status = NZ_OK;
    fallback[0] = '\0';
    for (const nz_backend *const *next = backends; *next; next++) {
        bool is_allowed = strcmp(wanted, "auto") == 0 || strcmp(wanted, (*next)->name) == 0;
        if (!is_allowed || (needs_gpu && !(*next)->uses_gpu))
            continue;
        if (status != NZ_OK)
            (void)snprintf(fallback, NZ_ERROR_BYTES, "%s", nz_last_error());
        status = attempt(object, settings, *next);
        if (!gives_way(status, arena))
            return status;
        nz_arena_free(arena);
    }
    if (status != NZ_OK)
        return status;
    return nz_fail(NZ_ERROR_ARGUMENT,
                   "backend is %s, which cannot read device memory; use cuda or auto", wanted);
}
