/*
 * Shows the tests what the readers make of files: read_dump images|array|numbers|folder FILE...
 * Each block of samples is a line of words that ends with its size, then its bytes. Each file ends
 * with the line "done" or "error MESSAGE".
 */
#include "io/file/source.h"
#include "io/read/arrays/array.h"
#include "io/read/images/folder.h"
#include "io/read/images/images.h"

#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

/* The command's tests check the notes. */
static void ignore_note(G_GNUC_UNUSED const char *kind, G_GNUC_UNUSED const char *line)
{
}

static const nzio_reading quiet = {.say = ignore_note};

static void put_bytes(const void *bytes, size_t size)
{
    if (size && fwrite(bytes, size, 1, stdout) != 1)
        abort();
}

/* Our own decoders give one block of pixels, with no padding. */
static void dump_images(const char *path, GError **error)
{
    g_autoptr(nzio_source) source = nzio_source_open(path, error);
    g_autoptr(nzio_images) images = source ? nzio_images_open(source, &quiet, error) : NULL;
    for (nzio_frame frame; images && nzio_images_next(images, &frame, error) && frame.image;) {
        const nz_image *page = frame.image;
        size_t size = page->shape.height * (size_t)page->strides[0] * (page->planes[1] ? 3 : 1);
        printf("%s %" PRIu64 " %" PRIu64 " %u %zu\n", page->shape.format, page->shape.height,
               page->shape.width, page->shape.flags, size);
        put_bytes(page->planes[0], size);
    }
}

static void put_extent(const char *type, const nzio_extent *extent, size_t bytes_each)
{
    printf("%s", type);
    for (size_t axis = 0; axis < extent->axes; axis++)
        printf(" %" PRIu64, extent->lengths[axis]);
    printf(" %" PRIu64 "\n", extent->count * bytes_each);
}

static void dump_array(const char *path, GError **error)
{
    g_autoptr(nzio_array) array = nzio_array_read(path, &quiet, error);
    if (!array)
        return;
    const nz_image *image = &array->image;
    size_t size = nz_sample_size(array->type);
    size_t step = image->step ? (size_t)image->step : size;
    size_t stride = image->strides[0] ? (size_t)image->strides[0] : size * image->shape.width;
    put_extent(image->shape.format, &array->extent, size);
    for (size_t y = 0; y < image->shape.height; y++)
        for (size_t x = 0; x < image->shape.width; x++)
            put_bytes((const char *)image->planes[0] + y * stride + x * step, size);
}

static void dump_numbers(const char *path, GError **error)
{
    g_autoptr(nzio_source) source = nzio_source_open(path, error);
    g_autoptr(nzio_array) reals = source ? nzio_array_parse_reals(source, NULL, error) : NULL;
    if (!reals)
        return;
    size_t size = reals->element.size;
    put_extent(size == sizeof(float) ? "float32" : "float64", &reals->extent, size);
    put_bytes(g_bytes_get_data(reals->storage, NULL), reals->extent.count * size);
}

static void dump_folder(const char *path, GError **error)
{
    g_autoptr(GPtrArray) paths = nzio_folder_list(path, &quiet, error);
    for (guint i = 0; paths && i < paths->len; i++)
        printf("path %zu\n%s", strlen(paths->pdata[i]), (const char *)paths->pdata[i]);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*dump)(const char *path, GError **error);
    } readers[] = {{"images", dump_images},
                   {"array", dump_array},
                   {"numbers", dump_numbers},
                   {"folder", dump_folder}};
    if (argc < 2 || !setlocale(LC_ALL, ""))
        return 2;
    for (size_t r = 0; r < G_N_ELEMENTS(readers); r++)
        for (int i = 2; i < argc && strcmp(argv[1], readers[r].name) == 0; i++) {
            g_autoptr(GError) error = NULL;
            readers[r].dump(argv[i], &error);
            printf("%s%s\n", error ? "error " : "done", error ? error->message : "");
        }
    return 0;
}
