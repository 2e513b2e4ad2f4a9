#include "io/read/images/images.h"

#include "io/file/module.h"
#include "io/file/source.h"
#include "io/read/video/movie.h"

#include <string.h>
#include <sys/mman.h>

/* How much is decoded before the file's pages in memory are let go. */
#define RESIDENT_BYTES ((size_t)8 << 20)

typedef struct image_format {
    const nzio_decoder *decoder; /* Or else, */
    const char *module;
} image_format;

struct nzio_images {
    char *name;
    GBytes *bytes;
    bool mapped;
    size_t resident_bytes;
    const image_format *format; /* NULL for those of FFmpeg. */
    const nzio_decoder *decoder;
    nzio_cursor cursor;
    size_t pages_read;
    nzio_page page;
};

static const image_format *find_format(const uint8_t *bytes, size_t size)
{
    static const image_format png = {&nzio_png_decoder}, pnm = {&nzio_pnm_decoder},
                              jpeg = {.module = "jpeg"}, tiff = {.module = "tiff"},
                              fits = {.module = "fits"};
    static const struct {
        const char *magic;
        size_t size;
        const image_format *format;
    } signatures[] = {
        {"\x89PNG", 4, &png},    {"\xff\xd8\xff", 3, &jpeg}, {"II*\0", 4, &tiff},
        {"MM\0*", 4, &tiff},     {"II+\0", 4, &tiff},        {"MM\0+", 4, &tiff},
        {"SIMPLE  =", 9, &fits},
    };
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

bool nzio_starts_image(const void *bytes, size_t size)
{
    return find_format(bytes, size) != NULL;
}

/* NULL unless FFmpeg takes the bytes for a picture. */
static const nzio_decoder *find_other_decoder(GBytes *bytes, const char *name, GError **error)
{
    size_t size = 0;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    if (size == 0) {
        nzio_set_error(error, NZ_ERROR_DATA, "the file is empty");
        return NULL;
    }
    const nzio_movies *movies = nzio_module_load("ffmpeg", error);
    if (movies && movies->is_picture(data, size, name))
        return &movies->pictures;
    if (movies)
        nzio_set_error(error, NZ_ERROR_DATA, "not a PNG, TIFF, JPEG, FITS or other known picture");
    return NULL;
}

bool nzio_is_image(GBytes *bytes, const char *name)
{
    return nzio_starts_image(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) ||
           find_other_decoder(bytes, name, NULL);
}

nzio_images *nzio_images_open_bytes(GBytes *bytes, const char *name, const nzio_reading *reading,
                                    GError **error)
{
    nzio_cursor cursor = {0};
    cursor.data = g_bytes_get_data(bytes, &cursor.size);
    const image_format *format = find_format(cursor.data, cursor.size);
    const nzio_decoder *decoder = !format          ? find_other_decoder(bytes, name, error)
                                  : format->module ? nzio_module_load(format->module, error)
                                                   : format->decoder;
    if (!decoder) {
        nzio_name_error(error, name);
        return NULL;
    }
    nzio_images *images = g_new0(nzio_images, 1);
    images->name = g_strdup(name);
    images->bytes = g_bytes_ref(bytes);
    images->format = format;
    images->decoder = decoder;
    images->cursor = cursor;
    images->cursor.reading = nzio_reading_of(reading, images->name);
    return images;
}

nzio_images *nzio_images_open(const char *path, const nzio_reading *reading, GError **error)
{
    bool mapped = false;
    g_autoptr(GBytes) bytes = nzio_source_read(path, &mapped, error);
    nzio_images *images = bytes ? nzio_images_open_bytes(bytes, path, reading, error) : NULL;
    if (images)
        images->mapped = mapped;
    return images;
}

/* Whole images one after another, as in a raw MJPEG stream, are pages. Other trailers are not. */
static void seek_joined_image(nzio_images *images)
{
    nzio_cursor *cursor = &images->cursor;
    while (cursor->offset < cursor->size && cursor->data[cursor->offset] == 0)
        cursor->offset++;
    if (find_format(cursor->data + cursor->offset, cursor->size - cursor->offset) != images->format)
        cursor->offset = cursor->size;
}

/* Keeps the resident size flat over a long stack. */
static void release_file_pages(nzio_images *images)
{
    images->resident_bytes +=
        MAX(images->page.bytes, images->page.image.shape.width * images->page.image.shape.height);
    if (images->mapped && images->resident_bytes > RESIDENT_BYTES) {
        madvise((void *)images->cursor.data, images->cursor.size, MADV_DONTNEED);
        images->resident_bytes = 0;
    }
}

bool nzio_images_next(nzio_images *images, const nz_image **page, GError **error)
{
    *page = NULL;
    nzio_page_clear(&images->page);
    if (images->cursor.offset == images->cursor.size)
        return true;
    /* FFmpeg's pages come finished, and its errors named. */
    if (!images->decoder->decode(&images->cursor, &images->page, error) ||
        (images->format && !nzio_page_finish(&images->page, &images->cursor.reading, error))) {
        if (images->format && images->pages_read > 0)
            g_prefix_error(error, "page %zu: ", images->pages_read + 1);
        if (images->format)
            nzio_name_error(error, images->name);
        images->cursor.offset = images->cursor.size;
        return false;
    }
    if (!images->decoder->close)
        seek_joined_image(images);
    release_file_pages(images);
    images->pages_read++;
    *page = &images->page.image;
    return true;
}

bool nzio_images_at_end(const nzio_images *images)
{
    return images->cursor.offset == images->cursor.size;
}

size_t nzio_images_page_bytes(const nzio_images *images)
{
    return images->page.bytes;
}

void nzio_images_close(nzio_images *images)
{
    if (!images)
        return;
    if (images->decoder->close)
        images->decoder->close(&images->cursor);
    nzio_page_clear(&images->page);
    g_bytes_unref(images->bytes);
    g_free(images->name);
    g_free(images);
}
