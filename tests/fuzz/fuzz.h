/* What the fuzz targets share. */
#ifndef NZ_FUZZ_H
#define NZ_FUZZ_H

#include <glib.h>
#include <stdint.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/** Reads every byte, so that ASan sees a view that reaches too far. */
static inline void touch(const void *bytes, size_t size)
{
    static volatile uint8_t sink;
    uint8_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum ^= ((const uint8_t *)bytes)[i];
    sink ^= sum;
}

/** A refusal must say why, in one line. */
static inline void check_message(const char *message)
{
    g_assert_true(message && message[0] && !strpbrk(message, "\r\n"));
}

#endif
