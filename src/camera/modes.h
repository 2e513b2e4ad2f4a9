/* The formats, sizes and rates that a camera offers. */
#pragma once

#include "camera/mode_setup.h"

/** One mode, or a range of them. Rates are unknown for a range of sizes. */
typedef struct nz_camera_offer {
    const nz_camera_format *format;
    uint32_t min_width, max_width;
    uint32_t min_height, max_height;
    nz_camera_rate slowest, fastest;
} nz_camera_offer;

typedef struct nz_camera_modes {
    GArray *offers;  /**< Of nz_camera_offer, by preferred format, then in the driver's order. */
    GString *others; /**< The codes of formats that cannot be captured, with commas. */
    bool has_mjpeg;
} nz_camera_modes;

nz_camera_modes *nz_camera_modes_list(const nz_camera *camera);
void nz_camera_modes_free(nz_camera_modes *modes);

/**
 * Such as "YUY2 (YUYV): 640x480 at 30, 15 or 1280x720 at 10". Formats with the same sizes share an
 * entry, and `separator` goes between entries.
 */
char *nz_camera_modes_describe(const nz_camera_modes *modes, const char *separator);

/** Fails, and says what to do instead, if no format can be captured. */
bool nz_camera_modes_check(const nz_camera *camera, const nz_camera_modes *modes, GError **error);

/** Sets the error for a mode that the camera lacks, which lists those it has. Returns false. */
bool nz_camera_modes_refuse(const nz_camera *camera, const nz_camera_modes *modes,
                            const char *wanted, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(nz_camera_modes, nz_camera_modes_free)
