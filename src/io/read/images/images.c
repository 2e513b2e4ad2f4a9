#include "io/read/images/images.h"

#include "io/file/module.h"
#include "io/read/samples/finish.h"

#include <inttypes.h>
#include <nonzero/record.h>
#include <string.h>

typedef struct image_format {
    const nzio_decoder *decoder; /* Or else, */
    const char *module;
} image_format;

static const image_format png = {&nzio_png_decoder}, pnm = {&nzio_pnm_decoder},
                          jpeg = {.module = "jpeg"}, tiff = {.module = "tiff"},
                          fits = {.module = "fits"};

struct nzio_images {
    const image_format *format; /* Of the latest page; NULL for those of FFmpeg. */
    const nzio_decoder *decoder;
    nzio_cursor cursor;
    size_t pages_read;
    nzio_page page;
    const nzio_movies *movies;
    nzio_movie *movie;
};

static const image_format *find_format(nzio_source *source, uint64_t offset)
{
    static const struct {
        char magic[10];
        size_t size;
        const image_format *format;
    } signatures[] = {
        {"\x89PNG", 4, &png},    {"\xff\xd8\xff", 3, &jpeg}, {"II*\0", 4, &tiff},
        {"MM\0*", 4, &tiff},     {"II+\0", 4, &tiff},        {"MM\0+", 4, &tiff},
        {"SIMPLE  =", 9, &fits},
    };
    const uint8_t *bytes = NULL;
    size_t size = nzio_source_peek(source, offset, sizeof signatures->magic, &bytes);
    for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++)
        if (size >= signatures[i].size &&
            memcmp(bytes, signatures[i].magic, signatures[i].size) == 0)
            return signatures[i].format;
    if (size < 4 || bytes[0] != 'P' || bytes[1] < '1' || bytes[1] > '6')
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
    g_autoptr(nzio_images) images = g_new0(nzio_images, 1);
    images->cursor = (nzio_cursor){source, .reading = nzio_reading_of(reading, source->name)};
    if (nzio_starts_image(source))
        return g_steal_pointer(&images);
    images->movies = find_other_decoder(source, error);
    if (images->movies)
        images->movie = images->movies->open(source, &images->cursor.reading, -1, error);
    return nzio_source_check(source, error) && images->movie ? g_steal_pointer(&images) : NULL;
}

/* Whole images one after another, as in a raw MJPEG stream, are pages. Other trailers are not. */
static bool seek_image(nzio_images *images, GError **error)
{
    nzio_cursor *cursor = &images->cursor;
    const uint8_t *next = NULL;
    while (nzio_source_peek(cursor->source, cursor->offset, 1, &next) &&
           (*next == 0 || g_ascii_isspace(*next)))
        cursor->offset++;
    const image_format *format = find_format(cursor->source, cursor->offset);
    bool is_trailer =
        !format || (images->format && format != images->format && !cursor->source->is_pipe);
    cursor->is_done = is_trailer;
    /* With no checksum, bytes left over are the only sign of a wrong header. */
    if (is_trailer)
        return cursor->offset == cursor->source->size ||
               (images->format != &pnm && !cursor->source->is_pipe) ||
               NZIO_FAIL(
                   error, NZ_ERROR_DATA,
                   "%" PRIu64 " bytes follow the %ux%u image; its header does not match its pixels",
                   cursor->source->size - cursor->offset, images->page.width, images->page.height);
    if (format != images->format)
        images->decoder =
            format->module ? nzio_module_load(format->module, error) : format->decoder;
    images->format = format;
    return images->decoder != NULL;
}

static bool decode_page(nzio_images *images, nzio_frame *frame, GError **error)
{
    nzio_cursor *cursor = &images->cursor;
    if (!cursor->is_done && !cursor->decoder && !seek_image(images, error))
        return false;
    if (cursor->is_done)
        return true;
    nzio_page_clear(&images->page);
    frame->image = &images->page.image;
    if (images->decoder->decode(cursor, &images->page, error) &&
        nzio_page_finish(&images->page, &cursor->reading, error))
        return true;
    if (images->pages_read > 0)
        g_prefix_error(error, "page %zu: ", images->pages_read + 1);
    return false;
}

bool nzio_images_next(nzio_images *images, nzio_frame *frame, GError **error)
{
    nzio_cursor *cursor = &images->cursor;
    *frame = (nzio_frame){NULL, NZ_TIME_NONE, NZ_TIME_NONE, -1};
    bool read = images->movie ? images->movies->next(images->movie, frame, error)
                              : decode_page(images, frame, error);
    if (!read && !images->movie)
        nzio_name_error(error, cursor->source->name);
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
