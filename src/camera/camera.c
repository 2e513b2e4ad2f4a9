#include "camera/camera.h"

#include "camera/formats.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libv4l2.h>
#include <linux/videodev2.h>
#include <string.h>

#define MAX_FORMATS 256

G_DEFINE_QUARK(nz_camera_error_quark, nz_camera_error)

bool nz_camera_call(const nz_camera *camera, unsigned long request, void *argument)
{
    while (v4l2_ioctl(camera->fd, request, argument) != 0)
        if (errno != EINTR)
            return false;
    return true;
}

bool nz_camera_explain(const nz_camera *camera, const char *action, GError **error)
{
    const char *path = camera->path;

    switch (errno) {
    case ENODEV:
    case ENXIO:
        return NZ_CAMERA_FAIL(error, ABSENT, "%s was unplugged, or its driver has stopped", path);
    case EACCES:
    case EPERM:
        return NZ_CAMERA_FAIL(error, DENIED,
                              "no permission to use %s; run 'sudo usermod -aG video $USER' and log "
                              "in again, or give the container the device",
                              path);
    case EBUSY:
        return NZ_CAMERA_FAIL(error, BUSY,
                              "%s is busy; stop the program that is capturing from it, which "
                              "'fuser -v' on the device names",
                              path);
    case ENOSPC:
        return NZ_CAMERA_FAIL(error, DRIVER,
                              "%s cannot %s: its bus is short of bandwidth; choose a smaller size "
                              "or rate, or another USB port",
                              path, action);
    default:
        return NZ_CAMERA_FAIL(error, DRIVER, "%s cannot %s: %s; 'dmesg' may say why", path, action,
                              g_strerror(errno));
    }
}

static bool open_node(nz_camera *camera, GError **error)
{
    camera->fd = open(camera->path, O_RDWR | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    if (camera->fd >= 0)
        return true;
    if (errno == ENOENT)
        return NZ_CAMERA_FAIL(error, ABSENT,
                              "there is no camera at %s; 'nonzero doctor' lists those plugged in",
                              camera->path);
    return nz_camera_explain(camera, "be opened", error);
}

static char *copy_label(const uint8_t *label, size_t capacity)
{
    return g_utf8_make_valid((const char *)label, (gssize)strnlen((const char *)label, capacity));
}

static bool identify(nz_camera *camera, GError **error)
{
    struct v4l2_capability answer = {0};

    if (!nz_camera_call(camera, VIDIOC_QUERYCAP, &answer))
        return errno == ENOTTY || errno == EINVAL
                   ? NZ_CAMERA_FAIL(error, NOT_CAMERA, "%s is not a V4L2 device", camera->path)
                   : nz_camera_explain(camera, "be identified", error);
    camera->name = copy_label(answer.card, sizeof answer.card);
    camera->driver = copy_label(answer.driver, sizeof answer.driver);

    uint32_t can =
        answer.capabilities & V4L2_CAP_DEVICE_CAPS ? answer.device_caps : answer.capabilities;
    bool captures = can & (V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_VIDEO_CAPTURE_MPLANE);
    if (!captures || !(can & V4L2_CAP_STREAMING))
        return NZ_CAMERA_FAIL(error, NOT_CAMERA,
                              "%s (%s) streams no video, as a camera's second node often does not; "
                              "'nonzero doctor' lists those that do",
                              camera->path, camera->name);
    camera->multi_planar = !(can & V4L2_CAP_VIDEO_CAPTURE);
    camera->is_tegra = g_str_has_prefix(camera->driver, "tegra-") && !camera->multi_planar;
    camera->buffer_type =
        camera->multi_planar ? V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE : V4L2_BUF_TYPE_VIDEO_CAPTURE;
    return true;
}

static bool offers_bayer(const nz_camera *camera)
{
    struct v4l2_fmtdesc answer = {.type = camera->buffer_type};

    for (; answer.index < MAX_FORMATS && nz_camera_call(camera, VIDIOC_ENUM_FMT, &answer);
         answer.index++) {
        const nz_camera_format *format =
            nz_camera_format_find(nz_camera_code_of(answer.pixelformat).text);

        if (format && format->family == NZ_CAMERA_BAYER)
            return true;
    }
    return false;
}

nz_camera *nz_camera_open(const char *path, GError **error)
{
    g_autoptr(nz_camera) camera = g_new0(nz_camera, 1);

    camera->path = g_strdup(path);
    if (!open_node(camera, error) || !identify(camera, error))
        return NULL; // NOLINT(clang-analyzer-unix.Malloc): g_autoptr frees it
    /*
     * libv4l2 refuses USERPTR unless conversion is off, and its multi-planar plugin hides formats
     * with several planes. JetPack's Argus plugin takes over a Bayer camera, and hides its raw
     * formats. libv4l2 passes on the calls for a descriptor that it has not taken.
     */
    if (!camera->multi_planar && !camera->is_tegra && !offers_bayer(camera))
        v4l2_fd_open(camera->fd, V4L2_DISABLE_CONVERSION);
    return g_steal_pointer(&camera);
}

void nz_camera_close(nz_camera *camera)
{
    if (!camera)
        return;
    if (camera->fd >= 0)
        v4l2_close(camera->fd);
    g_free(camera->path);
    g_free(camera->name);
    g_free(camera->driver);
    g_free(camera);
}

GPtrArray *nz_camera_paths(void)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree struct dirent **nodes = NULL;

    for (int i = 0, count = scandir("/dev", &nodes, NULL, versionsort); i < count; i++) {
        if (g_regex_match_simple("^video[0-9]", nodes[i]->d_name, 0, 0))
            g_ptr_array_add(paths, g_strconcat("/dev/", nodes[i]->d_name, NULL));
        g_free(nodes[i]);
    }
    return paths;
}
