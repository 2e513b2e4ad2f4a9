/* What the image decoders share: one page of pixels, and the calls that each of them provides. */
#pragma once

#include "io/read/samples/element.h"

/**
 * A decoder describes the page, calls nzio_page_allocate(), and fills `pixels` with unpadded rows
 * of interleaved samples in the machine's byte order. nzio_page_finish() then makes `image`.
 */
typedef struct nzio_page {
    uint32_t width, height;
    /** Grey; grey and alpha; RGB; RGBA. Only uint8 and uint16 may have several. */
    size_t channels;
    nzio_element element;
    bool is_ycbcr; /**< Three channels that are Y, Cb and Cr, in planes and not interleaved. */
    bool zero_is_white;
    uint32_t largest;      /**< That a sample can be; 0 for all that its type holds. */
    uint8_t (*palette)[4]; /**< NULL, or R, G, B and alpha for each value of the sample type. */
    uint8_t *pixels;
    size_t bytes;
    nz_image image;
} nzio_page;

/** `most_pixels` is how many the file could hold at its format's best compression. */
bool nzio_page_allocate(nzio_page *page, uint64_t most_pixels, GError **error);
/** Gives a described page a palette of opaque black. */
void nzio_page_add_palette(nzio_page *page);
size_t nzio_page_row_bytes(const nzio_page *page);
/** Takes `pixels`, of the same width and height, and frees the earlier ones. */
void nzio_page_replace(nzio_page *page, void *pixels, size_t channels, size_t sample_size);
bool nzio_page_finish(nzio_page *page, const nzio_reading *reading, GError **error);
void nzio_page_clear(nzio_page *page);

/** A file, and how far it has been decoded. */
typedef struct nzio_cursor {
    const uint8_t *data;
    size_t size;
    size_t offset; /**< Where the next page starts; `size` after the last. */
    void *decoder; /**< What a format keeps from page to page. */
    nzio_reading reading;
} nzio_cursor;

/** Deflate's best ratio. */
#define NZIO_DEFLATE_RATIO 1032

typedef struct nzio_decoder {
    /** Decodes the page at the cursor, and moves past it. It may make `image` itself. */
    bool (*decode)(nzio_cursor *cursor, nzio_page *page, GError **error);
    /** Frees the cursor's `decoder`. NULL for a format of one page, whose files may be joined. */
    void (*close)(nzio_cursor *cursor);
} nzio_decoder;

/* The others are modules. */
extern const nzio_decoder nzio_png_decoder, nzio_pnm_decoder;
