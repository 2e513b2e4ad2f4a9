#include "io/read/samples/page.h"

#include <inttypes.h>

size_t nzio_page_row_bytes(const nzio_page *page)
{
    return page->width * page->channels * page->element.size;
}

bool nzio_page_allocate(nzio_page *page, const nzio_source *source, uint64_t most_pixels,
                        GError **error)
{
    uint64_t pixels = (uint64_t)page->width * page->height;
    if (pixels == 0 || pixels > NZIO_MAX_SAMPLES)
        return NZIO_FAIL(error, NZ_ERROR_LIMIT,
                         "the image is %ux%u, but must have 1 to %" PRIu64 " pixels", page->width,
                         page->height, NZIO_MAX_SAMPLES);
    if (source && !source->has_end &&
        pixels * page->channels * page->element.size > NZIO_MAX_STREAM_BYTES)
        return NZIO_FAIL(
            error, NZ_ERROR_LIMIT,
            "the image is %ux%u, but the limit for a piped one is 1 GiB; save it to a file",
            page->width, page->height);
    if (source && source->has_end && pixels > most_pixels)
        return NZIO_FAIL(error, NZ_ERROR_INCOMPLETE,
                         "the file is too short for a %ux%u image; it is truncated or damaged",
                         page->width, page->height);
    page->pixels = nzio_allocate(pixels, page->channels * page->element.size, error);
    return page->pixels != NULL;
}

void nzio_page_add_palette(nzio_page *page)
{
    size_t entries = (size_t)1 << 8 * page->element.size;
    page->palette = g_malloc0_n(entries, sizeof *page->palette);
    for (size_t i = 0; i < entries; i++)
        page->palette[i][3] = UINT8_MAX;
}

void nzio_page_clear(nzio_page *page)
{
    g_free(page->pixels);
    g_free(page->palette);
    *page = (nzio_page){0};
}
