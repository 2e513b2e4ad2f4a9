/* The pages of an image, of a folder's images or of a stream of images, as one sequence. */
#include "cli/replay/feed.h"
#include "io/read/images/folder.h"

#include <string.h>

typedef struct replay_pages {
    const replay_run *run;
    GPtrArray *paths;  /**< Of a folder's files, or NULL. */
    guint opened;      /**< How many of them. */
    nzio_source *file; /**< The latest. */
    nzio_images *current;
    uint64_t frames;
    bool is_lent; /**< Its page is being compacted, so a failure now would not name it. */
} replay_pages;

static bool open_file(replay_pages *pages, GError **error)
{
    nzio_images_close(pages->current);
    nzio_source_close(pages->file);
    pages->file = nzio_source_open(pages->paths->pdata[pages->opened++], error);
    pages->current = pages->file ? nzio_images_open(pages->file, pages->run->reading, error) : NULL;
    return pages->current != NULL;
}

/* A power failure cuts or empties the last file. Any other that fails would leave a gap. */
static bool see_failure(const replay_pages *pages, GError **error)
{
    if ((*error)->code == NZ_ERROR_INCOMPLETE || (pages->file && pages->file->size == 0))
        (*error)->code = pages->opened == pages->paths->len ? NZ_ERROR_INCOMPLETE : NZ_ERROR_DATA;
    return false;
}

static bool next_in_folder(void *source, nzio_frame *frame, GError **error)
{
    replay_pages *pages = source;
    pages->is_lent = false;
    frame->image = NULL;
    if (pages->current && !nzio_images_next(pages->current, frame, error))
        return see_failure(pages, error);
    if (!frame->image && pages->opened < pages->paths->len &&
        !(open_file(pages, error) && nzio_images_next(pages->current, frame, error))) {
        see_failure(pages, error);
        nzio_count_whole_frames(error, pages->frames);
        return false;
    }
    frame->progress = (pages->opened - 1.0) / pages->paths->len;
    pages->is_lent = frame->image != NULL;
    pages->frames += pages->is_lent;
    if (pages->is_lent && pages->run->names_files)
        nzio_writer_name_file(pages->run->writer, strrchr(pages->file->name, '/') + 1);
    return true;
}

static bool next_in_source(void *source, nzio_frame *frame, GError **error)
{
    return nzio_images_next(source, frame, error);
}

bool replay_images(replay_run *run, GError **error)
{
    if (run->input.kind != REPLAY_FOLDER) {
        g_autoptr(nzio_images) images = nzio_images_open(run->input.source, run->reading, error);
        return images && replay_feed(run, next_in_source, images, error);
    }
    g_autoptr(GPtrArray) paths = nzio_folder_list(run->input.path, run->reading, error);
    replay_pages pages = {run, paths};
    bool done = paths && replay_feed(run, next_in_folder, &pages, error);
    if (!done && pages.is_lent && pages.opened > 1)
        g_prefix_error(error, "at %s: ", pages.file->name);
    nzio_images_close(pages.current);
    nzio_source_close(pages.file);
    return done;
}
