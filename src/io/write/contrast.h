/* Which values to show as black and as white, so that a deep frame can be seen. */
#pragma once

#include <math.h>
#include <stddef.h>

/** How many samples, spread over a frame, are enough to judge it by. */
#define NZIO_CONTRAST_SAMPLES 4096

typedef struct nzio_contrast {
    double black, gain;
} nzio_contrast;

/** Follows the bulk of the samples, so that a few stars do not leave the sky black. */
static inline nzio_contrast nzio_contrast_of(const float *samples, size_t count)
{
    double least = INFINITY, most = -INFINITY, mean = 0, deviation = 0, finite = 0;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(samples[i]))
            continue;
        least = fmin(least, samples[i]);
        most = fmax(most, samples[i]);
        mean += (samples[i] - mean) / ++finite;
    }
    for (size_t i = 0; i < count; i++)
        deviation += isfinite(samples[i]) ? fabs(samples[i] - mean) / finite : 0;
    double black = fmax(least, mean - 4 * deviation), white = fmin(most, mean + 16 * deviation);
    return white > black ? (nzio_contrast){black, 1 / (white - black)} : (nzio_contrast){mean, 1};
}

/** From 0 to 1. NaN is black. */
static inline double nzio_contrast_apply(nzio_contrast contrast, double value)
{
    double level = (value - contrast.black) * contrast.gain;
    return level > 1 ? 1 : level > 0 ? level : 0;
}

/** Where the sample of this number lies among `pixels`. The jitter keeps it off any one column. */
static inline size_t nzio_contrast_place(size_t number, size_t pixels)
{
    double jitter = fmod((double)number * 0.618033988749895, 1);
    return (size_t)(((double)number + jitter) * (double)pixels / NZIO_CONTRAST_SAMPLES);
}
