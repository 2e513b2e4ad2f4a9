/* Tells a cut container from a whole one, since FFmpeg ends several kinds alike either way. */
#pragma once

#include "io/read/video/container.h"

/**
 * For one that has given its last packet, and whose source's size is known. `was_noticed`
 * says that FFmpeg itself wanted more bytes.
 */
bool nzio_is_cut(const nzio_container *container, bool was_noticed);

/** So many zeros, where a container has something else, stand for bytes that were lost. */
#define NZIO_LOST_ZEROS 32

/** Whether the source's last bytes are zeros, as where a power failure kept them from the disk. */
bool nzio_ends_in_zeros(const nzio_container *container);

/** For a cut container: whether the packet that FFmpeg gave last may lack its end. */
bool nzio_last_packet_is_short(const nzio_container *container);

/** Whether an H.265 frame lacks its end. `key` is the latest key frame before it, or empty. */
bool nzio_h265_frame_is_short(const AVCodecParameters *video, const AVPacket *key,
                              const AVPacket *last);
