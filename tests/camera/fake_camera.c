#include "fake_camera.h"

#include "camera/controls.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <libv4l2.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_BYTES 4096

_Atomic int64_t fake_camera_stamp_ns;
_Atomic uint64_t fake_camera_in_libv4l2;
atomic_uint fake_camera_pins;
atomic_int fake_camera_handles;

static fake_camera model;
static struct v4l2_pix_format format;
static GMutex lock;
static char *path;
static int events_fd = -1;
static uint8_t mapped[VIDEO_MAX_FRAME][MAX_BYTES];
static struct {
    uint8_t *buffers[VIDEO_MAX_FRAME];
    unsigned order[VIDEO_MAX_FRAME], queued;
    uint32_t sequence, exposures;
    int64_t first_us;
    bool streaming, unplugged;
} queue;

static const struct {
    uint32_t width, height, rates[2];
} modes[] = {{FAKE_WIDTH, FAKE_HEIGHT, {25, 500}}, {40, 6, {21}}, {24, 4, {60}}};

enum {
    POWER_LINE,
    EXPOSURE,
    AUTO_EXPOSURE,
    ZOOM,
    /* Only a Tegra has the rest. */
    SENSOR_MODE,
    GAIN,
    RATE,
    BYPASS,
    PREFERRED_STRIDE,
    TRIGGER,
    CONTROLS
};
#define FIRST_ID (V4L2_CTRL_CLASS_CAMERA | 0x900)
#define MANUAL 1

static struct {
    const char *label;
    uint32_t type;
    int64_t minimum, maximum, step, usual;
    _Atomic int64_t value, in_sensor;
} controls[CONTROLS] = {
    {"Power Line Frequency", V4L2_CTRL_TYPE_BOOLEAN, 0, 1, 1},
    {"Exposure Time, Absolute", V4L2_CTRL_TYPE_INTEGER, 1, 5000, 1, 156},
    {"Auto Exposure", V4L2_CTRL_TYPE_MENU, 0, 3, 1, 3},
    {"Zoom (Absolute)", V4L2_CTRL_TYPE_INTEGER, -10, 10, 5},
    {"Sensor Mode", V4L2_CTRL_TYPE_INTEGER64, 0, 3, 1},
    {"Gain", V4L2_CTRL_TYPE_INTEGER64, 16, 170, 1, 16},
    {"Frame Rate", V4L2_CTRL_TYPE_INTEGER64, 0, 0, 1},
    {"Bypass Mode", V4L2_CTRL_TYPE_INTEGER_MENU, 0, 1, 1, 1},
    {"Preferred Stride", V4L2_CTRL_TYPE_INTEGER, 0, 65535, 1},
    {"Trigger Mode", V4L2_CTRL_TYPE_INTEGER, 0, 7, 1},
};

static unsigned control_called(const char *label)
{
    unsigned index = 0;

    while (strcmp(controls[index].label, label) != 0)
        g_assert_true(++index < CONTROLS);
    return index;
}

int64_t fake_camera_sensor_value(const char *label)
{
    return controls[control_called(label)].in_sensor;
}

void fake_camera_set(const char *label, int64_t value)
{
    controls[control_called(label)].value = value;
}

/* A Tegra goes by its control, and answers with its first size if the two differ. */
static void set_format(struct v4l2_pix_format wanted)
{
    unsigned mode = (unsigned)controls[SENSOR_MODE].value;

    controls[RATE].minimum = 2 * model.rate_unit;
    controls[RATE].maximum = (mode ? modes[mode].rates[0] : 400) * model.rate_unit;
    if (wanted.width != modes[mode].width || wanted.height != modes[mode].height)
        mode = 0;
    uint32_t stride = modes[mode].width * 2 + model.padding;
    if (controls[PREFERRED_STRIDE].value)
        wanted.bytesperline = (uint32_t)controls[PREFERRED_STRIDE].value;
    if (model.is_tegra)
        stride = MAX(stride, wanted.bytesperline);
    format = (struct v4l2_pix_format){
        modes[mode].width,
        modes[mode].height,
        v4l2_fourcc(model.code[0], model.code[1], model.code[2], model.code[3]),
        V4L2_FIELD_NONE,
        stride,
        stride * modes[mode].height};
}

