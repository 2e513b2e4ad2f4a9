#include "fake_camera.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <libv4l2.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_BYTES 4096

_Atomic int64_t fake_camera_stamp_ns;
_Atomic int64_t fake_camera_sensor_rate;
atomic_bool fake_camera_in_libv4l2;
atomic_uint fake_camera_pins;
atomic_int fake_camera_handles;

static fake_camera model;
static bool is_bypassed;
static int64_t rate_control = 25000000;
static char *path;
static int events_fd = -1;
static uint8_t mapped[VIDEO_MAX_FRAME][MAX_BYTES];
static struct {
    uint8_t *buffers[VIDEO_MAX_FRAME];
    unsigned order[VIDEO_MAX_FRAME], queued;
    uint32_t sequence;
    bool streaming, unplugged;
} queue;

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
    model = wanted;
    is_bypassed = model.is_tegra && !model.has_no_controls;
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

static uint32_t fourcc(void)
{
    return v4l2_fourcc(model.code[0], model.code[1], model.code[2], model.code[3]);
}

static uint32_t stride(void)
{
    return FAKE_WIDTH * 2 + model.padding;
}

static int take_buffer(const struct v4l2_buffer *buffer)
{
    bool lent = buffer->memory == V4L2_MEMORY_USERPTR;
    uint8_t *data = mapped[buffer->index];

    if (lent && (model.refuses_addresses || buffer->length < stride() * FAKE_HEIGHT))
        return EFAULT;
    if (lent)
        memcpy(&data, &buffer->m.userptr, sizeof data);
    fake_camera_pins += queue.buffers[buffer->index] != data;
    queue.buffers[buffer->index] = data;
    queue.order[queue.queued++] = buffer->index;
    return 0;
}

static void paint(uint8_t *data, uint16_t value)
{
    memset(data, 0xff, stride() * FAKE_HEIGHT);
    for (unsigned y = 0; y < FAKE_HEIGHT; y++)
        memset(data + y * stride(), 0, FAKE_WIDTH * 2);
    memcpy(data + FAKE_HEIGHT * stride() - model.padding - sizeof value, &value, sizeof value);
}

static int give_buffer(int fd, struct v4l2_buffer *buffer)
{
    char event = 0;

    if (!queue.streaming || is_bypassed || queue.queued < MAX(model.ring, 1))
        return EINVAL;
    if (read(fd, &event, 1) != 1)
        return EAGAIN;
    queue.unplugged = event == 'U';
    if (event == 'U' || event == 'X')
        return event == 'U' ? ENODEV : EIO;

    gint64 now_us = g_get_monotonic_time();
    struct timespec raw;
    fake_camera_stamp_ns = now_us * 1000;
    if (model.is_tegra && clock_gettime(CLOCK_MONOTONIC_RAW, &raw) == 0)
        now_us = raw.tv_sec * G_USEC_PER_SEC + raw.tv_nsec / 1000;
    now_us += model.clock_lead_ns / 1000;
    queue.sequence += event == 'G' ? 2 : 0;
    buffer->index = queue.order[0];
    memmove(queue.order, queue.order + 1, --queue.queued * sizeof *queue.order);
    paint(queue.buffers[buffer->index], FAKE_VALUE + queue.sequence);
    buffer->sequence = queue.sequence++;
    buffer->bytesused = stride() * FAKE_HEIGHT - (event == 'S' ? model.padding + 1 : 0);
    buffer->timestamp = (struct timeval){now_us / G_USEC_PER_SEC, now_us % G_USEC_PER_SEC};
    buffer->flags = (model.has_no_clock ? 0 : V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC) |
                    (event == 'E' ? V4L2_BUF_FLAG_ERROR : 0);
    return 0;
}

enum {
    RATE_CONTROL = V4L2_CTRL_CLASS_CAMERA | 0x200b,
    BYPASS_CONTROL = V4L2_CTRL_CLASS_CAMERA | 0x2064
};

