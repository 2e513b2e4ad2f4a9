/* Netpbm, and our side of PNG, TIFF, JPEG and FITS: sizes, unpacking, notes and the ways out. */
#include "fuzz/fuzz.h"
#include "io/read/images/images.h"

static void check_note(G_GNUC_UNUSED const char *kind, const char *line)
{
    check_message(line);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Anything else would go to FFmpeg, which has fuzzers of its own. */
    if (!nzio_starts_image(data, size))
        return 0;
    nzio_reading reading = {
        .colours = size & 1, .rounds = size & 2, .is_mask = size & 4, .say = check_note};
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = g_bytes_new(data, size);
    g_autoptr(nzio_images) images = nzio_images_open_bytes(bytes, "input", &reading, &error);
    const nz_image *page = NULL;
    size_t pages = 0;
    for (; images && nzio_images_next(images, &page, &error) && page; pages++) {
        g_assert_true(page->shape.width > 0 && page->shape.height > 0);
        g_assert_true(page->shape.height * (size_t)page->strides[0] <=
                      nzio_images_page_bytes(images));
        touch(page->planes[0], nzio_images_page_bytes(images));
    }
    if (error)
        check_message(error->message);
    else
        g_assert_true(pages > 0);
    return 0;
}
