/* A frame's own values as floats, for looking at. The library reads them, so any format will do. */
#pragma once

#include "cli/support/processing.h"

/** Start it zeroed. */
typedef struct cli_samples {
    nz_processor *processor;
    nz_shape shape;
    nz_sample_type type;
    float *values; /**< One for each pixel; NaN where `roi` or `mask` leaves it out. */
} cli_samples;

/**
 * Reads the values that `rule` would test, whatever its bounds. `changes` holds further names and
 * values in turn, then NULL. `rule` may be NULL; it and `changes` must be the same in each call.
 */
bool cli_samples_read(cli_samples *samples, const nz_image *frame, const nz_settings *rule,
                      const char *const *changes, GError **error);
void cli_samples_clear(cli_samples *samples);

/** Red, green and blue; or only the first, for a grey frame. Start it zeroed. */
typedef struct cli_channels {
    cli_samples each[3];
    bool is_colour;
} cli_channels;

/** Of `settings`, only `colorimetry` is read. */
bool cli_channels_read(cli_channels *channels, const nz_image *frame, const nz_settings *settings,
                       GError **error);
void cli_channels_clear(cli_channels *channels);
