/* An open V4L2 capture device. One thread at a time may use it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/** Each message is one line that names the device and the remedy. */
#define NZ_CAMERA_ERROR (nz_camera_error_quark())
GQuark nz_camera_error_quark(void);

typedef enum nz_camera_error {
    NZ_CAMERA_ERROR_ABSENT, /**< Not there, or unplugged. */
    NZ_CAMERA_ERROR_DENIED,
    NZ_CAMERA_ERROR_BUSY,
    NZ_CAMERA_ERROR_NOT_CAMERA,
    NZ_CAMERA_ERROR_MODE,   /**< It lacks the format, size or rate. */
    NZ_CAMERA_ERROR_DRIVER, /**< Any other call failed, and may succeed if the stream restarts. */
} nz_camera_error;

/** Sets `error`, as an expression that is false. */
#define NZ_CAMERA_FAIL(error, code, ...)                                                           \
    (g_set_error(error, NZ_CAMERA_ERROR, NZ_CAMERA_ERROR_##code, __VA_ARGS__), false)

typedef struct nz_camera {
    char *path;
    char *name;   /**< The maker's. */
    char *driver; /**< Such as "uvcvideo". */
    int fd;
    bool multi_planar;
    bool is_tegra; /**< A Jetson's CSI driver. */
    uint32_t buffer_type;
} nz_camera;

/** Changes nothing on the device, so another program may be capturing from it. */
nz_camera *nz_camera_open(const char *path, GError **error);
/** Accepts NULL. */
void nz_camera_close(nz_camera *camera);

/** The paths of /dev/videoN, in order of N. Not all of them need be cameras. */
GPtrArray *nz_camera_paths(void);

/** Whether an ioctl succeeded. If not, errno says why. */
bool nz_camera_call(const nz_camera *camera, unsigned long request, void *argument);

/** Explains errno after a failure to do `action`, such as "start streaming". Returns false. */
bool nz_camera_explain(const nz_camera *camera, const char *action, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(nz_camera, nz_camera_close)
