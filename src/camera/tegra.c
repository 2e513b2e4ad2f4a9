#include "camera/tegra.h"

#include "camera/controls.h"

#include <time.h>

#define SECOND_NS INT64_C(1000000000)
#define OLDEST_FIRST_FRAME_NS (2 * SECOND_NS)
#define MAX_MODES 256

void nz_tegra_set(const nz_camera *camera, const char *name, int64_t value)
{
    nz_camera_control control;

    if (nz_camera_control_find(camera, name, &control))
        nz_camera_control_write(camera, &control, value);
}

static bool is_size(const nz_camera *camera, struct v4l2_frmsizeenum mode, uint32_t width,
                    uint32_t height)
{
    return nz_camera_call(camera, VIDIOC_ENUM_FRAMESIZES, &mode) && mode.discrete.width == width &&
           mode.discrete.height == height;
}

/* Several modes may have one size, so the present one stays if it will do. */
void nz_tegra_choose_size(const nz_camera *camera, uint32_t fourcc, uint32_t width, uint32_t height)
{
    nz_camera_control mode;

    if (!nz_camera_control_find(camera, "sensor_mode", &mode) ||
        is_size(camera, (struct v4l2_frmsizeenum){(uint32_t)mode.value, fourcc}, width, height))
        return;
    for (uint32_t i = 0; i < MAX_MODES; i++) {
        if (is_size(camera, (struct v4l2_frmsizeenum){i, fourcc}, width, height)) {
            nz_camera_control_write(camera, &mode, i);
            return;
        }
    }
}

/* The first that is listed for the present size. */
static nz_camera_rate listed_rate(const nz_camera *camera)
{
    struct v4l2_format format = {.type = camera->buffer_type};

    nz_camera_call(camera, VIDIOC_G_FMT, &format);
    struct v4l2_frmivalenum first = {0, format.fmt.pix.pixelformat, format.fmt.pix.width,
                                     format.fmt.pix.height};
    nz_camera_call(camera, VIDIOC_ENUM_FRAMEINTERVALS, &first);
    return nz_camera_rate_of(first.discrete);
}

/*
 * What the control holds for one frame a second, or 0 without it. Only the device tree says: a
 * million for NVIDIA's sensors, and a thousand or one for others. But its maximum is near the
 * listed rate, or above it.
 */
static uint32_t find_rate_control(const nz_camera *camera, nz_camera_control *control)
{
    double listed = nz_camera_rate_value(listed_rate(camera));
    double least = listed > 0 ? listed / 4 : 2;
    uint32_t unit = 1000000;

    if (!nz_camera_control_find(camera, "frame_rate", control))
        return 0;
    while (unit > 1 && (double)control->maximum / unit < least)
        unit /= 1000;
    return unit;
}

static int64_t control_value(const nz_camera_control *control, uint32_t unit, nz_camera_rate rate)
{
    int64_t value = (int64_t)(nz_camera_rate_value(rate) * unit + 0.5);

    return CLAMP(value, MAX(control->minimum, 1), MIN(control->maximum, INT32_MAX));
}

nz_camera_rate nz_tegra_nearest_rate(const nz_camera *camera, nz_camera_rate wanted)
{
    nz_camera_control control;
    uint32_t unit = find_rate_control(camera, &control);

    if (!unit || !wanted.frames)
        return (nz_camera_rate){0};
    return (nz_camera_rate){(uint32_t)control_value(&control, unit, wanted), unit};
}

bool nz_tegra_apply_rate(const nz_camera *camera, nz_camera_rate rate)
{
    nz_camera_control control;
    uint32_t unit = find_rate_control(camera, &control);

    return !unit || !rate.frames ||
           nz_camera_control_write(camera, &control, control_value(&control, unit, rate));
}

nz_camera_rate nz_tegra_steady_rate(const nz_camera *camera, nz_camera_rate rate)
{
    nz_camera_control trigger;

    if (nz_camera_control_find(camera, "trigger_mode", &trigger) && trigger.value)
        return (nz_camera_rate){0};
    return rate.frames ? rate : listed_rate(camera);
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
