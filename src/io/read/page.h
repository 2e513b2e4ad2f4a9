/* What the image decoders share: one page of pixels, and the calls that each of them provides. */
#pragma once

#include "io/read/element.h"

/**
 * A decoder describes the page, calls nzio_page_allocate(), and fills `pixels` with unpadded rows
 * of interleaved samples in the machine's byte order. nzio_page_finish() then makes `image`.
 */
typedef struct nzio_page {
    uint32_t width, height;
    size_t
        channels; /**< Grey; grey and alpha; RGB; RGBA. Only uint8 and uint16 may have several. */
    nzio_element element;
    bool is_ycbcr; /**< Three channels that are Y, Cb and Cr, in planes and not interleaved. */
    uint8_t *pixels;
    size_t bytes;
    nz_image image;
} nzio_page;

/** `most_pixels` is how many the file could hold at its format's best compression. */
bool nzio_page_allocate(nzio_page *page, uint64_t most_pixels, GError **error);
size_t nzio_page_row_bytes(const nzio_page *page);
bool nzio_page_finish(nzio_page *page, GError **error);
void nzio_page_clear(nzio_page *page);

/** A file, and how far it has been decoded. */
typedef struct nzio_cursor {
    const uint8_t *data;
    size_t size;
    size_t offset; /**< Where the next page starts; `size` after the last. */
    void *decoder; /**< What a format keeps from page to page. */
} nzio_cursor;

/** Deflate's best ratio. */
#define NZIO_DEFLATE_RATIO 1032

/* Each decodes the page at the cursor, and moves past it. */
bool nzio_png_decode(nzio_cursor *cursor, nzio_page *page, GError **error);
bool nzio_jpeg_decode(nzio_cursor *cursor, nzio_page *page, GError **error);
bool nzio_pnm_decode(nzio_cursor *cursor, nzio_page *page, GError **error);
bool nzio_tiff_decode(nzio_cursor *cursor, nzio_page *page, GError **error);
void nzio_tiff_close(nzio_cursor *cursor);
