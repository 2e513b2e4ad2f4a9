/* One video track's packets, from a container that can make FFmpeg open nothing else. */
#pragma once

#include "io/read/video/byte_source.h"
#include "io/read/video/complaints.h"

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

typedef struct nzio_demuxer {
    nzio_reading reading;
    nzio_byte_source source;
    AVFormatContext *container;
    AVStream *track;
    bool is_guess;    /**< FFmpeg is far from sure what kind of file this is. */
    bool is_picture;  /**< A format of still pictures, of which a file may hold several. */
    uint64_t packets; /**< Of the track, so far, and meant to be shown. */
    uint64_t end;     /**< The offset after its latest packet. */
    bool is_short;    /**< The latest packet of any track lacked some of its bytes. */
} nzio_demuxer;

/** As `open` in movie.h. The demuxer must stay where it is. Close it whatever the result. */
bool nzio_demuxer_open(nzio_demuxer *demuxer, const nzio_stream *stream,
                       const nzio_reading *reading, int track, GError **error);
void nzio_demuxer_close(nzio_demuxer *demuxer);

/** Reads the track's next packet. False at the end, with an error unless the input is whole. */
bool nzio_demuxer_next(nzio_demuxer *demuxer, AVPacket *packet, GError **error);

/** Whether the container has this name in FFmpeg, or a list of names that starts with it. */
bool nzio_demuxer_is(const nzio_demuxer *demuxer, const char *name);

/** Why FFmpeg returned `code`, in its own words. Free it with g_free(). */
char *nzio_demuxer_cause(const nzio_demuxer *demuxer, int code);

/** Sets the error for an input of no known kind, and returns false. */
bool nzio_demuxer_refuse(const nzio_demuxer *demuxer, GError **error);

/** Whether a stream is of still pictures. Only its start is read, and nothing is decoded. */
bool nzio_is_picture_stream(const nzio_stream *stream, const char *name);
