#include "io/read/images/images.h"

#include "io/file/module.h"
#include "io/read/samples/finish.h"

#include <inttypes.h>
#include <nonzero/record.h>
#include <string.h>
#include <zlib.h>

typedef struct image_format {
    const nzio_decoder *decoder; /* Or else, */
    const char *module;
} image_format;

static const image_format png = {&nzio_png_decoder}, pnm = {&nzio_pnm_decoder},
                          ser = {&nzio_ser_decoder}, jpeg = {.module = "jpeg"},
                          tiff = {.module = "tiff"}, fits = {.module = "fits"};

struct nzio_images {
    const image_format *format; /* Of the latest page; NULL for those of FFmpeg. */
    const nzio_decoder *decoder;
    nzio_cursor cursor;
    uint64_t pages_read;
    uint64_t damaged; /* Frames of a stream that were left out. */
    nzio_page page;
    const nzio_movies *movies;
    nzio_movie *movie;
};

static bool is_gzipped_fits(nzio_source *source, uint64_t offset)
{
    uint8_t start[sizeof "SIMPLE  =" - 1] = {0};
    z_stream zip = {.next_out = start, .avail_out = sizeof start};
    const size_t enough = 4096; /* For a file's name, and the first block's codes. */
    size_t size = nzio_source_peek(source, offset, enough, (const uint8_t **)&zip.next_in);
    zip.avail_in = (uInt)MIN(size, enough);
    if (inflateInit2(&zip, NZIO_GZIP_WINDOW_BITS) == Z_OK)
        inflate(&zip, Z_SYNC_FLUSH);
    inflateEnd(&zip);
    return memcmp(start, "SIMPLE  =", sizeof start) == 0;
}

static const image_format *find_format(nzio_source *source, uint64_t offset)
{
    static const struct {
        char magic[10];
        size_t size;
        const image_format *format;
    } signatures[] = {
        {"\x89PNG", 4, &png},   {"\xff\xd8\xff", 3, &jpeg}, {"SIMPLE  =", 9, &fits},
        {"LUCAM-REC", 9, &ser}, {"P7\n", 3, &pnm},
    };
    if (nzio_source_has(source, offset, NZIO_GZIP_MAGIC))
        return is_gzipped_fits(source, offset) ? &fits : NULL;
    const uint8_t *bytes = NULL;
    size_t size = nzio_source_peek(source, offset, sizeof signatures->magic, &bytes);
    for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++)
        if (size >= signatures[i].size &&
            memcmp(bytes, signatures[i].magic, signatures[i].size) == 0)
            return signatures[i].format;
    if (size >= 4 && nzio_starts_tiff(bytes))
        return &tiff;
    if (size < 4 || bytes[0] != 'P' || !bytes[1] || !strchr("123456f", bytes[1]))
        return NULL;
    /* A table's header may start "P1 P2", but a Netpbm file goes on with a number or a comment. */
    size_t at = 2;
    while (at < size && g_ascii_isspace(bytes[at]))
        at++;
    bool is_pnm = at == size || bytes[at] == '#' || (at > 2 && g_ascii_isdigit(bytes[at]));
    return is_pnm ? &pnm : NULL;
}

bool nzio_starts_image(nzio_source *source)
{
    return find_format(source, 0) != NULL;
}

/* NULL unless FFmpeg takes the file for a picture. */
static const nzio_movies *find_other_decoder(nzio_source *source, GError **error)
{
    const nzio_movies *movies = source->size ? nzio_module_load("ffmpeg", error) : NULL;
    if (movies && movies->is_picture(source))
        return movies;
    if (movies || source->size == 0)
        nzio_set_error(error, NZ_ERROR_DATA, "%s is %s", source->name,
                       movies ? "not a PNG, TIFF, JPEG, FITS or other known picture" : "empty");
    return NULL;
}

bool nzio_is_image(nzio_source *source)
{
    return nzio_starts_image(source) || find_other_decoder(source, NULL);
}

nzio_images *nzio_images_open(nzio_source *source, const nzio_reading *reading, GError **error)
{
    nzio_images *images = g_new0(nzio_images, 1);
    images->cursor = (nzio_cursor){source, .reading = nzio_reading_of(reading, source->name)};
    if (nzio_starts_image(source))
        return images;
    images->movies = find_other_decoder(source, error);
    if (images->movies)
        images->movie = images->movies->open(source, &images->cursor.reading, -1, error);
    if (nzio_source_check(source, error) && images->movie)
        return images;
    nzio_images_close(images);
    return NULL;
}

/* A photograph may have previews after it, so only a stream's further JPEGs count wherever they
 * lie. */
static bool is_stream(const nzio_images *images)
{
    const nzio_source *source = images->cursor.source;
    return source->is_pipe || images->pages_read > 1 ||
           nzio_has_extension(source->name, ".mjpeg") || nzio_has_extension(source->name, ".mjpg");
}

/* Moves the cursor to the next image of the latest one's format, or else to the end. */
static bool search_image(nzio_images *images)
{
    nzio_cursor *cursor = &images->cursor;
    const uint8_t *bytes = NULL;
    for (size_t size; (size = nzio_source_peek(cursor->source, cursor->offset, 1, &bytes));) {
        const uint8_t *first = memchr(bytes, images->format == &jpeg ? 0xff : 0x89, size);
        cursor->offset += first ? (size_t)(first - bytes) : size;
        if (first && find_format(cursor->source, cursor->offset) == images->format)
            return true;
        cursor->offset += first != NULL;
    }
    return false;
}

