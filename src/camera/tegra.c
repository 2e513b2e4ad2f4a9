#include "camera/tegra.h"

#include <string.h>
#include <time.h>

#define SECOND_NS INT64_C(1000000000)
#define OLDEST_FIRST_FRAME_NS (2 * SECOND_NS)
#define RATE_FACTOR 1000000
#define MAX_CONTROLS 512

/* By name, since the numbers differ between releases. 0 if there is none. */
static uint32_t find_control(const nz_camera *camera, const char *name)
{
    struct v4l2_queryctrl control = {0};

    for (int i = 0; i < MAX_CONTROLS; i++) {
        control.id |= V4L2_CTRL_FLAG_NEXT_CTRL;
        if (!nz_camera_call(camera, VIDIOC_QUERYCTRL, &control))
            break;
        if (strncmp((const char *)control.name, name, sizeof control.name) == 0)
            return control.id;
    }
    return 0;
}

void nz_tegra_end_bypass(const nz_camera *camera)
{
    struct v4l2_control off = {find_control(camera, "Bypass Mode"), 0};

    if (off.id)
        nz_camera_call(camera, VIDIOC_S_CTRL, &off);
}

/* The driver moves `*value` into the range of the sensor's mode. */
static bool call_rate_control(const nz_camera *camera, unsigned long request, int64_t *value)
{
    struct v4l2_ext_control control = {.id = find_control(camera, "Frame Rate"), .value64 = *value};
    struct v4l2_ext_controls list = {.count = 1, .controls = &control};

    list.ctrl_class = V4L2_CTRL_ID2CLASS(control.id);
    bool done = control.id && nz_camera_call(camera, request, &list);
    *value = control.value64;
    return done;
}

static int64_t control_value(nz_camera_rate rate)
{
    return (int64_t)(nz_camera_rate_value(rate) * RATE_FACTOR + 0.5);
}

nz_camera_rate nz_tegra_nearest_rate(const nz_camera *camera, nz_camera_rate wanted)
{
    int64_t value = control_value(wanted);

    if (!wanted.frames || !call_rate_control(camera, VIDIOC_TRY_EXT_CTRLS, &value) || value <= 0 ||
        value > INT32_MAX)
        return (nz_camera_rate){0};
    return (nz_camera_rate){(uint32_t)value, RATE_FACTOR};
}

bool nz_tegra_apply_rate(const nz_camera *camera, nz_camera_rate rate)
{
    int64_t value = control_value(rate), held = 0;

    /* The kernel passes on only a change, and starting the sensor has reset its registers. */
    if (call_rate_control(camera, VIDIOC_G_EXT_CTRLS, &held) && held == value) {
        call_rate_control(camera, VIDIOC_S_EXT_CTRLS, &(int64_t){value - 1});
        call_rate_control(camera, VIDIOC_S_EXT_CTRLS, &(int64_t){value + 1});
    }
    return call_rate_control(camera, VIDIOC_S_EXT_CTRLS, &value);
}

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * SECOND_NS + now.tv_nsec;
}

nz_tegra_now nz_tegra_read_clocks(void)
{
    nz_tegra_now now = {read_clock(CLOCK_MONOTONIC), read_clock(CLOCK_MONOTONIC_RAW)};
#ifdef __aarch64__
    uint64_t ticks, hertz;
    __asm__ volatile("isb; mrs %0, cntvct_el0; mrs %1, cntfrq_el0" : "=r"(ticks), "=r"(hertz));
    if (hertz)
        now.counter = (int64_t)(ticks / hertz * SECOND_NS + ticks % hertz * SECOND_NS / hertz);
#endif
    return now;
}

/* The counter starts some seconds before the kernel does, so a fresh stamp fits only one. */
int64_t nz_tegra_capture_time(int64_t stamp, nz_tegra_now now, nz_tegra_clock *clock)
{
    int64_t raw_age = now.raw - stamp, counter_age = now.counter - stamp;

    if (*clock == NZ_TEGRA_CLOCK_UNKNOWN && raw_age >= 0 && raw_age <= OLDEST_FIRST_FRAME_NS)
        *clock = NZ_TEGRA_CLOCK_RAW;
    if (*clock == NZ_TEGRA_CLOCK_UNKNOWN && counter_age >= 0 &&
        counter_age <= OLDEST_FIRST_FRAME_NS)
        *clock = NZ_TEGRA_CLOCK_COUNTER;
    if (*clock == NZ_TEGRA_CLOCK_UNKNOWN || stamp <= 0)
        return 0;
    return now.monotonic - (*clock == NZ_TEGRA_CLOCK_RAW ? raw_age : counter_age);
}
