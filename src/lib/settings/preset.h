/* Preset files: `name = value` lines and # comments. docs/presets.md has the other spellings. */
#ifndef NZ_SETTINGS_PRESET_H
#define NZ_SETTINGS_PRESET_H

#include "lib/settings/settings.h"

/* Paths in the file are relative to its folder. On failure `layer` may be partly filled. */
nz_status nz_preset_read(const char *path, nz_layer *layer);

#endif
