#include "io/read/samples/page.h"

#include "io/file/source.h"
#include "io/read/samples/appearance.h"

#include <inttypes.h>
#include <string.h>

static size_t pixel_count(const nzio_page *page)
{
    return (size_t)page->width * page->height;
}

size_t nzio_page_row_bytes(const nzio_page *page)
{
    return page->width * page->channels * page->element.size;
}

bool nzio_page_allocate(nzio_page *page, uint64_t most_pixels, GError **error)
{
    uint64_t pixels = (uint64_t)page->width * page->height;
    if (pixels == 0 || pixels > NZIO_MAX_SAMPLES)
        return NZIO_FAIL(error, NZ_ERROR_LIMIT,
                         "the image is %ux%u, but must have 1 to %" PRIu64 " pixels", page->width,
                         page->height, NZIO_MAX_SAMPLES);
    if (pixels > most_pixels)
        return NZIO_FAIL(error, NZ_ERROR_INCOMPLETE,
                         "the file is too short for a %ux%u image; it is truncated or damaged",
                         page->width, page->height);
    page->pixels = nzio_allocate(pixels, page->channels * page->element.size, error);
    page->bytes = page->height * nzio_page_row_bytes(page);
    return page->pixels != NULL;
}

void nzio_page_add_palette(nzio_page *page)
{
    size_t entries = (size_t)1 << 8 * page->element.size;
    page->palette = g_malloc0_n(entries, sizeof *page->palette);
    for (size_t i = 0; i < entries; i++)
        page->palette[i][3] = UINT8_MAX;
}

void nzio_page_replace(nzio_page *page, void *pixels, size_t channels, size_t sample_size)
{
    g_free(page->pixels);
    page->pixels = pixels;
    page->channels = channels;
    page->element.size = sample_size;
    page->bytes = page->height * nzio_page_row_bytes(page);
}

/* No format is grey with alpha, or 16-bit RGB without: repeat the grey, or add opaque alpha. */
static bool widen_to_rgba(nzio_page *page, GError **error)
{
    size_t size = page->element.size;
    uint8_t *rgba = nzio_allocate(pixel_count(page), 4 * size, error);
    if (!rgba)
        return false;
    for (size_t i = 0; i < pixel_count(page); i++) {
        const uint8_t *from = page->pixels + i * page->channels * size;
        uint8_t *to = rgba + i * 4 * size;
        if (page->channels == 3) {
            memcpy(to, from, 3 * sizeof(uint16_t));
            memset(to + 3 * sizeof(uint16_t), 0xff, sizeof(uint16_t));
        } else {
            for (size_t channel = 0; channel < 4; channel++)
                memcpy(to + channel * size, channel < 3 ? from : from + size, size);
        }
    }
    nzio_page_replace(page, rgba, 4, size);
    return true;
}

static bool convert_samples(nzio_page *page, const nzio_reading *reading, GError **error)
{
    nzio_reading of_page = *reading;
    of_page.width = page->width;
    void *samples =
        nzio_to_samples(page->pixels, pixel_count(page), &page->element, &of_page, error);
    if (samples)
        nzio_page_replace(page, samples, 1, page->element.size);
    return samples != NULL;
}

static const char *format_name(const nzio_page *page)
{
    nz_sample_type type = nzio_element_type(page->element);
    if (page->channels == 3)
        return page->is_ycbcr ? "Y444" : "RGB";
    if (type == NZ_SAMPLE_UINT8)
        return page->channels == 1 ? "GRAY8" : "RGBA";
    if (type == NZ_SAMPLE_UINT16)
        return page->channels == 1 ? NZIO_NATIVE("GRAY16") : NZIO_NATIVE("RGBA64");
    return nzio_sample_format(type);
}

bool nzio_page_finish(nzio_page *page, const nzio_reading *reading, GError **error)
{
    if (!nzio_settle_appearance(page, reading, error) ||
        (!nzio_element_is_sample(page->element) && !convert_samples(page, reading, error)))
        return false;
    bool lacks_format = page->channels == 2 || (page->channels == 3 && page->element.size == 2);
    if (lacks_format && !widen_to_rgba(page, error))
        return false;

    size_t planes = page->is_ycbcr ? 3 : 1;
    page->image.shape = (nz_shape){format_name(page), page->width, page->height,
                                   page->is_ycbcr ? NZ_SHAPE_FULL_RANGE : 0};
    for (size_t plane = 0; plane < planes; plane++) {
        page->image.planes[plane] = page->pixels + plane * pixel_count(page);
        page->image.strides[plane] = (ptrdiff_t)(nzio_page_row_bytes(page) / planes);
    }
    return true;
}

void nzio_page_clear(nzio_page *page)
{
    g_free(page->pixels);
    g_free(page->palette);
    *page = (nzio_page){0};
}