/* For bytes after an image that start no other. Leaves the cursor at an image, or done. */
static bool pass_other_bytes(nzio_images *images, GError **error)
{
    nzio_cursor *cursor = &images->cursor;
    nzio_source *source = cursor->source;
    uint64_t start = cursor->offset;
    if (source->size - start < 4 &&
        (nzio_source_has(source, start, "P") || nzio_source_has(source, start, "\x89") ||
         nzio_source_has(source, start, "\xff\xd8")))
        return NZIO_FAIL(error, NZ_ERROR_INCOMPLETE, "the last image is truncated");
    /* With no checksum, bytes left over are the only sign of a wrong header. */
    if (images->format == &pnm)
        return NZIO_FAIL(error, NZ_ERROR_DATA,
                         "%" PRIu64
                         " bytes follow the %ux%u image; its header does not match its pixels",
                         source->size - start, images->page.width, images->page.height);
    bool is_found = search_image(images);
    cursor->is_done = !is_found || !is_stream(images);
    if (is_found && cursor->is_done)
        nzio_note(&cursor->reading, "also holds previews or other pictures, which are left out; if "
                                    "they are frames, pipe the file in");
    else if (is_stream(images))
        nzio_note(&cursor->reading,
                  "has bytes that are no image after frame %" PRIu64
                  ", where frames may be missing",
                  images->pages_read - 1);
    return true;
}

/* Whole images one after another, as in a raw MJPEG stream, are pages. */
static bool seek_image(nzio_images *images, GError **error)
{
    nzio_cursor *cursor = &images->cursor;
    nzio_source *source = cursor->source;
    const uint8_t *next = NULL;
    size_t size = 0;
    /* Cameras pad their frames. */
    while ((size = nzio_source_peek(source, cursor->offset, 2, &next)) &&
           (*next == 0 || g_ascii_isspace(*next) ||
            (*next == 0xff && images->format == &jpeg && (size < 2 || next[1] != 0xd8))))
        cursor->offset++;
    cursor->is_done = size == 0 && images->format;
    if (cursor->is_done)
        return true;
    const image_format *format = find_format(source, cursor->offset);
    if (!format && !images->format)
        return NZIO_FAIL(error, NZ_ERROR_INCOMPLETE, "the image is truncated");
    if (!format || (images->format && format != images->format && !source->is_pipe))
        return pass_other_bytes(images, error);
    if (format != images->format)
        images->decoder =
            format->module ? nzio_module_load(format->module, error) : format->decoder;
    images->format = format;
    return images->decoder != NULL;
}

/* A camera's stream goes on after a frame that lost some bytes on the way. */
static bool pass_damage(nzio_images *images, GError **error)
{
    if (images->format != &jpeg || !is_stream(images) ||
        ((*error)->code != NZ_ERROR_DATA && (*error)->code != NZ_ERROR_INCOMPLETE))
        return false;
    if (!search_image(images)) {
        (*error)->code = NZ_ERROR_INCOMPLETE;
        return false;
    }
    if (images->damaged++ == 0)
        nzio_note(&images->cursor.reading,
                  "has a damaged frame before frame %" PRIu64 ", which is left out (%s)",
                  images->pages_read, (*error)->message);
    g_clear_error(error);
    return true;
}

static bool decode_page(nzio_images *images, nzio_frame *frame, GError **error)
{
    nzio_cursor *cursor = &images->cursor;
    do {
        if (!cursor->is_done && !cursor->decoder && !seek_image(images, error))
            return false;
        if (cursor->is_done)
            return true;
        nzio_page_clear(&images->page);
        if (images->decoder->decode(cursor, &images->page, error) &&
            nzio_page_finish(&images->page, &cursor->reading, error)) {
            frame->image = &images->page.image;
            return true;
        }
    } while (pass_damage(images, error));
    /* A disk block of zeros at the end is more than any format's padding. */
    nzio_source *source = cursor->source;
    if ((*error)->code == NZ_ERROR_DATA && !source->is_pipe &&
        source->size - nzio_source_written_size(source) >= 4096)
        (*error)->code = NZ_ERROR_INCOMPLETE;
    if (images->pages_read > 0)
        g_prefix_error(error, "page %" PRIu64 ": ", images->pages_read + 1);
    return false;
}

bool nzio_images_next(nzio_images *images, nzio_frame *frame, GError **error)
{
    nzio_cursor *cursor = &images->cursor;
    *frame = (nzio_frame){NULL, NZ_TIME_NONE, NZ_TIME_NONE, -1};
    GError *failure = NULL; /* Decoding looks at it, even if the caller does not. */
    bool read = images->movie ? images->movies->next(images->movie, frame, &failure)
                              : decode_page(images, frame, &failure);
    if (!read)
        g_propagate_error(error, failure);
    if (!read && !images->movie) {
        nzio_name_error(error, cursor->source->name);
        nzio_count_whole_frames(error, images->pages_read);
    }
    if (!frame->image && images->damaged > 1)
        nzio_note(&cursor->reading, "had %" PRIu64 " damaged frames in all, which are left out",
                  images->damaged);
    if (!nzio_source_check(cursor->source, error) || !read)
        return false;
    if (images->movie && !frame->image)
        images->movies->note_damage(images->movie, images->pages_read);
    if (!cursor->source->is_pipe && cursor->offset > 0)
        frame->progress = (double)cursor->offset / (double)cursor->source->size;
    frame->time_ns = frame->duration_ns = NZ_TIME_NONE;
    images->pages_read += frame->image != NULL;
    return images->pages_read > 0 ||
           NZIO_FAIL(error, NZ_ERROR_DATA, "%s holds no picture", cursor->source->name);
}

void nzio_images_close(nzio_images *images)
{
    if (!images)
        return;
    if (images->movie)
        images->movies->close(images->movie);
    if (images->cursor.decoder)
        images->decoder->close(&images->cursor);
    nzio_page_clear(&images->page);
    g_free(images);
}
