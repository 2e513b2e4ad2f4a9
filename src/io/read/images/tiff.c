/* TIFF through libtiff: strips or tiles, interleaved or planar, a directory for each page. */
#include "io/file/module.h"
#include "io/read/images/tiff_pages.h"

#include <string.h>

/* How a page is cut into chunks, which are its strips or its tiles. */
typedef struct layout {
    bool is_tiled;
    uint32_t chunk_width, chunk_height;
    uint16_t planes;
    uint16_t bits;
    uint64_t row_bytes; /* Of a chunk. */
} layout;

/* The part of the page that one chunk fills. */
typedef struct region {
    uint32_t left, top, width, height;
    uint16_t plane;
} region;

static void read_palette(TIFF *tiff, unsigned bits, nzio_page *page)
{
    const uint16_t *maps[3] = {NULL};
    if (!TIFFGetField(tiff, TIFFTAG_COLORMAP, &maps[0], &maps[1], &maps[2]))
        return;
    nzio_page_add_palette(page);
    for (size_t index = 0; index < (size_t)1 << bits; index++)
        for (size_t colour = 0; colour < 3; colour++)
            page->palette[index][colour] = (uint8_t)(maps[colour][index] >> 8);
}

static bool describe_channels(TIFF *tiff, nzio_page *page, GError **error)
{
    uint16_t model = PHOTOMETRIC_MINISBLACK;
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &model);
    if (model == PHOTOMETRIC_YCBCR &&
        nzio_tiff_short(tiff, TIFFTAG_COMPRESSION) == COMPRESSION_JPEG &&
        nzio_tiff_short(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG &&
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
        model = PHOTOMETRIC_RGB;

    enum {
        COLOUR_FILTER_ARRAY = 32803
    };
    bool is_grey = model == PHOTOMETRIC_MINISBLACK || model == PHOTOMETRIC_MINISWHITE ||
                   model == PHOTOMETRIC_PALETTE || model == PHOTOMETRIC_MASK ||
                   model == COLOUR_FILTER_ARRAY;
    size_t colours = is_grey ? 1 : 3;
    page->channels = nzio_tiff_short(tiff, TIFFTAG_SAMPLESPERPIXEL);
    if ((is_grey || model == PHOTOMETRIC_RGB) &&
        (page->channels == colours || page->channels == colours + 1))
        return true;
    return NZIO_FAIL(error, NZ_ERROR_DATA,
                     "a TIFF of %zu channels with photometric interpretation %u is not read; "
                     "save it as grey, palette or RGB",
                     page->channels, model);
}

static bool describe_samples(TIFF *tiff, nzio_page *page, GError **error)
{
    uint16_t bits = nzio_tiff_short(tiff, TIFFTAG_BITSPERSAMPLE);
    uint16_t format = nzio_tiff_short(tiff, TIFFTAG_SAMPLEFORMAT);
    bool is_unsigned = format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID;
    if (is_unsigned && bits >= 1 && bits <= 16) {
        page->element = (nzio_element){NZIO_UNSIGNED, bits > 8 ? 2 : 1, false};
        page->largest = bits % 8 ? (1U << bits) - 1 : 0;
        uint16_t model = PHOTOMETRIC_MINISBLACK;
        TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &model);
        page->zero_is_white = model == PHOTOMETRIC_MINISWHITE;
        if (model == PHOTOMETRIC_PALETTE)
            read_palette(tiff, bits, page);
        return true;
    }
    const char *kind = "complex";
    if (is_unsigned) {
        kind = "unsigned";
    } else if (format == SAMPLEFORMAT_INT) {
        kind = "signed";
        page->element.kind = NZIO_SIGNED;
    } else if (format == SAMPLEFORMAT_IEEEFP) {
        kind = "float";
        page->element.kind = NZIO_FLOAT;
    }
    page->element.size = bits / 8;
    bool is_whole =
        bits == 16 || bits == 32 || bits == 64 || (bits == 8 && format == SAMPLEFORMAT_INT);
    if (format <= SAMPLEFORMAT_VOID && is_whole && page->channels == 1)
        return true;
    return NZIO_FAIL(error, NZ_ERROR_DATA,
                     "a TIFF with %zu %u-bit %s samples a pixel is not read; save one channel of "
                     "8, 16 or 32 bits, or colour of up to 16",
                     page->channels, bits, kind);
}

