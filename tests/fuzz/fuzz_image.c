/* Netpbm, and our side of PNG, TIFF, JPEG and FITS: sizes, unpacking, notes and the ways out. */
#include "fuzz/fuzz.h"
#include "fuzz/fuzz_source.h"
#include "io/read/images/images.h"

static void check_note(G_GNUC_UNUSED const char *kind, const char *line)
{
    check_message(line);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(nzio_source) source = source_of(data, size);
    /* Anything else would go to FFmpeg, which has fuzzers of its own. */
    if (!nzio_starts_image(source))
        return 0;
    nzio_reading reading = {
        .colours = size & 1, .rounds = size & 2, .is_mask = size & 4, .say = check_note};
    g_autoptr(GError) error = NULL;
    g_autoptr(nzio_images) images = nzio_images_open(source, &reading, &error);
    size_t pages = 0;
    for (nzio_frame frame; images && nzio_images_next(images, &frame, &error) && frame.image;
         pages++) {
        const nz_image *page = frame.image;
        g_assert_true(page->shape.width > 0 && page->shape.height > 0);
        for (size_t plane = 0; plane < NZ_MAX_PLANES && page->planes[plane]; plane++)
            touch(page->planes[plane], page->shape.height * (size_t)page->strides[plane]);
    }
    if (error)
        check_message(error->message);
    else
        g_assert_true(pages > 0);
    return 0;
}
