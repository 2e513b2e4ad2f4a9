/*
 * YUV4MPEG2, the usual way to pipe raw frames. GStreamer's reader is absent from some systems,
 * refuses grey and anything above 8 bits, and can drop the last frames.
 */
#pragma once

#include "cli/replay/job.h"

#define REPLAY_Y4M_MAGIC "YUV4MPEG2 "

/** The size of the frames that a stream's first line describes, or 0 if it cannot be read. */
uint64_t replay_y4m_frame_bytes(const char *header);

bool replay_y4m(replay_job *job, GError **error);
