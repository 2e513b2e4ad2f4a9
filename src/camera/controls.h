/* A camera's controls, such as its exposure. Any handle on the device can set them, at any time. */
#pragma once

#include "camera/camera.h"

#include <linux/videodev2.h>

#ifndef VIDIOC_QUERY_EXT_CTRL /* Headers before Linux 3.17 lack it. */
struct v4l2_query_ext_ctrl {
    __u32 id, type;
    char name[32];
    __s64 minimum, maximum;
    __u64 step;
    __s64 default_value;
    __u32 flags, rest[39];
};
#define VIDIOC_QUERY_EXT_CTRL _IOWR('V', 103, struct v4l2_query_ext_ctrl)
#endif

/** One that holds a number. Strings and arrays are left out. */
typedef struct nz_camera_control {
    uint32_t id;
    char name[32];            /**< As v4l2-ctl gives it, such as "exposure_time_absolute". */
    enum v4l2_ctrl_type type; /**< INTEGER, INTEGER64, BOOLEAN, MENU, INTEGER_MENU and so on. */
    uint32_t flags;           /**< Such as V4L2_CTRL_FLAG_READ_ONLY and V4L2_CTRL_FLAG_INACTIVE. */
    int64_t minimum, maximum, step, default_value, value;
} nz_camera_control;

/** Moves on to the next control, or from a zeroed one to the first. False after the last. */
bool nz_camera_control_next(const nz_camera *camera, nz_camera_control *control);
bool nz_camera_control_find(const nz_camera *camera, const char *name, nz_camera_control *control);

/** What a menu calls `value`, to be freed. NULL if it has no such item. */
char *nz_camera_control_item(const nz_camera *camera, const nz_camera_control *control,
                             int64_t value);

/** The driver may move `value` into its range. If this fails, errno says why. */
bool nz_camera_control_write(const nz_camera *camera, const nz_camera_control *control,
                             int64_t value);

/** Sets all of `text`, such as "auto_exposure=1,gain=20", or else none. NULL has nothing to set. */
bool nz_camera_controls_set(const nz_camera *camera, const char *text, GError **error);
