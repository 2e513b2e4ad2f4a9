/* Preset files: `name = value` lines and # comments. docs/reference/inputs.md has the rest. */
#pragma once

#include "lib/settings/layer.h"

/* Paths in the file are relative to its folder. On failure `layer` may be partly filled. */
nz_status nz_preset_read(const char *path, nz_layer *layer);
