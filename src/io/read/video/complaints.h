/* FFmpeg's log, which is where it names the cause of a failure, and often the only sign of one. */
#pragma once

#include <libavcodec/avcodec.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct nzio_complaints {
    char latest[160];     /**< From any part of FFmpeg; empty if there was none. */
    bool from_decoder;    /**< Since the last nzio_complaints_take(). */
    bool at_end;          /**< The demuxer complained when it ran out of bytes, */
    int64_t first_offset; /**< or it did so earlier, at this byte. Otherwise 0. */
} nzio_complaints;

/** Takes over the process's one log, and forgets what it held. */
void nzio_complaints_start(void);

/** What has been logged since then. Safe while decoders run in other threads. */
nzio_complaints nzio_complaints_take(void);

/**
 * Before version 6, FFmpeg may not flag a frame that it has patched, but logs that it has. Number
 * each packet with the first, and ask the second about each frame.
 */
#if LIBAVCODEC_VERSION_MAJOR < 60
void nzio_complaints_number_packet(AVCodecContext *decoder);
bool nzio_complaints_name_frame(const AVFrame *frame);
#else
#define nzio_complaints_number_packet(decoder) ((void)0)
#define nzio_complaints_name_frame(frame) false
#endif
