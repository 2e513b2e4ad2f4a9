/* Where a Jetson's CSI driver departs from V4L2, according to its published source. */
#pragma once

#include "camera/camera.h"
#include "camera/rate.h"

/** Hands the sensor from the image processor back to V4L2. Otherwise no frame would come. */
void nz_tegra_end_bypass(const nz_camera *camera);

/** The driver has a control in place of S_PARM. This gives its nearest rate, or 0/0 without one. */
nz_camera_rate nz_tegra_nearest_rate(const nz_camera *camera, nz_camera_rate wanted);
/** The control reaches the sensor only while it streams. */
bool nz_tegra_apply_rate(const nz_camera *camera, nz_camera_rate rate);

/** The Nano stamps frames by the raw monotonic clock, and later boards by the Arm counter. */
typedef enum nz_tegra_clock {
    NZ_TEGRA_CLOCK_UNKNOWN,
    NZ_TEGRA_CLOCK_RAW,
    NZ_TEGRA_CLOCK_COUNTER,
} nz_tegra_clock;

/** One moment, in nanoseconds. */
typedef struct nz_tegra_now {
    int64_t monotonic, raw, counter;
} nz_tegra_now;

nz_tegra_now nz_tegra_read_clocks(void);

/** A stamp in CLOCK_MONOTONIC, or 0 if it fits no clock. The first that fits decides `clock`. */
int64_t nz_tegra_capture_time(int64_t stamp, nz_tegra_now now, nz_tegra_clock *clock);
