/* What the stand-in driver takes for an EGL image, and for a CUarray. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct stand_in_plane {
    uint8_t *bytes;
    size_t pitch, row_bytes, rows;
    bool is_tiled;
} stand_in_plane;

typedef struct stand_in_image {
    unsigned plane_count;
    stand_in_plane planes[3];
    int registrations; /* The driver counts them. */
} stand_in_image;

/* A tiled plane lies back to front, so that nothing reads it right by accident. */
static inline uint8_t *stand_in_byte(const stand_in_plane *plane, size_t x, size_t y)
{
    size_t offset = y * plane->pitch + x;
    return plane->bytes + (plane->is_tiled ? plane->pitch * plane->rows - 1 - offset : offset);
}