static void power_on(void)
{
    for (unsigned i = 0; i < CONTROLS; i++) {
        controls[i].value = controls[i].usual;
        controls[i].in_sensor = 0;
    }
    controls[SENSOR_MODE].value = model.first_mode;
    controls[RATE].value = 25 * model.rate_unit;
    set_format(
        (struct v4l2_pix_format){modes[model.first_mode].width, modes[model.first_mode].height});
}

void fake_camera_remove(void)
{
    if (events_fd < 0)
        return;
    close(events_fd);
    unlink(path);
    events_fd = -1;
}

const char *fake_camera_plug(fake_camera wanted)
{
    if (!path)
        path = g_strdup_printf("%s/nz-camera-%d-%08x", g_get_tmp_dir(), getpid(), g_random_int());
    fake_camera_remove();
    g_mutex_lock(&lock);
    model = wanted;
    model.rate_unit = model.rate_unit ? model.rate_unit : 1000000;
    power_on();
    g_mutex_unlock(&lock);
    fake_camera_pins = 0;
    mkfifo(path, S_IRUSR | S_IWUSR);
    events_fd = open(path, O_RDWR | O_CLOEXEC);
    return path;
}

void fake_camera_send(const char *events)
{
    if (write(events_fd, events, strlen(events)) < 0)
        g_error("cannot write to %s", path);
}

static int take_buffer(const struct v4l2_buffer *buffer)
{
    bool lent = buffer->memory == V4L2_MEMORY_USERPTR;
    uint8_t *data = mapped[buffer->index];

    if (lent && (model.refuses_addresses || buffer->length < format.sizeimage))
        return EFAULT;
    if (lent)
        memcpy(&data, &buffer->m.userptr, sizeof data);
    fake_camera_pins += queue.buffers[buffer->index] != data;
    queue.buffers[buffer->index] = data;
    queue.order[queue.queued++] = buffer->index;
    return 0;
}

/* A Tegra's engine writes rows at multiples of 64 bytes, whatever its driver has said. */
static void paint(uint8_t *data, uint16_t value)
{
    size_t stride = model.is_tegra ? (format.bytesperline + 63) / 64 * 64 : format.bytesperline;
    size_t row_bytes = format.width * sizeof value;

    memset(data, 0xff, format.sizeimage);
    for (size_t row = 0; row < format.height && row * stride + row_bytes <= format.sizeimage;
         row++) {
        memset(data + row * stride, 0, row_bytes);
        if (row + 1 == format.height)
            memcpy(data + row * stride + row_bytes - sizeof value, &value, sizeof value);
    }
}

/* The sensor keeps time by itself, with some jitter, from a first frame that is now. */
static int64_t tegra_stamp_us(void)
{
    int64_t rate = controls[RATE].in_sensor ? controls[RATE].in_sensor : 25 * model.rate_unit;
    struct timespec raw;

    if (!queue.first_us && clock_gettime(CLOCK_MONOTONIC_RAW, &raw) == 0)
        queue.first_us = raw.tv_sec * G_USEC_PER_SEC + raw.tv_nsec / 1000;
    return queue.first_us + (queue.exposures * 10 + queue.exposures % 3) * model.rate_unit *
                                G_USEC_PER_SEC / 10 / rate;
}

