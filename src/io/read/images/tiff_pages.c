#include "io/read/images/tiff_pages.h"

#include <inttypes.h>
#include <string.h>

enum {
    METAMORPH_PLANES_TAG = 33629,
    /* What a directory and its metadata may take before the space looks like pixels. */
    DIRECTORY_ALLOWANCE = 1 << 12,
    FILE_ALLOWANCE = 1 << 16,
};

static bool is_page(TIFF *tiff)
{
    return !(nzio_tiff_long(tiff, TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK));
}

static const char *description(TIFF *tiff)
{
    const char *text = NULL;
    return TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text) && text ? text : "";
}

static uint64_t count_bytes(TIFF *tiff)
{
    const uint64_t *sizes = NULL;
    uint32_t chunks = TIFFIsTiled(tiff) ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    uint64_t bytes = 0;
    TIFFGetField(tiff, TIFFTAG_STRIPBYTECOUNTS, &sizes);
    for (uint32_t i = 0; sizes && i < chunks; i++)
        bytes += sizes[i];
    return bytes;
}

/* tifffile describes the array that it saved: {"shape": [4, 480, 640]}. */
static uint64_t count_tifffile_samples(TIFF *tiff)
{
    static const char key[] = "{\"shape\": [";
    const char *text = description(tiff);
    if (!g_str_has_prefix(text, key))
        return 0;
    uint64_t samples = 1;
    for (char *at = (char *)text + strlen(key); g_ascii_isdigit(*at); at += strspn(at, ", "))
        samples *= g_ascii_strtoull(at, &at, 10);
    return samples;
}

/* These programs may write a directory for the first plane only, and count the rest elsewhere. */
static void read_promise(nzio_tiff_pages *pages, const nzio_reading *reading)
{
    static const char key[] = "\nimages=";
    TIFF *tiff = pages->file.tiff;
    const char *imagej_count = strstr(description(tiff), key);
    uint64_t channels = nzio_tiff_short(tiff, TIFFTAG_SAMPLESPERPIXEL);
    uint64_t page_samples = channels * nzio_tiff_long(tiff, TIFFTAG_IMAGEWIDTH) *
                            nzio_tiff_long(tiff, TIFFTAG_IMAGELENGTH);
    uint64_t array_samples = count_tifffile_samples(tiff);
    const TIFFField *metamorph = TIFFFindField(tiff, METAMORPH_PLANES_TAG, TIFF_ANY);
    uint32_t planes = 0;
    const void *details = NULL;

    pages->is_imagej = imagej_count && g_str_has_prefix(description(tiff), "ImageJ=");
    if (pages->is_imagej)
        pages->promised = g_ascii_strtoull(imagej_count + strlen(key), NULL, 10);
    else if (metamorph && TIFFFieldReadCount(metamorph) == TIFF_VARIABLE2 &&
             TIFFGetField(tiff, METAMORPH_PLANES_TAG, &planes, &details))
        pages->promised = planes;
    else
        pages->promised = array_samples / MAX(page_samples, 1);

    if (array_samples && channels > 1 &&
        nzio_tiff_short(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE)
        nzio_note(reading,
                  "is read as colour, but its %" PRIu64 " planes may be frames, which tifffile "
                  "saves so; if they are, save the stack with photometric='minisblack'",
                  channels);
}

/* A raw photograph has a thumbnail in its main directory, and the picture in one below. */
static bool descend_to_page(nzio_tiff_pages *pages)
{
    TIFF *tiff = pages->file.tiff;
    uint16_t count = 0;
    const uint64_t *listed = NULL;
    if (!TIFFGetField(tiff, TIFFTAG_SUBIFD, &count, &listed))
        return false;
    g_autoptr(GArray) offsets = g_array_new(FALSE, FALSE, sizeof *listed);
    g_array_append_vals(offsets, listed, count);
    pages->parent = TIFFCurrentDirOffset(tiff);
    for (guint i = 0; i < count; i++)
        if (TIFFSetSubDirectory(tiff, g_array_index(offsets, uint64_t, i)) && is_page(tiff))
            return true;
    return false;
}

/* Whether the current directory is a page, or has one below it that now is current. */
static bool enter_page(nzio_tiff_pages *pages, const nzio_reading *reading)
{
    TIFF *tiff = pages->file.tiff;
    uint16_t below = 0;
    const uint64_t *offsets = NULL;
    if (!is_page(tiff)) {
        nzio_note(reading, "also holds a thumbnail or a transparency mask, which is left out");
        pages->listed_bytes += count_bytes(tiff);
        if (!descend_to_page(pages))
            return false;
    } else if (TIFFGetField(tiff, TIFFTAG_SUBIFD, &below, &offsets) && below > 0) {
        nzio_note(reading, "has further images below a page (SubIFDs), which are left out");
    }
    if (nzio_tiff_short(tiff, TIFFTAG_ORIENTATION) > ORIENTATION_TOPLEFT)
        nzio_note_rotation(reading);
    pages->page_bytes = count_bytes(tiff);
    pages->listed_bytes += pages->page_bytes;
    pages->found++;
    return true;
}

static bool check_nothing_is_left(const nzio_tiff_pages *pages, const nzio_reading *reading,
                                  GError **error)
{
    uint64_t unlisted = pages->file.size - MIN(pages->listed_bytes, pages->file.size);
    uint64_t allowance = FILE_ALLOWANCE + pages->found * DIRECTORY_ALLOWANCE;
    if (pages->found < pages->promised && pages->is_imagej)
        return NZIO_FAIL(error, NZ_ERROR_DATA,
                         "ImageJ counts %" PRIu64 " images, but the TIFF lists %" PRIu64
                         "; save the stack as BigTIFF or as an image sequence",
                         pages->promised, pages->found);
    if (pages->found < pages->promised)
        nzio_note(reading,
                  "holds %" PRIu64 " planes, but its directories list only %" PRIu64 ", and the "
                  "rest are left out; save the stack as a TIFF with a page for each",
                  pages->promised, pages->found);
    else if (pages->found > 0 && unlisted >= MAX(pages->page_bytes, allowance))
        nzio_note(reading,
                  "has %" PRIu64 " bytes that belong to no page; if they are further planes, save "
                  "the stack as a TIFF with a page for each",
                  unlisted);
    return true;
}

bool nzio_tiff_next_page(nzio_tiff_pages *pages, const nzio_reading *reading, bool *ended,
                         GError **error)
{
    nzio_tiff_file *file = &pages->file;
    do {
        if (pages->parent && !TIFFSetSubDirectory(file->tiff, pages->parent))
            return nzio_tiff_fail(file, error);
        pages->parent = 0;
        *ended = TIFFLastDirectory(file->tiff);
        if (*ended)
            return check_nothing_is_left(pages, reading, error);
        if (!TIFFReadDirectory(file->tiff) || file->read_past_end)
            return nzio_tiff_fail(file, error);
    } while (!enter_page(pages, reading));
    return true;
}

bool nzio_tiff_first_page(nzio_tiff_pages *pages, const nzio_reading *reading, GError **error)
{
    bool ended = false;
    if (!nzio_tiff_open(&pages->file, error))
        return false;
    read_promise(pages, reading);
    if (!enter_page(pages, reading) && !nzio_tiff_next_page(pages, reading, &ended, error))
        return false;
    return !ended || NZIO_FAIL(error, NZ_ERROR_DATA,
                               "only a thumbnail can be found in this TIFF; export the full "
                               "picture as a plain TIFF");
}
