/* What the image decoders share: one page of pixels, and the calls that each of them provides. */
#pragma once

#include "io/file/source.h"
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
    nz_image image;
} nzio_page;

/** `most_pixels` is how many `source`, unless NULL, could hold at its format's best compression. */
bool nzio_page_allocate(nzio_page *page, const nzio_source *source, uint64_t most_pixels,
                        GError **error);
/** Gives a described page a palette of opaque black. */
void nzio_page_add_palette(nzio_page *page);
size_t nzio_page_row_bytes(const nzio_page *page);
void nzio_page_clear(nzio_page *page);

/** These two are for unsigned samples of one or two bytes. */
static inline uint32_t nzio_page_sample(const nzio_page *page, size_t index)
{
    return page->element.size == 1 ? page->pixels[index] : ((const uint16_t *)page->pixels)[index];
}

static inline void nzio_page_set(nzio_page *page, size_t index, uint32_t value)
{
    if (page->element.size == 1)
        page->pixels[index] = (uint8_t)value;
    else
        ((uint16_t *)page->pixels)[index] = (uint16_t)value;
}

/** A source, and how far it has been decoded. */
typedef struct nzio_cursor {
    nzio_source *source;
    uint64_t offset;
    bool is_done;  /**< No page follows. */
    void *decoder; /**< What a format keeps from page to page. */
    nzio_reading reading;
} nzio_cursor;

/** Asks zlib for gzip's framing. */
#define NZIO_GZIP_WINDOW_BITS (15 + 16)
#define NZIO_GZIP_MAGIC "\x1f\x8b\x08"

/** Deflate's best ratio. */
#define NZIO_DEFLATE_RATIO 1032

typedef struct nzio_decoder {
    /** Decodes the page at the cursor, and moves past it. It reads a pipe no further than that. */
    bool (*decode)(nzio_cursor *cursor, nzio_page *page, GError **error);
    /** Frees the cursor's `decoder`. NULL for a format of one page, whose files may be joined. */
    void (*close)(nzio_cursor *cursor);
} nzio_decoder;

/** Whether four bytes are the signature of a TIFF or a BigTIFF. */
static inline bool nzio_starts_tiff(const uint8_t *bytes)
{
    uint8_t order = bytes[0], version = bytes[order == 'I' ? 2 : 3];
    return (order == 'I' || order == 'M') && bytes[1] == order &&
           (version == 42 || version == 43) && bytes[order == 'I' ? 3 : 2] == 0;
}

/* The others are modules. */
extern const nzio_decoder nzio_png_decoder, nzio_pnm_decoder, nzio_ser_decoder;
