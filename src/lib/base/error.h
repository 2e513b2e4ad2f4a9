/* Sets the message behind nz_last_error(). */
#pragma once

#include <nonzero/status.h>

#define NZ_ERROR_BYTES 1024

/* The arguments may include nz_last_error() itself, to add context to it. */
void nz_set_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A macro, so that compilers and analysers see which status comes back. */
#define nz_fail(status, ...) (nz_set_error(__VA_ARGS__), (status))

/* Returns from the calling function if `call` fails. */
#define NZ_TRY(call)                                                                               \
    do {                                                                                           \
        nz_status tried_ = (call);                                                                 \
        if (tried_ != NZ_OK)                                                                       \
            return tried_;                                                                         \
    } while (0)

/* Refuses a NULL argument, by name. */
#define NZ_REQUIRE(pointer)                                                                        \
    NZ_TRY((pointer) ? NZ_OK : nz_fail(NZ_ERROR_ARGUMENT, "%s: %s is NULL", __func__, #pointer))

/* Refuses a struct whose spare words are not zero, so that later releases can give them meaning. */
#define NZ_REQUIRE_ZEROED(object)                                                                  \
    NZ_TRY(nz_check_reserved((object)->reserved, sizeof((object)->reserved), #object))
nz_status nz_check_reserved(const uint64_t *words, size_t bytes, const char *what);