static layout describe_layout(TIFF *tiff, const nzio_page *page)
{
    bool is_planar = nzio_tiff_short(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    layout chunks = {.is_tiled = TIFFIsTiled(tiff),
                     .planes = is_planar ? (uint16_t)page->channels : 1,
                     .bits = nzio_tiff_short(tiff, TIFFTAG_BITSPERSAMPLE)};
    uint32_t strip_height = nzio_tiff_long(tiff, TIFFTAG_ROWSPERSTRIP);
    chunks.chunk_width = chunks.is_tiled ? nzio_tiff_long(tiff, TIFFTAG_TILEWIDTH) : page->width;
    chunks.chunk_height = chunks.is_tiled ? nzio_tiff_long(tiff, TIFFTAG_TILELENGTH)
                                          : MIN(strip_height, page->height);
    uint64_t row_samples = (uint64_t)chunks.chunk_width * (page->channels / chunks.planes);
    chunks.row_bytes = (row_samples * chunks.bits + 7) / 8;
    return chunks;
}

/* The most bytes that a file could decode to. */
static uint64_t most_bytes(const nzio_tiff_file *file)
{
    switch (nzio_tiff_short(file->tiff, TIFFTAG_COMPRESSION)) {
    case COMPRESSION_NONE:
        return file->size;
    case COMPRESSION_PACKBITS:
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE:
    case COMPRESSION_LZW:
        /* LZW beats Deflate's ratio, but not by twice. */
        return file->size * 2 * NZIO_DEFLATE_RATIO;
    default:
        return file->size << 16;
    }
}

/* Samples that are not whole bytes are packed from each byte's high bit. */
static uint16_t packed_sample(const uint8_t *row, size_t index, unsigned bits)
{
    size_t end = (index + 1) * bits;
    uint32_t window = 0;
    for (size_t byte = index * bits / 8; byte < (end + 7) / 8; byte++)
        window = window << 8 | row[byte];
    return (uint16_t)(window >> (7 - (end + 7) % 8) & ((1U << bits) - 1));
}

static void place_row(const uint8_t *from, uint8_t *to, size_t samples, size_t size,
                      const layout *chunks)
{
    bool is_packed = chunks->bits != 8 * size;
    if (!is_packed && chunks->planes == 1) {
        memcpy(to, from, samples * size);
        return;
    }
    for (size_t i = 0; i < samples; i++) {
        size_t place = i * chunks->planes;
        if (size == 1)
            to[place] = (uint8_t)packed_sample(from, i, chunks->bits);
        else
            ((uint16_t *)to)[place] =
                is_packed ? packed_sample(from, i, chunks->bits) : ((const uint16_t *)from)[i];
    }
}

static bool read_chunk(nzio_tiff_file *file, const layout *chunks, region part, uint8_t *buffer,
                       nzio_page *page)
{
    TIFF *tiff = file->tiff;
    tmsize_t size =
        (tmsize_t)(chunks->row_bytes * (chunks->is_tiled ? chunks->chunk_height : part.height));
    tmsize_t got =
        chunks->is_tiled
            ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, part.left, part.top, 0, part.plane),
                                  buffer, size)
            : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, part.top, part.plane), buffer,
                                   size);
    if (got != size || file->fault[0])
        return false;

    size_t first_byte = (part.left * page->channels + part.plane) * page->element.size;
    for (size_t y = 0; y < part.height; y++)
        place_row(buffer + y * chunks->row_bytes,
                  page->pixels + (part.top + y) * nzio_page_row_bytes(page) + first_byte,
                  part.width * page->channels / chunks->planes, page->element.size, chunks);
    return true;
}

static bool read_chunks(nzio_tiff_file *file, const layout *chunks, uint8_t *buffer,
                        nzio_page *page)
{
    region part;
    for (part.plane = 0; part.plane < chunks->planes; part.plane++)
        for (part.top = 0; part.top < page->height; part.top += part.height) {
            part.height = MIN(chunks->chunk_height, page->height - part.top);
            for (part.left = 0; part.left < page->width; part.left += part.width) {
                part.width = MIN(chunks->chunk_width, page->width - part.left);
                if (!read_chunk(file, chunks, part, buffer, page))
                    return false;
            }
        }
    return true;
}

static bool read_page(nzio_tiff_file *file, nzio_page *page, GError **error)
{
    page->width = nzio_tiff_long(file->tiff, TIFFTAG_IMAGEWIDTH);
    page->height = nzio_tiff_long(file->tiff, TIFFTAG_IMAGELENGTH);
    if (nzio_tiff_long(file->tiff, TIFFTAG_IMAGEDEPTH) > 1)
        return NZIO_FAIL(error, NZ_ERROR_DATA, "a TIFF volume is not read; save it as pages");
    if (!describe_channels(file->tiff, page, error) || !describe_samples(file->tiff, page, error))
        return false;
    layout chunks = describe_layout(file->tiff, page);
    if (!nzio_page_allocate(page, file->source,
                            most_bytes(file) * 8 / (chunks.bits * page->channels), error))
        return false;

    /* Complaints about other tags do not touch the pixels. */
    file->fault[0] = '\0';
    if (!chunks.row_bytes || !chunks.chunk_height ||
        chunks.chunk_height > most_bytes(file) / chunks.row_bytes)
        return nzio_tiff_fail(file, error);
    g_autofree uint8_t *buffer = nzio_allocate(chunks.chunk_height, chunks.row_bytes, error);
    return buffer && (read_chunks(file, &chunks, buffer, page) || nzio_tiff_fail(file, error));
}

static bool decode_tiff(nzio_cursor *cursor, nzio_page *page, GError **error)
{
    nzio_tiff_pages *pages = cursor->decoder;
    if (!pages) {
        cursor->decoder = pages = g_new(nzio_tiff_pages, 1);
        *pages = (nzio_tiff_pages){{.source = cursor->source, .start = cursor->offset}};
    }
    if (pages->failure) {
        g_propagate_error(error, g_steal_pointer(&pages->failure));
        return false;
    }
    nzio_tiff_listen(&pages->file);
    bool decoded = (pages->file.tiff || nzio_tiff_first_page(pages, &cursor->reading, error)) &&
                   read_page(&pages->file, page, error);
    /* This page is whole even if the file is cut after it, unless it ends in lost zeros. */
    uint64_t end = pages->end;
    if (decoded &&
        !nzio_tiff_next_page(pages, &cursor->reading, &cursor->is_done, &pages->failure) &&
        end > pages->file.size)
        decoded = nzio_tiff_fail(&pages->file, error);
    nzio_tiff_listen(NULL);
    return decoded;
}

static void close_tiff(nzio_cursor *cursor)
{
    nzio_tiff_close(cursor->decoder);
    g_free(cursor->decoder);
}

NZIO_MODULE(nzio_decoder) = {decode_tiff, close_tiff};
