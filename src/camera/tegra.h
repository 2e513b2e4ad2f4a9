/* Where a Jetson's CSI driver departs from V4L2, according to its published source. */
#pragma once

#include "camera/camera.h"
#include "camera/rate.h"

/** Rows are written at multiples of this many bytes, though from JetPack 5 S_FMT allows others. */
#define NZ_TEGRA_ROW_ALIGNMENT 64

/** Sets one of the driver's controls, if it has it. */
void nz_tegra_set(const nz_camera *camera, const char *name, int64_t value);

/** Puts the sensor in a mode of this size, without which S_FMT refuses the size. */
void nz_tegra_choose_size(const nz_camera *camera, uint32_t fourcc, uint32_t width,
                          uint32_t height);

/** The driver has a control in place of S_PARM. This gives its nearest rate, or 0/0 without one. */
nz_camera_rate nz_tegra_nearest_rate(const nz_camera *camera, nz_camera_rate wanted);
/** The control, if there is one, reaches the sensor only while it streams. */
bool nz_tegra_apply_rate(const nz_camera *camera, nz_camera_rate rate);
/** The rate at which frames are due, given the one that was set. 0/0 if a trigger decides. */
nz_camera_rate nz_tegra_steady_rate(const nz_camera *camera, nz_camera_rate rate);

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
