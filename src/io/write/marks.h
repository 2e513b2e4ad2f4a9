/* How classes and ids are shown, in previews and by nzoverlay alike. */
#pragma once

#include <glib.h>
#include <nonzero/points.h>

#define NZIO_CLASS_COLOURS 8

/** As 0xRRGGBB. Classes 1 to 8 differ, and further labels take the same colours again. */
static inline uint32_t nzio_class_colour(int32_t class_number)
{
    static const uint32_t colours[NZIO_CLASS_COLOURS] = {0xffffff, 0xff00ff, 0x00ffff, 0xffff00,
                                                         0x00ff00, 0xff8000, 0x4080ff, 0xff0000};
    return colours[(uint32_t)class_number % NZIO_CLASS_COLOURS];
}

/** Fills a rectangle with inclusive edges, which may lie partly outside the picture. */
typedef void nzio_fill(const void *ink, int left, int top, int right, int bottom);

/** Writes a blob's id, if it has one, above its box: in `ink`, on a plate of `ground`. */
static inline void nzio_draw_id(const nz_blob_list *blobs, uint32_t index, nzio_fill *fill,
                                const void *ink, const void *ground)
{
    /* Three dots by five: an octal digit for each line of dots, from the top. */
    static const uint16_t digits[10] = {075557, 026227, 071747, 071717, 055711,
                                        074717, 074757, 071111, 075757, 075717};
    if (!blobs->ids || blobs->ids[index].id == 0)
        return;

    char text[sizeof "4294967295"];
    const int length = g_snprintf(text, sizeof text, "%u", blobs->ids[index].id);
    const int dot = 1 + (int)blobs->height / 360, width = (4 * length + 1) * dot, height = 7 * dot;
    const int left = MAX(MIN(blobs->items[index].left - 1, (int)blobs->width - width), 0);
    const int top = MAX(blobs->items[index].top - 1 - height, 0);

    fill(ground, left, top, left + width - 1, top + height - 1);
    for (int i = 0; i < 15 * length; i++) {
        const int x = left + (1 + i / 15 * 4 + i % 3) * dot, y = top + (1 + i % 15 / 3) * dot;
        if (digits[text[i / 15] - '0'] >> (14 - i % 15) & 1)
            fill(ink, x, y, x + dot - 1, y + dot - 1);
    }
}
