#include "io/read/samples/appearance.h"

#include "io/file/source.h"

#include <string.h>

enum {
    ALPHA = 3,
    RGBA = 4,
};

static size_t count_pixels(const nzio_page *page)
{
    return (size_t)page->width * page->height;
}

static uint32_t sample_at(const nzio_page *page, size_t index)
{
    return page->element.size == 1 ? page->pixels[index] : ((const uint16_t *)page->pixels)[index];
}

static void set_sample(nzio_page *page, size_t index, uint32_t value)
{
    if (page->element.size == 1)
        page->pixels[index] = (uint8_t)value;
    else
        ((uint16_t *)page->pixels)[index] = (uint16_t)value;
}

static bool apply_palette(nzio_page *page, GError **error)
{
    uint8_t *colours = nzio_allocate(count_pixels(page), RGBA, error);
    if (!colours)
        return false;
    for (size_t i = 0, count = count_pixels(page); i < count; i++)
        memcpy(colours + RGBA * i, page->palette[sample_at(page, i * page->channels)], RGBA);
    nzio_page_replace(page, colours, RGBA, 1);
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
        uint32_t value = (sample_at(page, i) * white + largest / 2) / largest;
        set_sample(page, i, page->zero_is_white && i % page->channels == 0 ? white - value : value);
    }
    page->largest = white;
}

/* Whether any wholly transparent pixel has a colour. With `clears`, it becomes black. */
static bool find_hidden_colours(nzio_page *page, bool clears)
{
    bool found = false;
    size_t alpha = page->channels - 1;
    for (size_t i = 0; page->channels % 2 == 0 && i < count_pixels(page); i++) {
        size_t first = i * page->channels;
        for (size_t colour = 0; colour < alpha && sample_at(page, first + alpha) == 0; colour++) {
            found |= sample_at(page, first + colour) != 0;
            if (clears)
                set_sample(page, first + colour, 0);
        }
    }
    return found;
}

typedef struct palette_use {
    uint32_t largest_index;
    bool is_plain;      /* Each index in use shows as the grey of that value. */
    bool zero_is_blank; /* Index 0, and no other, shows as black or not at all. */
} palette_use;

static palette_use survey_palette(const nzio_page *page)
{
    size_t entries = (size_t)1 << 8 * page->element.size;
    bool *used = g_new0(bool, entries);
    for (size_t i = 0, count = count_pixels(page); i < count; i++)
        used[sample_at(page, i * page->channels)] = true;

    palette_use use = {.is_plain = true, .zero_is_blank = true};
    for (uint32_t index = 0; index < entries; index++) {
        const uint8_t *colour = page->palette[index];
        if (!used[index])
            continue;
        bool shows = (colour[0] | colour[1] | colour[2]) && colour[ALPHA];
        use.largest_index = index;
        use.is_plain &= colour[0] == index && colour[1] == index && colour[2] == index;
        use.zero_is_blank &= shows == (index != 0);
    }
    g_free(used);
    return use;
}

static void note_mask(nzio_page *page, const nzio_reading *reading)
{
    if (page->palette ? !survey_palette(page).zero_is_blank
                      : page->zero_is_white || find_hidden_colours(page, false))
        nzio_note(reading,
                  "masks by its stored values, which are not what a viewer shows, because of its "
                  "%s; save it as plain grey, or give the command --colours",
                  page->palette         ? "palette"
                  : page->zero_is_white ? "white zero"
                                        : "transparency (alpha)");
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

bool nzio_settle_appearance(nzio_page *page, const nzio_reading *reading, GError **error)
{
    if (page->element.kind != NZIO_UNSIGNED || page->element.size > 2)
        return true;
    if (reading->colours && !page->palette)
        apply_levels(page);
    if (reading->colours && page->palette && !apply_palette(page, error))
        return false;

    if (reading->is_mask && reading->colours)
        find_hidden_colours(page, true);
    else if (reading->is_mask)
        note_mask(page, reading);
    else if (page->palette && !reading->colours)
        note_palette(page, reading);
    else if (!page->palette && page->largest)
        nzio_note_depth(reading, page->largest);
    return true;
}
