/* Setting a camera's mode, and where the driver then puts each pixel. */
#pragma once

#include "camera/camera.h"
#include "camera/formats.h"
#include "camera/rate.h"

#define NZ_CAMERA_MAX_PLANES 3

typedef struct nz_camera_mode {
    const nz_camera_format *format; /**< NULL for one that cannot be captured. */
    uint32_t width, height;
    nz_camera_rate rate;
} nz_camera_mode;

typedef struct nz_camera_plane {
    unsigned block;
    size_t offset; /**< From the block's first pixel. */
    size_t stride, row_bytes, rows;
} nz_camera_plane;

/** What V4L2 calls a plane: memory that the driver fills as one piece. */
typedef struct nz_camera_block {
    size_t offset;      /**< When a frame's blocks share one allocation. */
    size_t bytes;       /**< What the driver demands. */
    size_t pixel_bytes; /**< A frame with fewer is short. */
} nz_camera_block;

typedef struct nz_camera_layout {
    nz_camera_mode mode;
    nz_camera_plane planes[NZ_CAMERA_MAX_PLANES];
    nz_camera_block blocks[NZ_CAMERA_MAX_PLANES];
    unsigned block_count;
    size_t bytes;       /**< Of all the blocks in one allocation. */
    const char *matrix; /**< Of YUV, by GStreamer's name, such as "bt709". */
    bool full_range;
} nz_camera_layout;

/** The mode that the device is in. Fields are 0 where it does not say. */
nz_camera_mode nz_camera_current_mode(const nz_camera *camera);

/**
 * Asks for a mode. Drivers answer with the nearest size and rate they have, so check
 * `layout->mode`. An unknown rate leaves the device's alone. No stream may be open.
 */
bool nz_camera_set_mode(const nz_camera *camera, const nz_camera_mode *mode,
                        nz_camera_layout *layout, GError **error);
