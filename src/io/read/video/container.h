/* A source as FFmpeg's container. FFmpeg is given its bytes, never a name, and opens nothing else.
 */
#pragma once

#include "io/read/video/complaints.h"
#include "io/read/video/movie.h"

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

#define NZIO_HEAD_BYTES 128

typedef struct nzio_container {
    nzio_reading reading;
    nzio_source *source;
    uint64_t position;
    char head[NZIO_HEAD_BYTES + 1]; /**< The first bytes, which a pipe forgets. */
    AVIOContext *io;
    AVFormatContext *context;
    bool is_guess;   /**< FFmpeg is far from sure what kind of file this is. */
    bool is_picture; /**< A format of still pictures, of which a file may hold several. */
    /** Each stream as the header describes it. FFmpeg replaces that with what a decoder assumes. */
    struct nzio_stated_colour {
        enum AVColorSpace matrix;
        enum AVColorRange range;
    } * stated;
    unsigned stated_count;

    AVStream *track;
    bool has_started; /**< It has given a packet. */
    uint64_t packets; /**< Of the track, so far, and meant to be shown. */
    uint64_t skipped; /**< Those before its first key frame, which are not among them. */
    uint64_t end;     /**< The offset after its latest packet. */
    bool is_short;    /**< A packet of any track lacked some of its bytes. */
    AVPacket *key;    /**< For H.265, its latest key frame. */
    AVPacket *ahead;  /**< Unless it is empty, the next packet. */
    bool has_ended;   /**< Nothing follows that, */
    GError *ending;   /**< and this is why, unless the input is whole. */
} nzio_container;

/** Reads the header. The container must stay where it is. Close it whatever the result. */
bool nzio_container_open(nzio_container *container, nzio_source *source,
                         const nzio_reading *reading, GError **error);
void nzio_container_close(nzio_container *container);

/** Whether FFmpeg's name for the container is one of `names`, which are joined by commas. */
bool nzio_container_is(const nzio_container *container, const char *names);

/** Whether it is a raw stream or MPEG's, in which only the next frame's start ends a frame. */
bool nzio_container_lacks_lengths(const nzio_container *container);

/** What FFmpeg has logged, if this container may use the process's log. */
nzio_complaints nzio_container_complaints(const nzio_container *container);

/** Why FFmpeg returned `code`, in its own words. Free it with g_free(). */
char *nzio_container_cause(const nzio_container *container, int code);

/** These set the error for an input of no known kind, or for a cut one, and return false. */
bool nzio_container_refuse(const nzio_container *container, GError **error);
bool nzio_container_report_cut(const nzio_container *container, GError **error);

/** As `is_picture` in movie.h. */
bool nzio_holds_pictures(nzio_source *source);
