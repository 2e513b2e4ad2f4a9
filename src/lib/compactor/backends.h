/* The list of back ends, and the one way of choosing among them. */
#pragma once

#include "lib/base/error.h"
#include "lib/rule/backend.h"

/* Sets an object up on a back end. A failure leaves nothing to free but the arena. */
typedef nz_status nz_attempt(void *object, const nz_settings *settings, const nz_backend *backend);

/*
 * Attempts the back end that `settings` name. With auto, one that is missing, broken or full gives
 * way to the next, and `fallback` says why; otherwise that is left empty.
 */
nz_status nz_backend_choose(const nz_settings *settings, bool needs_gpu, nz_attempt *attempt,
                            void *object, nz_arena *arena, char fallback[NZ_ERROR_BYTES]);