static int give_buffer(int fd, struct v4l2_buffer *buffer)
{
    bool is_bypassed = model.is_tegra && !model.has_no_controls && controls[BYPASS].value;
    char event = 0;

    if (!queue.streaming || is_bypassed || queue.queued < MAX(model.ring, 1))
        return EINVAL;
    if (read(fd, &event, 1) != 1)
        return EAGAIN;
    queue.unplugged = event == 'U';
    if (queue.unplugged)
        power_on();
    if (event == 'U' || event == 'X')
        return event == 'U' ? ENODEV : EIO;

    gint64 now_us = g_get_monotonic_time();
    fake_camera_stamp_ns = now_us * 1000;
    queue.exposures += event == 'G' ? 2 : 0;
    /* A Tegra numbers only what it delivers, and a failed frame gets no stamp. */
    if (model.is_tegra)
        now_us = event == 'E' ? 0 : tegra_stamp_us() + model.clock_lead_ns / 1000;
    else
        queue.sequence = queue.exposures;
    buffer->index = queue.order[0];
    memmove(queue.order, queue.order + 1, --queue.queued * sizeof *queue.order);
    paint(queue.buffers[buffer->index], FAKE_VALUE + queue.exposures++);
    buffer->sequence = queue.sequence++;
    buffer->bytesused =
        format.sizeimage - (event == 'S' ? format.bytesperline - format.width * 2 + 1 : 0);
    buffer->timestamp = (struct timeval){now_us / G_USEC_PER_SEC, now_us % G_USEC_PER_SEC};
    buffer->flags = (model.has_no_clock ? 0 : V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC) |
                    (event == 'E' ? V4L2_BUF_FLAG_ERROR : 0);
    return 0;
}

static int query_control(struct v4l2_query_ext_ctrl *query)
{
    uint32_t index = MAX((query->id & ~V4L2_CTRL_FLAG_NEXT_CTRL) + 1, FIRST_ID) - FIRST_ID;

    if (index >= (model.is_tegra ? CONTROLS : SENSOR_MODE))
        return EINVAL;
    bool is_inactive = index == EXPOSURE && controls[AUTO_EXPOSURE].value != MANUAL;
    *query = (struct v4l2_query_ext_ctrl){FIRST_ID + index,
                                          controls[index].type,
                                          "",
                                          controls[index].minimum,
                                          controls[index].maximum,
                                          controls[index].step,
                                          controls[index].usual,
                                          is_inactive ? V4L2_CTRL_FLAG_INACTIVE : 0};
    g_strlcpy(query->name, controls[index].label, sizeof query->name);
    return 0;
}

static int query_menu(struct v4l2_querymenu *item)
{
    g_strlcpy((char *)item->name, item->index == MANUAL ? "Manual Mode" : "Aperture Priority Mode",
              sizeof item->name);
    return item->index % 2 ? 0 : EINVAL;
}

/* A Tegra's own controls reach its sensor only as changes, and only while it streams. */
static int use_control(bool sets, struct v4l2_ext_control *control)
{
    unsigned index = control->id - FIRST_ID;
    bool is_wide = controls[index].type == V4L2_CTRL_TYPE_INTEGER64;
    int64_t value = is_wide ? control->value64 : control->value;

    value = sets ? CLAMP(value, controls[index].minimum, controls[index].maximum)
                 : controls[index].value;
    if (sets && (!is_wide || (queue.streaming && value != controls[index].value)))
        controls[index].in_sensor = value;
    controls[index].value = value;
    if (is_wide)
        control->value64 = value;
    else
        control->value = (int32_t)value;
    return 0;
}

static int list_rates(struct v4l2_frmivalenum *interval)
{
    unsigned mode = 0;

    while (modes[mode].width != interval->width)
        mode++;
    if (interval->index > 1 || !modes[mode].rates[interval->index])
        return EINVAL;
    interval->type = V4L2_FRMIVAL_TYPE_DISCRETE;
    interval->discrete = (struct v4l2_fract){1, modes[mode].rates[interval->index]};
    return 0;
}

