/* Frame rates. */
#pragma once

#include <glib.h>
#include <linux/videodev2.h>
#include <stdbool.h>
#include <stdint.h>

/** Frames a second. 0/0 is unknown. */
typedef struct nz_camera_rate {
    uint32_t frames, seconds;
} nz_camera_rate;

static inline nz_camera_rate nz_camera_rate_of(struct v4l2_fract interval)
{
    if (!interval.numerator || !interval.denominator)
        return (nz_camera_rate){0};
    return (nz_camera_rate){interval.denominator, interval.numerator};
}

/** In frames a second; 0 if unknown. */
static inline double nz_camera_rate_value(nz_camera_rate rate)
{
    return rate.seconds ? (double)rate.frames / rate.seconds : 0;
}

/** Whether they differ by no more than drivers round, as 29.97 and 30 do. */
static inline bool nz_camera_rates_match(nz_camera_rate a, nz_camera_rate b)
{
    const double tolerance = 0.002 * nz_camera_rate_value(a);
    return ABS(nz_camera_rate_value(a) - nz_camera_rate_value(b)) <= tolerance;
}

/** How many frames fit in that time, to the nearest; 0 if the rate is unknown. */
static inline uint64_t nz_camera_frames_in(nz_camera_rate rate, int64_t nanoseconds)
{
    return (uint64_t)(nz_camera_rate_value(rate) * (double)MAX(nanoseconds, 0) / 1e9 + 0.5);
}
