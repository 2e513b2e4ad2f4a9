/* SER, as astronomers' capture programs write it: a header, bare frames, and then their times. */
#include "io/read/samples/page.h"

enum {
    FIELDS_AT = 18,
    HEADER_BYTES = 178,
    /* Lower colour codes are grey and the mosaics. */
    RGB = 100,
    BGR = 101,
};

typedef struct ser_decoder {
    struct {
        uint32_t colour, order, width, height, depth, count;
    } stored; /* Little-endian. */
    uint32_t frames_read;
} ser_decoder;

static void arrange_samples(nzio_page *page, bool is_big_endian, bool is_bgr)
{
    size_t count = page->channels * page->width * page->height;
    bool swaps = page->element.size == 2 && is_big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN);
    for (size_t i = 0; swaps && i < count; i++)
        nzio_page_set(page, i, __builtin_bswap16((uint16_t)nzio_page_sample(page, i)));
    for (size_t i = 0; is_bgr && i < count; i += 3) {
        uint32_t blue = nzio_page_sample(page, i);
        nzio_page_set(page, i, nzio_page_sample(page, i + 2));
        nzio_page_set(page, i + 2, blue);
    }
}

static bool decode_ser(nzio_cursor *cursor, nzio_page *page, GError **error)
{
    nzio_source *source = cursor->source;
    ser_decoder *self = cursor->decoder;
    if (!self) {
        cursor->decoder = self = g_new0(ser_decoder, 1);
        size_t size = sizeof self->stored;
        if (nzio_source_read(source, cursor->offset + FIELDS_AT, &self->stored, size, size) < size)
            return NZIO_FAIL(error, NZ_ERROR_INCOMPLETE, "the SER header is truncated");
        cursor->offset += HEADER_BYTES;
    }
    uint32_t colour = GUINT32_FROM_LE(self->stored.colour);
    uint32_t depth = GUINT32_FROM_LE(self->stored.depth);
    if (colour > BGR || depth < 1 || depth > 16)
        return NZIO_FAIL(error, NZ_ERROR_DATA,
                         "damaged or unsupported SER: its colour code is %u, and it has %u bits",
                         colour, depth);
    *page = (nzio_page){GUINT32_FROM_LE(self->stored.width), GUINT32_FROM_LE(self->stored.height),
                        colour >= RGB ? 3 : 1, .element.size = depth > 8 ? 2 : 1};
    if (!nzio_page_allocate(page, source, source->size, error))
        return false;
    size_t size = page->height * nzio_page_row_bytes(page);
    if (nzio_source_read(source, cursor->offset, page->pixels, size, size) < size)
        return NZIO_FAIL(error, NZ_ERROR_INCOMPLETE, "the SER file is truncated");
    cursor->offset += size;
    /* The specification has the field the other way round, but the programs all use it so. */
    arrange_samples(page, self->stored.order != 0, colour == BGR);
    /* A recorder that was stopped leaves the count at 0, so such a file is read to its cut. */
    cursor->is_done = ++self->frames_read == GUINT32_FROM_LE(self->stored.count);
    return true;
}

static void close_ser(nzio_cursor *cursor)
{
    g_free(cursor->decoder);
}

const nzio_decoder nzio_ser_decoder = {decode_ser, close_ser};
