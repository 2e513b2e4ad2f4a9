/* Preset files: `name = value` lines, and comments that start with #. */
#ifndef NZ_CORE_PRESET_H
#define NZ_CORE_PRESET_H

#include "core/settings.h"

/* On failure `layer` may be partly filled. */
nz_status nz_preset_read(const char *path, nz_layer *layer);

/* Parses `text` in place. Paths in it are relative to the folder of `path`. */
nz_status nz_preset_parse(char *text, const char *path, nz_layer *layer);

#endif
