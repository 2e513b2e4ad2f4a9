#include "io/read/images/tiff_pages.h"

#include <inttypes.h>
#include <string.h>

enum {
    METAMORPH_PLANES_TAG = 33629,
    /* What a directory and its metadata may take before the space looks like pixels. */
    DIRECTORY_ALLOWANCE = 1 << 12,
    FILE_ALLOWANCE = 1 << 16,
    MOST_TRAILER_BYTES = 1 << 24,
};

#define UNKNOWN_PLANES UINT64_MAX

static bool is_page(TIFF *tiff)
{
    return !(nzio_tiff_long(tiff, TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK));
}

static const char *description(TIFF *tiff)
{
    const char *text = NULL;
    return TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text) && text ? text : "";
}

/* Returns the bytes of the current directory's pixels. */
static uint64_t count_bytes(nzio_tiff_pages *pages)
{
    TIFF *tiff = pages->file.tiff;
    const uint64_t *sizes = NULL, *offsets = NULL;
    uint32_t chunks = TIFFIsTiled(tiff) ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    uint64_t bytes = 0;
    TIFFGetField(tiff, TIFFTAG_STRIPBYTECOUNTS, &sizes);
    TIFFGetField(tiff, TIFFTAG_STRIPOFFSETS, &offsets);
    pages->end = MAX(pages->end, TIFFCurrentDirOffset(tiff));
    for (uint32_t i = 0; sizes && offsets && i < chunks; i++) {
        bytes += sizes[i];
        pages->end = MAX(pages->end, pages->file.shift + offsets[i] + sizes[i]);
    }
    pages->listed_bytes += bytes;
    return bytes;
}

/* tifffile describes the array that it saved: {"shape": [4, 480, 640]}. The user's own keys come
 * first, and so does "truncated", which means that only the first plane has a directory. */
static uint64_t count_tifffile_samples(TIFF *tiff)
{
    static const char key[] = "\"shape\": [";
    const char *text = description(tiff), *shape = g_strrstr(text, key);
    if (!shape || text[0] != '{' || (shape > text + 1 && !strstr(text, "\"truncated\": true")))
        return 0;
    uint64_t samples = 1;
    for (char *at = (char *)shape + strlen(key); g_ascii_isdigit(*at); at += strspn(at, ", "))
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
        count_bytes(pages);
        if (!descend_to_page(pages))
            return false;
    } else if (TIFFGetField(tiff, TIFFTAG_SUBIFD, &below, &offsets) && below > 0) {
        nzio_note(reading, "has further images below a page (SubIFDs), which are left out");
    }
    if (nzio_tiff_short(tiff, TIFFTAG_ORIENTATION) > ORIENTATION_TOPLEFT)
        nzio_note_rotation(reading);
    pages->page_bytes = count_bytes(pages);
    pages->found++;
    return true;
}

/* Such planes lie one after another, uncompressed, and end before any directory that follows. */
static bool enter_unlisted_plane(nzio_tiff_pages *pages)
{
    nzio_tiff_file *file = &pages->file;
    const uint64_t *offsets = NULL;
    uint64_t shift = file->shift + pages->page_bytes, directory = TIFFCurrentDirOffset(file->tiff);
    if (pages->found >= (pages->block_planes ? pages->block_planes : pages->promised) ||
        (pages->found > 1 && !file->shift) || !pages->page_bytes ||
        nzio_tiff_short(file->tiff, TIFFTAG_COMPRESSION) != COMPRESSION_NONE ||
        !TIFFGetField(file->tiff, TIFFTAG_STRIPOFFSETS, &offsets) || !offsets)
        return false;
    if (offsets[0] + shift + pages->page_bytes > (directory > offsets[0] ? directory : file->size))
        return false;
    file->shift = shift;
    file->read_past_end = false;
    count_bytes(pages);
    pages->found++;
    return true;
}

/* ImageJ and tifffile write one directory, then all the planes, and then the other directories. */
static bool read_directory(nzio_tiff_pages *pages)
{
    TIFF *tiff = pages->file.tiff;
    const uint64_t *offsets = NULL;
    uint64_t directory = TIFFCurrentDirOffset(tiff);
    uint64_t pixels =
        TIFFGetField(tiff, TIFFTAG_STRIPOFFSETS, &offsets) && offsets ? offsets[0] : 0;
    bool is_read = TIFFReadDirectory(tiff);
    uint64_t next = TIFFCurrentDirOffset(tiff), bytes = pages->page_bytes;

    if (pages->found == 1 && !pages->first_directory) {
        pages->first_directory = directory;
        /* A directory starts on an even byte. */
        if (directory < pixels && pixels < next && bytes && (next - pixels) % bytes <= 1)
            pages->block_planes = (next - pixels) / bytes;
    }
    return is_read && !pages->file.read_past_end;
}

