/* A camera's modes as caps, and the choice among them. */
#pragma once

#include "camera/modes.h"

#include <gst/gst.h>

/** Every format that can be captured. */
GstCaps *gst_nz_camera_template_caps(void);

/**
 * Puts the camera in a mode that `accepted` allows, and returns its caps. It keeps its format if it
 * can, takes the size nearest its present one, and the fastest rate. `only` may be NULL, for any
 * format.
 */
GstCaps *gst_nz_camera_choose_mode(const nz_camera *camera, const nz_camera_format *only,
                                   GstCaps *accepted, nz_camera_layout *layout, GError **error);
