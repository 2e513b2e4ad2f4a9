#include "cli/support/noise.h"

#include <glib.h>
#include <math.h>
#include <string.h>

void cli_fill_noise(uint8_t *bytes, size_t size, double density, uint32_t seed)
{
    memset(bytes, 0, size);
    if (density <= 0)
        return;
    /* Drawing the gaps takes time by the point, not by the pixel. */
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    double scale = 1 / log1p(-density);
    for (size_t at = 0;; at++) {
        uint32_t bits = g_rand_int(random);
        at += (size_t)(logf((float)((bits >> 8) + 1) / (1 << 24)) * scale);
        if (at >= size)
            return;
        bytes[at] = (uint8_t)(1 + (bits & 0xff) % (CLI_NOISE_ABSENT - 1));
    }
}
