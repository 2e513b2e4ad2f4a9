/* The pages of an image, of a folder's images or of a stream of images, as one sequence. */
#include "cli/replay/feed.h"
#include "cli/replay/image_stream.h"
#include "cli/support/progress.h"
#include "io/file/source.h"
#include "io/read/images/folder.h"

#include <string.h>

typedef struct replay_pages {
    replay_input *input;
    const nzio_reading *reading;
    GPtrArray *paths;      /**< Of the files; NULL for a stream. */
    nzio_gathered pending; /**< Of a stream. */
    guint opened;          /**< How many files or streamed images. */
    nzio_images *current;
    char *name;            /**< Of the current one. */
    nzio_writer *names_to; /**< With --file-names, what is told each page's file. */
    bool is_lent;          /**< Its page is being compacted, so a failure now would not name it. */
} replay_pages;

/* Only the name tells: a photograph too may have further JPEGs, its previews, after the first. */
static bool is_mjpeg(const char *path)
{
    return nzio_has_extension(path, ".mjpeg") || nzio_has_extension(path, ".mjpg");
}

static bool list_files(replay_pages *pages, GError **error)
{
    const replay_input *input = pages->input;
    if (input->kind == REPLAY_FOLDER) {
        pages->paths = nzio_folder_list(input->path, pages->reading, error);
        return pages->paths != NULL;
    }
    if (input->kind == REPLAY_FILE && !input->is_stdin && !is_mjpeg(input->path)) {
        pages->paths = g_ptr_array_new();
        g_ptr_array_add(pages->paths, (char *)input->path);
    }
    return true;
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
        pages->current = nzio_images_open(pages->name, pages->reading, error);
    } else {
        g_autoptr(GBytes) bytes = NULL;
        if (!replay_next_image(pages->input, &pages->pending, &bytes, error))
            return false;
        if (!bytes)
            return true;
        pages->name = g_strdup_printf("image %u of %s", pages->opened, pages->input->name);
        pages->current = nzio_images_open_bytes(bytes, pages->name, pages->reading, error);
    }
    pages->opened++;
    return pages->current != NULL;
}

static bool next_page(replay_pages *pages, const nz_image **page, GError **error)
{
    *page = NULL;
    if (pages->current && !nzio_images_next(pages->current, page, error))
        return false;
    if (*page)
        return true;
    return open_next(pages, error) &&
           (!pages->current || nzio_images_next(pages->current, page, error));
}

static double fraction_read(const replay_pages *pages)
{
    if (!pages->paths)
        return replay_input_fraction(pages->input);
    return pages->paths->len > 1 ? (pages->opened - 1.0) / pages->paths->len : CLI_PROGRESS_UNKNOWN;
}

static bool next_frame(void *source, nzio_frame *frame, GError **error)
{
    replay_pages *pages = source;
    const nz_image *page = NULL;
    bool read = next_page(pages, &page, error);
    *frame = (nzio_frame){page, NZ_TIME_NONE, NZ_TIME_NONE, fraction_read(pages)};
    pages->is_lent = read && page;
    if (pages->is_lent && pages->names_to)
        nzio_writer_name_file(pages->names_to, strrchr(pages->name, '/') + 1);
    return read;
}

bool replay_images(replay_job *job, GError **error)
{
    replay_pages pages = {.input = &job->input,
                          .reading = job->reading,
                          .names_to = job->names_files ? job->writer : NULL};
    bool done = list_files(&pages, error) && replay_feed(job, next_frame, &pages, error);
    if (!done && pages.is_lent && pages.opened > 1)
        g_prefix_error(error, "at %s: ", pages.name);

    nzio_images_close(pages.current);
    g_clear_pointer(&pages.paths, g_ptr_array_unref);
    g_free(pages.pending.data);
    g_free(pages.name);
    return done;
}
