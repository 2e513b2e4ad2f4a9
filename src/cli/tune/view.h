/* The frame that the page shows: its picture, mask, blobs, histograms and exact values. */
#pragma once

#include "cli/support/samples.h"
#include "cli/tune/http.h"
#include "cli/tune/playing.h"
#include "io/write/contrast.h"

/** Start it zeroed, but for `http`. */
typedef struct tune_view {
    const tune_http *http;
    uint64_t serial;       /**< Of the shot that it shows, or 0. */
    GString *json;         /**< The members that describe that shot. */
    cli_channels channels; /**< Its own pixels. */
    cli_samples
        signals; /**< What `min` and `max` are tested against. Clear it when the rule changes. */
    bool has_history; /**< The signals are then from the frames shown, and so not exact. */
    nzio_contrast contrast;
    double colorimetry; /**< That `channels` reads by. */
} tune_view;

/** Shows `shot`, unless it already does. */
bool tune_view_show(tune_view *view, const tune_shot *shot, const nz_settings *settings,
                    GError **error);

/** Adds the values of a pixel, if the frame has it. */
void tune_view_probe(const tune_view *view, uint64_t x, uint64_t y, GString *json);

void tune_view_clear(tune_view *view);
