/* Videos, and the pictures that have no reader of their own here, through FFmpeg's libraries. */
#pragma once

#include "io/read/samples/page.h"

typedef struct nzio_frame {
    const nz_image *image;        /**< NULL after the last frame. */
    int64_t time_ns, duration_ns; /**< NZ_TIME_NONE if unknown. */
    double progress;              /**< The part of the input that has been read, or negative. */
} nzio_frame;

/** YUV that names no matrix is BT.709 above this height, and otherwise BT.601. */
#define NZIO_TALLEST_STANDARD_DEFINITION 576

/** So many of the latest frames keep their pixels. */
#define NZIO_MOVIE_FRAMES 4

typedef struct nzio_movie nzio_movie;

/** What a container shows without being decoded. */
typedef struct nzio_survey {
    bool is_plain;    /**< Pictures or raw frames, which need no video decoder. */
    uint64_t packets; /**< Before any fault. Each is a frame, or rarely a field or a hidden one. */
} nzio_survey;

/**
 * The table of the module "ffmpeg". Errors name the file. Their code is NZ_ERROR_ARGUMENT only if
 * FFmpeg does not know what kind of file it is.
 */
typedef struct nzio_movies {
    /** Only the start of the file is read, and nothing is decoded. */
    bool (*is_picture)(nzio_source *source);

    /**
     * `track` counts the video tracks from 0; a negative one is the first, with a note if there are
     * more. With `reading->say`, only one movie may be open at a time.
     */
    nzio_movie *(*open)(nzio_source *source, const nzio_reading *reading, int track,
                        GError **error);
    /** A cut or a failure is reported after all the frames before it. */
    bool (*next)(nzio_movie *movie, nzio_frame *frame, GError **error);
    /** Notes any damage that the decoder passed over, up to the frames that were used. */
    void (*note_damage)(const nzio_movie *movie, uint64_t frames_used);
    void (*close)(nzio_movie *movie);

    /** For another decoder's sake: gives the notes of `open`, and fails where `next` would. */
    bool (*survey)(nzio_source *source, const nzio_reading *reading, int track, nzio_survey *survey,
                   GError **error);
} nzio_movies;
