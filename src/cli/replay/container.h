/*
 * Tells whether a video is cut short. GStreamer's demuxers end such a stream as they do a whole
 * one, but a container is a chain of chunks that state their lengths, and the last must fit.
 */
#pragma once

#include "cli/replay/input.h"

/** More than the longest, an Ogg page's. */
#define REPLAY_CHUNK_HEADER_BYTES 288

typedef struct replay_container {
    const struct container_format *format; /**< NULL once nothing more can be told. */
    uint64_t next_chunk;                   /**< Its offset. */
    uint8_t header[REPLAY_CHUNK_HEADER_BYTES];
    size_t header_size;   /**< How much of that chunk's header has been seen. */
    uint64_t frame_bytes; /**< Of Y4M, whose chunks do not state it. */
    uint64_t stated_end;  /**< Of a Matroska segment, or 0. */
    bool is_in_gif_data;  /**< Among the short blocks that follow an image or an extension. */
    bool is_damaged;      /**< The chain breaks at `next_chunk`, before that end. */
} replay_container;

void replay_container_init(replay_container *container, const replay_input *input);

/** Shows it a pipe's bytes, in order. */
void replay_container_feed(replay_container *container, uint64_t offset, const uint8_t *bytes,
                           size_t size);

/** Checks a file, of which it reads only the headers, or a pipe that has ended. */
bool replay_container_check(replay_container *container, const replay_input *input, GError **error);
