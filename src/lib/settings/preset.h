/* Preset files: `name = value` lines and # comments. docs/reference/inputs.md has the rest. */
#pragma once

#include "lib/settings/layer.h"

typedef struct nz_shipped_preset {
    const char *name, *text;
} nz_shipped_preset;

/* The files of config/, and then a NULL name. The build makes this. */
extern const nz_shipped_preset nz_shipped_presets[];

/*
 * Reads that file, whose paths are relative to its folder; or if there is none, the shipped preset
 * of that name. On failure `layer` may be partly filled.
 */
nz_status nz_preset_read(const char *path, nz_layer *layer);
nz_status nz_preset_read_shipped(const char *name, nz_layer *layer);
