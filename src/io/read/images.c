#include "io/read/images.h"

#include "io/file/source.h"
#include "io/read/page.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* How much is decoded before the file's pages in memory are let go. */
#define RESIDENT_BYTES ((size_t)8 << 20)

typedef bool (*decode_function)(nzio_cursor *cursor, nzio_page *page, GError **error);

struct nzio_images {
    char *name;
    GBytes *bytes;
    bool mapped;
    size_t resident_bytes;
    decode_function decode;
    nzio_cursor cursor;
    size_t pages_read;
    nzio_page page;
};

static decode_function find_decoder(const uint8_t *bytes, size_t size)
{
    static const struct {
        const char *magic;
        size_t size;
        decode_function decode;
    } formats[] = {
        {"\x89PNG", 4, nzio_png_decode}, {"\xff\xd8\xff", 3, nzio_jpeg_decode},
        {"II*\0", 4, nzio_tiff_decode},  {"MM\0*", 4, nzio_tiff_decode},
        {"II+\0", 4, nzio_tiff_decode},  {"MM\0+", 4, nzio_tiff_decode},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (size >= formats[i].size && memcmp(bytes, formats[i].magic, formats[i].size) == 0)
            return formats[i].decode;
    if (size < 4 || bytes[0] != 'P' || bytes[1] < '1' || bytes[1] > '6')
        return NULL;
    /* A table's header may start "P1 P2", but a Netpbm file goes on with a number or a comment. */
    size_t at = 2;
    while (at < size && g_ascii_isspace(bytes[at]))
        at++;
    bool is_pnm = at == size || bytes[at] == '#' || (at > 2 && g_ascii_isdigit(bytes[at]));
    return is_pnm ? nzio_pnm_decode : NULL;
}

bool nzio_starts_image(const void *bytes, size_t size)
{
    return find_decoder(bytes, size) != NULL;
}

bool nzio_is_image(const char *path)
{
    int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    uint8_t start[NZIO_SNIFF_BYTES];
    ssize_t size = read(fd, start, sizeof start);
    close(fd);
    return size > 0 && nzio_starts_image(start, (size_t)size);
}

nzio_images *nzio_images_open_bytes(GBytes *bytes, const char *name, GError **error)
{
    nzio_cursor cursor = {0};
    cursor.data = g_bytes_get_data(bytes, &cursor.size);
    decode_function decode = find_decoder(cursor.data, cursor.size);
    if (!decode) {
        nzio_set_error(error, NZ_ERROR_DATA, "%s",
                       cursor.size ? "not a PNG, TIFF, JPEG, PGM or PPM image"
                                   : "the file is empty");
        nzio_name_error(error, name);
        return NULL;
    }
    nzio_images *images = g_new0(nzio_images, 1);
    images->name = g_strdup(name);
    images->bytes = g_bytes_ref(bytes);
    images->decode = decode;
    images->cursor = cursor;
    return images;
}

nzio_images *nzio_images_open(const char *path, GError **error)
{
    bool mapped = false;
    g_autoptr(GBytes) bytes = nzio_source_read(path, &mapped, error);
    nzio_images *images = bytes ? nzio_images_open_bytes(bytes, path, error) : NULL;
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
    if (find_decoder(cursor->data + cursor->offset, cursor->size - cursor->offset) !=
        images->decode)
        cursor->offset = cursor->size;
}

/* Keeps the resident size flat over a long stack. */
static void release_file_pages(nzio_images *images)
{
    images->resident_bytes += images->page.bytes;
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
    if (!images->decode(&images->cursor, &images->page, error) ||
        !nzio_page_finish(&images->page, error)) {
        if (images->pages_read > 0)
            g_prefix_error(error, "page %zu: ", images->pages_read + 1);
        nzio_name_error(error, images->name);
        images->cursor.offset = images->cursor.size;
        return false;
    }
    if (images->decode != nzio_tiff_decode)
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
    if (images->decode == nzio_tiff_decode)
        nzio_tiff_close(&images->cursor);
    nzio_page_clear(&images->page);
    g_bytes_unref(images->bytes);
    g_free(images->name);
    g_free(images);
}
