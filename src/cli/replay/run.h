/* One run of replay, inspect or tune: its input, its processor, and where the records go. */
#pragma once

#include "cli/replay/input.h"
#include "cli/support/file_flags.h"
#include "cli/support/processing.h"
#include "io/write/writer.h"

#include <glib-object.h>
#include <stdio.h>

typedef struct replay_viewer replay_viewer;

/** Looks at a frame, its list, and the record that is written for it. */
typedef bool replay_see(replay_viewer *self, const nz_image *frame, const nz_record *list,
                        const nz_record *result, GError **error);

struct replay_viewer {
    replay_see *see;
    replay_viewer *next;
};

typedef struct replay_run {
    replay_input input;
    cli_files files;
    const nzio_reading *reading;
    int track;             /**< Negative without --track. */
    uint64_t frame_limit;  /**< UINT64_MAX for none. */
    uint64_t whole_frames; /**< If the input is known to be cut after so many; else 0. */
    nz_record_kind kind;   /**< Left 0, it goes by the flags. */
    nz_processor *processor;

    bool is_first_look; /**< There may be no rule yet, so keeping every pixel is no surprise. */
    bool shows_progress, names_files;
    bool shows_pixels; /**< A viewer reads them, so they must be in the host's memory. */
    replay_viewer *viewers;
    nzio_writer *writer; /**< NULL without --output. */
    bool writer_failed;

    /* The progress bar reads these from a thread of its own. */
    _Atomic uint64_t frames;
    _Atomic int permille; /**< The part done; negative if that is unknown. */

    uint64_t pixels;
    uint64_t class_points[NZ_MAX_CLASSES + 1], class_blobs[NZ_MAX_CLASSES + 1]; /**< By number. */
    uint32_t last_id;
    uint32_t width, height;
    bool size_changed;
    gint64 started_us, ended_us;
    gint64 arrived_us;    /**< When the latest frame came from its source. */
    GWeakRef camera;      /**< The nzv4l2src, while there is one. */
    char *camera_summary; /**< Its mode and its counters. */
} replay_run;

/** For a viewer that reads the pixels. */
void replay_add_viewer(replay_run *run, replay_viewer *viewer, replay_see *see);

/** Writes and shows the record that the processor has just made of `frame`. */
bool replay_take(replay_run *run, const nz_image *frame, const nz_record *record, GError **error);

/** Whether --frames or an interrupt has ended the run. Safe from any thread. */
bool replay_has_enough(const replay_run *run);

void replay_show_progress(const replay_run *run);
/** The lines on blobs, ids and classes, as far as the run has any. */
void replay_print_targets(const replay_run *run, FILE *stream);
void replay_print_summary(const replay_run *run);
