#include "lib/compactor/backends.h"

#include <stdio.h>

/* By the choices of `backend`, which auto tries in order. */
static const nz_backend *const backends[] = {
    [NZ_BACKEND_CUDA] = &nz_cuda_backend,
    [NZ_BACKEND_CPU] = &nz_cpu_backend,
};

/* A plan above a limit that the user set is theirs to mend; one above what is free is not. */
static bool gives_way(nz_status status, const nz_arena *arena)
{
    return status == NZ_ERROR_UNAVAILABLE || status == NZ_ERROR_DEVICE ||
           status == NZ_ERROR_MEMORY || (status == NZ_ERROR_LIMIT && !arena->limit);
}

nz_status nz_backend_choose(const nz_settings *settings, bool needs_gpu, nz_attempt *attempt,
                            void *object, nz_arena *arena, char fallback[NZ_ERROR_BYTES])
{
    size_t wanted = (size_t)nz_settings_number(settings, NZ_KEY_BACKEND);
    nz_status status = NZ_OK;
    fallback[0] = '\0';
    for (size_t next = NZ_BACKEND_AUTO + 1; next < sizeof backends / sizeof backends[0]; next++) {
        if ((wanted != NZ_BACKEND_AUTO && wanted != next) ||
            (needs_gpu && !backends[next]->uses_gpu))
            continue;
        if (status != NZ_OK)
            (void)snprintf(fallback, NZ_ERROR_BYTES, "%s", nz_last_error());
        status = attempt(object, settings, backends[next]);
        if (!gives_way(status, arena))
            return status;
        nz_arena_free(arena);
    }
    if (status != NZ_OK)
        return status;
    return nz_fail(NZ_ERROR_ARGUMENT,
                   "backend is %s, which cannot read device memory; use cuda or auto",
                   nz_settings_value(settings, NZ_KEY_BACKEND).text);
}
