/* One run of replay: what every source is given, and where its records go. */
#pragma once

#include "cli/replay/blobs.h"
#include "cli/replay/camera.h"
#include "cli/replay/input.h"
#include "io/write/writer.h"

#include <nonzero/settings.h>

/** What the compactors report about themselves. */
typedef struct replay_usage {
    char *backend;
    char *fallback; /**< Why `backend=auto` did not take CUDA, or NULL. */
    uint64_t arena_bytes, extra_bytes;
    uint64_t copied, uploaded; /**< Frames. */
} replay_usage;

/** Something that looks at each frame's pixels, and then at what became of them. */
typedef struct replay_viewer {
    bool (*see_frame)(struct replay_viewer *self, const nz_image *frame, GError **error);
    bool (*see_result)(struct replay_viewer *self, const nz_record *list, const nz_record *result,
                       GError **error);
    struct replay_viewer *next;
} replay_viewer;

typedef struct replay_job {
    replay_input input;
    bool expects_all_kept; /**< So advice against that is not shown. */
    replay_viewer *viewers;
    replay_camera camera;
    const nz_settings *settings; /**< With their tables. */
    const nzio_reading *reading;
    int track;            /**< Negative without --track. */
    uint64_t frame_limit; /**< UINT64_MAX for none. */
    bool shows_progress;
    nzio_writer *writer; /**< NULL without --output. */
    bool names_files;
    void (*observe)(void *observer, const nz_record *list);
    void *observer; /**< The plot, or NULL. */
    replay_blobs blobs;

    /* The progress bar reads these while another thread takes records. */
    _Atomic uint64_t frames, points;
    _Atomic int64_t time_ns; /**< The end of the latest frame. */

    uint64_t pixels, lost_points, truncated_frames;
    uint32_t width, height;
    bool size_changed;
    gint64 started_us, ended_us;
    replay_usage usage;
} replay_job;

/** Shows the viewers a frame, before its record is taken. */
bool replay_show_frame(replay_job *job, const nz_image *frame, GError **error);

/** Says an element's or the library's advice. */
void replay_advise(const replay_job *job, const char *advice);

/** Counts, plots and writes one frame's record. One thread at a time. */
bool replay_take(replay_job *job, const nz_record *record, GError **error);

/** Whether --frames or an interrupt has ended the run. Safe from any thread. */
bool replay_has_enough(const replay_job *job);

/** Adds one compactor's figures to the job's. `usage` is only read. */
void replay_add_usage(replay_job *job, const replay_usage *usage);

void replay_show_progress(const replay_job *job, double fraction);
void replay_print_summary(const replay_job *job);

/* The sources. Each runs until its input ends or the job has enough. */
bool replay_video(replay_job *job, GError **error);
bool replay_video_by_gstreamer(replay_job *job, GError **error);
bool replay_images(replay_job *job, GError **error);
bool replay_live(replay_job *job, GError **error);
