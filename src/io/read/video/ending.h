/* Tells a cut container from a whole one, since FFmpeg ends several kinds alike either way. */
#pragma once

#include "io/read/video/container.h"

/**
 * For one that has given its last packet, and whose source's size is known. `was_noticed`
 * says that FFmpeg itself wanted more bytes.
 */
bool nzio_is_cut(const nzio_container *container, bool was_noticed);