/* A cut takes those directories first, but the first one describes every plane. */
static bool enter_plane_after_cut(nzio_tiff_pages *pages)
{
    if (!pages->file.read_past_end || pages->found >= MAX(pages->block_planes, 2) ||
        !TIFFSetSubDirectory(pages->file.tiff, pages->first_directory))
        return false;
    if (!pages->block_planes)
        pages->block_planes = MAX(pages->promised, 1);
    pages->promised = UNKNOWN_PLANES; /* Another stack may have followed. */
    pages->file.shift = (pages->found - 1) * pages->page_bytes;
    return enter_unlisted_plane(pages);
}

static bool check_promise(const nzio_tiff_pages *pages, const nzio_reading *reading, GError **error)
{
    if (pages->found >= pages->promised)
        return true;
    if (pages->promised == UNKNOWN_PLANES)
        return NZIO_FAIL(error, NZ_ERROR_INCOMPLETE, "the TIFF is truncated");
    /* A program that saves one page of a stack may keep the stack's description. */
    if (pages->found == 1 && !pages->is_imagej &&
        pages->file.size < pages->end + DIRECTORY_ALLOWANCE) {
        nzio_note(reading, "describes a stack of %" PRIu64 " planes, but holds only one",
                  pages->promised);
        return true;
    }
    bool is_cut = pages->end + pages->page_bytes > pages->file.size;
    return NZIO_FAIL(error, is_cut ? NZ_ERROR_INCOMPLETE : NZ_ERROR_DATA,
                     "the TIFF describes %" PRIu64 " images, but lists %" PRIu64 "; %s",
                     pages->promised, pages->found,
                     is_cut ? "it is truncated" : "save the stack with a page for each");
}

static bool open_tiff(nzio_tiff_pages *pages, const nzio_reading *reading, GError **error)
{
    if (!nzio_tiff_open(&pages->file, error))
        return false;
    read_promise(pages, reading);
    /* OME's description is written last, so a cut takes it, and with it the number of planes. */
    if (pages->file.read_past_end)
        pages->promised = UNKNOWN_PLANES;
    pages->file.read_past_end = false;
    return true;
}

void nzio_tiff_close(nzio_tiff_pages *pages)
{
    if (pages->file.tiff)
        TIFFClose(pages->file.tiff);
    g_clear_error(&pages->failure);
}

/* Nothing marks a TIFF's end, so a further one is whatever opens after the pixels of this. */
static bool open_joined(nzio_tiff_pages *pages, const nzio_reading *reading)
{
    nzio_source *source = pages->file.source;
    uint64_t start = pages->file.start + MIN(pages->end, pages->file.size);
    uint64_t unlisted = pages->file.size - MIN(pages->listed_bytes, pages->file.size);
    uint64_t allowance =
        MAX(pages->page_bytes, FILE_ALLOWANCE + pages->found * DIRECTORY_ALLOWANCE);
    const uint8_t *bytes = NULL;
    for (uint64_t at = start;
         at < start + MOST_TRAILER_BYTES && nzio_source_peek(source, at, 4, &bytes) >= 4; at++) {
        if (!nzio_starts_tiff(bytes))
            continue;
        nzio_tiff_close(pages);
        *pages = (nzio_tiff_pages){{.source = source, .start = at}};
        if (open_tiff(pages, reading, NULL))
            return true;
    }
    if (unlisted >= allowance)
        nzio_note(reading,
                  "has %" PRIu64 " bytes that belong to no page; if they are further planes, save "
                  "the stack as a TIFF with a page for each",
                  unlisted);
    return false;
}

/* If the directory that failed lies among the file's last zeros, those were never written. */
static void cut_off_lost_end(nzio_tiff_file *file)
{
    uint64_t written = nzio_source_written_size(file->source) - file->start;
    if (file->read_past_end || file->offset <= written)
        return;
    file->size = written;
    file->read_past_end = true;
}

bool nzio_tiff_next_page(nzio_tiff_pages *pages, const nzio_reading *reading, bool *ended,
                         GError **error)
{
    nzio_tiff_file *file = &pages->file;
    do {
        if (pages->parent && !TIFFSetSubDirectory(file->tiff, pages->parent))
            return nzio_tiff_fail(file, error);
        pages->parent = 0;
        if (file->shift || TIFFLastDirectory(file->tiff)) {
            if ((file->shift || pages->promised != UNKNOWN_PLANES) && enter_unlisted_plane(pages))
                return true;
            if (!check_promise(pages, reading, error))
                return false;
            *ended = !open_joined(pages, reading);
        } else if (!read_directory(pages)) {
            cut_off_lost_end(file);
            return enter_plane_after_cut(pages) || nzio_tiff_fail(file, error);
        }
    } while (!*ended && !enter_page(pages, reading));
    return true;
}

bool nzio_tiff_first_page(nzio_tiff_pages *pages, const nzio_reading *reading, GError **error)
{
    bool ended = false;
    if (!open_tiff(pages, reading, error) ||
        (!enter_page(pages, reading) && !nzio_tiff_next_page(pages, reading, &ended, error)))
        return false;
    return !ended || NZIO_FAIL(error, NZ_ERROR_DATA,
                               "only a thumbnail can be found in this TIFF; export the full "
                               "picture as a plain TIFF");
}
