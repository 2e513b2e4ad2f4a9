/* Files that hold frames among other things, in which FFmpeg would find a raw stream. */
#pragma once

#include "io/file/source.h"

/** Whether it is a ROS 1 bag, or the MCAP or SQLite file of a ROS 2 bag. */
bool nzio_is_bag(nzio_source *source);

/** Says that `name` is a bag and what reads one, and returns false. */
bool nzio_refuse_bag(const char *name, GError **error);

/** Fails for a bag, an archive or the like, saying what it is. */
bool nzio_check_not_foreign(nzio_source *source, GError **error);