static int use_control(unsigned long request, void *argument)
{
    struct v4l2_queryctrl *query = argument;
    struct v4l2_ext_controls *list = argument;

    if (request == VIDIOC_QUERYCTRL) {
        uint32_t after = query->id & ~V4L2_CTRL_FLAG_NEXT_CTRL;
        *query = after < RATE_CONTROL
                     ? (struct v4l2_queryctrl){RATE_CONTROL, .name = "Frame Rate"}
                     : (struct v4l2_queryctrl){BYPASS_CONTROL, .name = "Bypass Mode"};
        return after < BYPASS_CONTROL ? 0 : EINVAL;
    }
    if (request == VIDIOC_S_CTRL && ((struct v4l2_control *)argument)->id == BYPASS_CONTROL) {
        is_bypassed = ((struct v4l2_control *)argument)->value;
        return 0;
    }
    if (request != VIDIOC_G_EXT_CTRLS && request != VIDIOC_TRY_EXT_CTRLS &&
        request != VIDIOC_S_EXT_CTRLS)
        return ENOTTY;
    int64_t value = request == VIDIOC_G_EXT_CTRLS ? rate_control : list->controls->value64;
    list->controls->value64 = value = CLAMP(value, 2000000, 400000000);
    if (request == VIDIOC_S_EXT_CTRLS && queue.streaming && value != rate_control)
        fake_camera_sensor_rate = value;
    if (request == VIDIOC_S_EXT_CTRLS)
        rate_control = value;
    return list->controls->id == RATE_CONTROL ? 0 : EINVAL;
}

static int describe(unsigned long request, void *argument)
{
    struct v4l2_fmtdesc *format = argument;
    struct v4l2_frmsizeenum *size = argument;
    struct v4l2_frmivalenum *interval = argument;

    switch (request) {
    case VIDIOC_QUERYCAP:
        queue.unplugged = false;
        *(struct v4l2_capability *)argument = (struct v4l2_capability){
            "fake", "Fake camera", .capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING};
        if (model.is_tegra)
            g_strlcpy(argument, "tegra-video", sizeof "tegra-video");
        return 0;
    case VIDIOC_ENUM_FMT:
        format->pixelformat = fourcc();
        return format->index ? EINVAL : 0;
    case VIDIOC_ENUM_FRAMESIZES:
        size->type = V4L2_FRMSIZE_TYPE_DISCRETE;
        size->discrete = (struct v4l2_frmsize_discrete){FAKE_WIDTH, FAKE_HEIGHT};
        return size->index ? EINVAL : 0;
    case VIDIOC_ENUM_FRAMEINTERVALS:
        interval->type = V4L2_FRMIVAL_TYPE_DISCRETE;
        interval->discrete = (struct v4l2_fract){1, interval->index ? 500 : 25};
        return interval->index > 1 ? EINVAL : 0;
    case VIDIOC_G_FMT:
    case VIDIOC_S_FMT:
        ((struct v4l2_format *)argument)->fmt.pix = (struct v4l2_pix_format){
            FAKE_WIDTH, FAKE_HEIGHT, fourcc(), V4L2_FIELD_NONE, stride(), stride() * FAKE_HEIGHT};
        return 0;
    default:
        return model.is_tegra && !model.has_no_controls ? use_control(request, argument) : ENOTTY;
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
        buffer->length = stride() * FAKE_HEIGHT;
        return 0;
    case VIDIOC_QBUF:
        return take_buffer(buffer);
    case VIDIOC_DQBUF:
        return give_buffer(fd, buffer);
    case VIDIOC_STREAMON:
    case VIDIOC_STREAMOFF:
        queue.streaming = request == VIDIOC_STREAMON;
        fake_camera_sensor_rate = 0;
        return 0;
    default:
        return describe(request, argument);
    }
}

int v4l2_ioctl(int fd, unsigned long int request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    int failure = answer(fd, request, va_arg(arguments, void *));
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
        model = (fake_camera){"NM12", .refuses_userptr = true};
    fake_camera_in_libv4l2 = true;
    fake_camera_handles++;
    return fd;
}

int v4l2_close(int fd)
{
    fake_camera_handles -= atomic_exchange(&fake_camera_in_libv4l2, false);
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
