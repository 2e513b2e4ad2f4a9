/* The V4L2 pixel formats that can be captured, and their names in GStreamer and the library. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum nz_camera_family {
    NZ_CAMERA_GREY,
    NZ_CAMERA_YUV,
    NZ_CAMERA_RGB,
    NZ_CAMERA_BAYER,
} nz_camera_family;

typedef struct nz_camera_format {
    const char *code; /**< As v4l2-ctl prints it, such as "Y10". */
    const char *name; /**< Such as "GRAY16_LE". Several codes may share one. */
    nz_camera_family family;
    uint8_t pixel_bytes; /**< In the first plane. */
    uint8_t planes;
    uint8_t x_shift, y_shift; /**< The subsampling of the other planes. */
    bool separate;            /**< The driver takes a block of memory for each plane. */
} nz_camera_format;

/** Each format in turn, then NULL. */
const nz_camera_format *nz_camera_format_at(size_t index);

/** NULL if it cannot be captured. Case does not matter. */
const nz_camera_format *nz_camera_format_find(const char *code);

uint32_t nz_camera_format_fourcc(const nz_camera_format *format);

typedef struct nz_camera_code {
    char text[sizeof "ABCD-BE"];
} nz_camera_code;

nz_camera_code nz_camera_code_of(uint32_t fourcc);
