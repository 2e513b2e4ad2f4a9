/* A folder of images as a sequence of frames. */
#pragma once

#include "io/read/samples/reading.h"

/**
 * The paths of a folder's images in natural order; the array owns them. A file counts if its
 * content or its extension is an image's, so that a damaged frame is an error when it is read and
 * never a silent gap. Hidden files and subfolders are left out. A folder with no image is an error.
 * `reading`, unless it is NULL, is told of the files left out and of a doubtful order.
 */
GPtrArray *nzio_folder_list(const char *folder, const nzio_reading *reading, GError **error);

/** Whether a file of this name is a frame of its folder, whatever it holds. */
bool nzio_is_frame_name(const char *name);
