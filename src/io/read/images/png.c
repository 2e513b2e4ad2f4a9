/* PNG through libpng, with no gamma, palette or transparency applied. */
#include "io/read/samples/page.h"

#include <png.h>
#include <string.h>

static void on_error(png_structp png, png_const_charp message)
{
    nzio_set_error(png_get_error_ptr(png), NZ_ERROR_DATA, "damaged PNG: %s", message);
    png_longjmp(png, 1);
}

/* Warnings are about chunks that hold no pixels. */
static void on_png_warning(png_structp png G_GNUC_UNUSED, png_const_charp message G_GNUC_UNUSED)
{
}

static void on_png_read(png_structp png, png_bytep bytes, size_t size)
{
    nzio_cursor *cursor = png_get_io_ptr(png);
    if (nzio_source_read(cursor->source, cursor->offset, bytes, size, size) < size) {
        nzio_set_error(png_get_error_ptr(png), NZ_ERROR_INCOMPLETE, "the PNG is truncated");
        png_longjmp(png, 1);
    }
    cursor->offset += size;
    if (png_get_io_state(png) & PNG_IO_CHUNK_HDR && memcmp(bytes + 4, "acTL", 4) == 0) {
        nzio_set_error(png_get_error_ptr(png), NZ_ERROR_DATA,
                       "an animated PNG is not read; save its frames as separate images");
        png_longjmp(png, 1);
    }
}

static void read_palette(png_structp png, png_infop info, nzio_page *page)
{
    png_colorp colours = NULL;
    png_bytep alphas = NULL;
    int count = 0, alpha_count = 0;
    png_get_PLTE(png, info, &colours, &count);
    png_get_tRNS(png, info, &alphas, &alpha_count, NULL);
    nzio_page_add_palette(page);
    for (int i = 0; i < count; i++) {
        uint8_t alpha = i < alpha_count ? alphas[i] : UINT8_MAX;
        memcpy(page->palette[i],
               (uint8_t[]){colours[i].red, colours[i].green, colours[i].blue, alpha}, 4);
    }
}

static bool decode_png(png_structp png, png_infop info, nzio_cursor *cursor, nzio_page *page,
                       GError **error)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_read_fn(png, cursor, on_png_read);
    png_read_info(png, info);

    unsigned bits = png_get_bit_depth(png, info);
    page->width = png_get_image_width(png, info);
    page->height = png_get_image_height(png, info);
    page->channels = png_get_channels(png, info);
    page->element.size = bits == 16 ? 2 : 1;
    page->largest = bits < 8 ? (1U << bits) - 1 : 0;
    if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE)
        read_palette(png, info, page);
    uint64_t most_bits = (cursor->source->size - cursor->offset) * 8 * NZIO_DEFLATE_RATIO;
    if (!nzio_page_allocate(page, cursor->source, most_bits / (bits * page->channels), error))
        return false;

    png_set_packing(png);
    if (G_BYTE_ORDER == G_LITTLE_ENDIAN)
        png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < page->height; y++)
            png_read_row(png, page->pixels + y * nzio_page_row_bytes(page), NULL);
    png_read_end(png, NULL);
    return true;
}

static bool decode_one_png(nzio_cursor *cursor, nzio_page *page, GError **error)
{
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_png_warning);
    png_infop info = png_create_info_struct(png);
    bool decoded = info ? decode_png(png, info, cursor, page, error)
                        : NZIO_FAIL(error, NZ_ERROR_MEMORY, "libpng could not start");
    png_destroy_read_struct(&png, &info, NULL);
    return decoded;
}

const nzio_decoder nzio_png_decoder = {decode_one_png};
