/* A video through FFmpeg, which decodes in a thread of its own while frames are compacted. */
#include "cli/replay/feed.h"
#include "cli/support/progress.h"
#include "io/file/module.h"

typedef struct decoded {
    nzio_frame frame;
    GError *error;
} decoded;

/** Each of the movie's frames goes round: spare, being decoded, ready, being compacted. */
typedef struct read_ahead {
    const nzio_movies *movies;
    nzio_movie *movie;
    replay_run *run;
    decoded frames[NZIO_MOVIE_FRAMES];
    GAsyncQueue *spare, *ready;
    decoded *lent;
} read_ahead;

static void *decode_frames(void *data)
{
    read_ahead *self = data;
    for (bool goes_on = true; goes_on;) {
        decoded *next = g_async_queue_pop(self->spare);
        next->frame.image = NULL;
        goes_on = !self->run->input.source->closing &&
                  self->movies->next(self->movie, &next->frame, &next->error) && next->frame.image;
        g_async_queue_push(self->ready, next);
    }
    return NULL;
}

static bool take_frame(void *data, nzio_frame *frame, GError **error)
{
    read_ahead *self = data;
    if (self->lent)
        g_async_queue_push(self->spare, self->lent);
    self->lent = g_async_queue_pop(self->ready);
    *frame = self->lent->frame;
    if (!self->lent->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&self->lent->error));
    return false;
}

static bool play_movie(read_ahead *self, GError **error)
{
    g_autoptr(GAsyncQueue) spare = self->spare = g_async_queue_new();
    g_autoptr(GAsyncQueue) ready = self->ready = g_async_queue_new();
    for (size_t i = 0; i < NZIO_MOVIE_FRAMES; i++)
        g_async_queue_push(spare, &self->frames[i]);
    GThread *decoder = g_thread_try_new("decode", decode_frames, self, error);
    if (!decoder)
        return false;
    bool done = replay_feed(self->run, take_frame, self, error);

    decoded waker = {0};
    self->run->input.source->closing = true;
    g_async_queue_push(spare, &waker);
    g_thread_join(decoder);
    for (size_t i = 0; i < NZIO_MOVIE_FRAMES; i++)
        g_clear_error(&self->frames[i].error);
    return done;
}

bool replay_video(replay_run *run, GError **error)
{
    read_ahead self = {.movies = nzio_module_load("ffmpeg", error), .run = run};
    nzio_reading reading = nzio_reading_of(run->reading, run->input.name);
    self.movie =
        self.movies ? self.movies->open(run->input.source, &reading, run->track, error) : NULL;
    if (!self.movie)
        return false;
    bool done = play_movie(&self, error);
    if (done && !cli_interrupted())
        self.movies->note_damage(self.movie, run->frames);
    self.movies->close(self.movie);
    return done;
}
