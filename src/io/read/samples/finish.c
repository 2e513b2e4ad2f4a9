#include "io/read/samples/finish.h"

#include <string.h>

enum {
    ALPHA = 3,
    RGBA = 4,
};

static size_t count_pixels(const nzio_page *page)
{
    return (size_t)page->width * page->height;
}

static void replace_pixels(nzio_page *page, void *pixels, size_t channels, size_t sample_size)
{
    g_free(page->pixels);
    page->pixels = pixels;
    page->channels = channels;
    page->element.size = sample_size;
}

static bool apply_palette(nzio_page *page, GError **error)
{
    uint8_t *colours = nzio_allocate(count_pixels(page), RGBA, error);
    if (!colours)
        return false;
    for (size_t i = 0, count = count_pixels(page); i < count; i++)
        memcpy(colours + RGBA * i, page->palette[nzio_page_sample(page, i * page->channels)], RGBA);
    replace_pixels(page, colours, RGBA, 1);
    return true;
}

/* Values of fewer than 8 bits are stretched to 255. Deeper ones keep their scale. */
static void apply_levels(nzio_page *page)
{
    uint32_t largest = page->largest ? page->largest : (1U << 8 * page->element.size) - 1;
    uint32_t white = MAX(largest, UINT8_MAX);
    if (largest == white && !page->zero_is_white)
        return;
    for (size_t i = 0; i < count_pixels(page) * page->channels; i++) {
        uint32_t value = (nzio_page_sample(page, i) * white + largest / 2) / largest;
        nzio_page_set(page, i,
                      page->zero_is_white && i % page->channels == 0 ? white - value : value);
    }
    page->largest = white;
}

static void blacken_transparent_pixels(nzio_page *page)
{
    size_t alpha = page->channels - 1, size = page->element.size;
    for (size_t i = 0; page->channels % 2 == 0 && i < count_pixels(page); i++)
        if (nzio_page_sample(page, i * page->channels + alpha) == 0)
            memset(page->pixels + i * page->channels * size, 0, alpha * size);
}

typedef struct palette_use {
    uint32_t largest_index;
    bool is_plain;  /* Each index in use shows as the grey of that value. */
    bool has_blank; /* One of them shows as black, or not at all. */
} palette_use;

static palette_use survey_palette(const nzio_page *page)
{
    size_t entries = (size_t)1 << 8 * page->element.size;
    bool *used = g_new0(bool, entries);
    for (size_t i = 0, count = count_pixels(page); i < count; i++)
        used[nzio_page_sample(page, i * page->channels)] = true;

    palette_use use = {.is_plain = true};
    for (uint32_t index = 0; index < entries; index++) {
        const uint8_t *colour = page->palette[index];
        if (!used[index])
            continue;
        use.largest_index = index;
        use.is_plain &= colour[0] == index && colour[1] == index && colour[2] == index;
        use.has_blank |= !(colour[0] | colour[1] | colour[2]) || !colour[ALPHA];
    }
    g_free(used);
    return use;
}

static void note_palette(const nzio_page *page, const nzio_reading *reading)
{
    palette_use use = survey_palette(page);
    if (!use.is_plain)
        nzio_note(reading,
                  "has a palette, and its values are the stored indices, here 0 to %u%s; the "
                  "command's --colours reads the colours",
                  use.largest_index,
                  reading->minimum > use.largest_index ? ", so none can reach --min" : "");
}

static bool settle_appearance(nzio_page *page, const nzio_reading *reading, GError **error)
{
    if (page->element.kind != NZIO_UNSIGNED || page->element.size > 2)
        return true;
    /* A mask hides what looks black. A palette with no black colours labels, of which 0 hides. */
    bool as_shown = reading->colours ||
                    (reading->is_mask && (!page->palette || survey_palette(page).has_blank));
    if (as_shown && !page->palette)
        apply_levels(page);
    if (as_shown && page->palette && !apply_palette(page, error))
        return false;

    if (reading->is_mask)
        blacken_transparent_pixels(page);
    else if (page->palette && !reading->colours)
        note_palette(page, reading);
    else if (!page->palette && page->largest)
        nzio_note_depth(reading, page->largest);
    return true;
}

/* No format is grey with alpha, or 16-bit RGB without: repeat the grey, or add opaque alpha. */
static bool widen_to_rgba(nzio_page *page, GError **error)
{
    nzio_page rgba = {page->width, page->height, RGBA, page->element};
    if (!nzio_page_allocate(&rgba, NULL, 0, error))
        return false;
    bool is_grey = page->channels == 2;
    for (size_t i = 0, count = count_pixels(page); i < count; i++) {
        for (size_t colour = 0; colour < ALPHA; colour++)
            nzio_page_set(&rgba, RGBA * i + colour,
                          nzio_page_sample(page, i * page->channels + (is_grey ? 0 : colour)));
        nzio_page_set(&rgba, RGBA * i + ALPHA,
                      is_grey ? nzio_page_sample(page, 2 * i + 1) : UINT16_MAX);
    }
    replace_pixels(page, rgba.pixels, RGBA, page->element.size);
    return true;
}

static bool convert_samples(nzio_page *page, const nzio_reading *reading, GError **error)
{
    nzio_reading of_page = *reading;
    of_page.width = page->width;
    void *samples =
        nzio_to_samples(page->pixels, count_pixels(page), &page->element, &of_page, error);
    if (samples)
        replace_pixels(page, samples, 1, page->element.size);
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
    return nz_sample_name(type);
}

bool nzio_page_finish(nzio_page *page, const nzio_reading *reading, GError **error)
{
    if (!settle_appearance(page, reading, error) ||
        (!nzio_element_is_sample(page->element) && !convert_samples(page, reading, error)))
        return false;
    bool lacks_format = page->channels == 2 || (page->channels == 3 && page->element.size == 2);
    if (lacks_format && !widen_to_rgba(page, error))
        return false;

    size_t planes = page->is_ycbcr ? 3 : 1;
    page->image.shape = (nz_shape){format_name(page), page->width, page->height,
                                   page->is_ycbcr ? NZ_SHAPE_FULL_RANGE : 0};
    for (size_t plane = 0; plane < planes; plane++) {
        page->image.planes[plane] = page->pixels + plane * count_pixels(page);
        page->image.strides[plane] = (ptrdiff_t)(nzio_page_row_bytes(page) / planes);
    }
    return true;
}
