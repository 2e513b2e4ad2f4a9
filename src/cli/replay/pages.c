#include "cli/replay/pages.h"

#include "cli/replay/image_stream.h"
#include "cli/support/progress.h"
#include "io/file/source.h"
#include "io/read/folder.h"

/* Only the name tells: a photograph too may have further JPEGs, its previews, after the first. */
static bool is_mjpeg(const char *path)
{
    return nzio_has_extension(path, ".mjpeg") || nzio_has_extension(path, ".mjpg");
}

bool replay_pages_init(replay_pages *pages, replay_input *input, GError **error)
{
    *pages = (replay_pages){.input = input};
    if (input->kind == REPLAY_FOLDER) {
        pages->paths = nzio_folder_list(input->path, error);
        return pages->paths != NULL;
    }
    if (input->kind == REPLAY_PIPE || input->is_stdin || is_mjpeg(input->path)) {
        pages->pending = g_byte_array_new();
    } else {
        pages->paths = g_ptr_array_new();
        g_ptr_array_add(pages->paths, (char *)input->path);
    }
    return true;
}

void replay_pages_clear(replay_pages *pages)
{
    nzio_images_close(pages->current);
    g_clear_pointer(&pages->paths, g_ptr_array_unref);
    g_clear_pointer(&pages->pending, g_byte_array_unref);
    g_free(pages->name);
}

/* Leaves `current` NULL at the end of the input. */
static bool open_next(replay_pages *pages, GError **error)
{
    g_clear_pointer(&pages->current, nzio_images_close);
    g_clear_pointer(&pages->name, g_free);
    if (pages->paths) {
        if (pages->opened == pages->paths->len)
            return true;
        pages->name = g_strdup(g_ptr_array_index(pages->paths, pages->opened));
        pages->current = nzio_images_open(pages->name, error);
    } else {
        g_autoptr(GBytes) bytes = NULL;
        if (!replay_next_image(pages->input, pages->pending, &bytes, error))
            return false;
        if (!bytes)
            return true;
        pages->name = g_strdup_printf("image %u of %s", pages->opened, pages->input->name);
        pages->current = nzio_images_open_bytes(bytes, pages->name, error);
    }
    pages->opened++;
    return pages->current != NULL;
}

bool replay_pages_next(replay_pages *pages, const nz_image **page, GError **error)
{
    *page = NULL;
    if (pages->current && !nzio_images_next(pages->current, page, error))
        return false;
    if (*page)
        return true;
    return open_next(pages, error) &&
           (!pages->current || nzio_images_next(pages->current, page, error));
}

double replay_pages_fraction(const replay_pages *pages)
{
    if (!pages->paths)
        return replay_input_fraction(pages->input);
    return pages->paths->len > 1 ? (pages->opened - 1.0) / pages->paths->len : CLI_PROGRESS_UNKNOWN;
}