static int describe(unsigned long request, void *argument)
{
    struct v4l2_fmtdesc *kind = argument;
    struct v4l2_frmsizeenum *size = argument;
    struct v4l2_ext_controls *list = argument;

    switch (request) {
    case VIDIOC_QUERYCAP:
        queue.unplugged = false;
        *(struct v4l2_capability *)argument = (struct v4l2_capability){
            "fake", "Fake camera", .capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING};
        if (model.is_tegra)
            g_strlcpy(argument, "tegra-video", sizeof "tegra-video");
        return 0;
    case VIDIOC_ENUM_FMT:
        kind->pixelformat = format.pixelformat;
        return kind->index ? EINVAL : 0;
    case VIDIOC_ENUM_FRAMESIZES:
        if (size->index >= (model.is_tegra && !model.has_no_controls ? G_N_ELEMENTS(modes) : 1))
            return EINVAL;
        size->type = V4L2_FRMSIZE_TYPE_DISCRETE;
        size->discrete =
            (struct v4l2_frmsize_discrete){modes[size->index].width, modes[size->index].height};
        return 0;
    case VIDIOC_ENUM_FRAMEINTERVALS:
        return list_rates(argument);
    case VIDIOC_G_FMT:
    case VIDIOC_S_FMT:
        if (request == VIDIOC_S_FMT)
            set_format(((struct v4l2_format *)argument)->fmt.pix);
        ((struct v4l2_format *)argument)->fmt.pix = format;
        return 0;
    case VIDIOC_QUERY_EXT_CTRL:
        return model.has_no_controls ? ENOTTY : query_control(argument);
    case VIDIOC_QUERYMENU:
        return query_menu(argument);
    case VIDIOC_G_EXT_CTRLS:
    case VIDIOC_S_EXT_CTRLS:
        return use_control(request == VIDIOC_S_EXT_CTRLS, list->controls);
    default:
        return ENOTTY;
    }
}

static int answer(int fd, unsigned long request, void *argument)
{
    struct v4l2_requestbuffers *buffers = argument;
    struct v4l2_buffer *buffer = argument;

    if (request == model.refused_call)
        return model.refusal;
    if (queue.unplugged && request != VIDIOC_QUERYCAP)
        return ENODEV;
    switch (request) {
    case VIDIOC_REQBUFS:
        memset(&queue, 0, sizeof queue);
        return model.refuses_userptr && buffers->memory == V4L2_MEMORY_USERPTR ? EINVAL : 0;
    case VIDIOC_QUERYBUF:
        buffer->m.offset = buffer->index;
        buffer->length = format.sizeimage;
        return 0;
    case VIDIOC_QBUF:
        return take_buffer(buffer);
    case VIDIOC_DQBUF:
        return give_buffer(fd, buffer);
    case VIDIOC_STREAMON:
    case VIDIOC_STREAMOFF:
        queue.streaming = request == VIDIOC_STREAMON;
        controls[RATE].in_sensor = controls[GAIN].in_sensor = 0;
        return 0;
    default:
        return describe(request, argument);
    }
}

int v4l2_ioctl(int fd, unsigned long int request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    g_mutex_lock(&lock);
    int failure = answer(fd, request, va_arg(arguments, void *));
    g_mutex_unlock(&lock);
    va_end(arguments);
    errno = failure;
    return failure ? -1 : 0;
}

int v4l2_fd_open(int fd, int v4l2_flags)
{
    /* As in libv4l2 itself. */
    if (!(v4l2_flags & V4L2_DISABLE_CONVERSION))
        model.refuses_userptr = true;
    /* As JetPack's Argus plugin does. */
    if (strstr("RG10 GR14 BYR2", model.code))
        format.pixelformat = V4L2_PIX_FMT_NV12M;
    fake_camera_in_libv4l2 |= UINT64_C(1) << fd;
    fake_camera_handles++;
    return fd;
}

int v4l2_close(int fd)
{
    uint64_t bit = UINT64_C(1) << fd;

    fake_camera_handles -= (atomic_fetch_and(&fake_camera_in_libv4l2, ~bit) & bit) != 0;
    return close(fd);
}

void *v4l2_mmap(G_GNUC_UNUSED void *start, G_GNUC_UNUSED size_t length, G_GNUC_UNUSED int prot,
                G_GNUC_UNUSED int flags, G_GNUC_UNUSED int fd, int64_t offset)
{
    fake_camera_handles++;
    return mapped[offset];
}

int v4l2_munmap(G_GNUC_UNUSED void *_start, G_GNUC_UNUSED size_t length)
{
    fake_camera_handles--;
    return 0;
}
