/* A compactor's settings, which any thread may set while frames flow. */
#pragma once

#include "plugins/base/mask_sample.h"
#include "plugins/base/setting_properties.h"

#include <nonzero/compactor.h>

typedef struct GstNzLiveSettings GstNzLiveSettings;

GstNzLiveSettings *gst_nz_live_settings_new(void);
void gst_nz_live_settings_free(GstNzLiveSettings *options);

/** A value that the library refuses holds back every change, until a good one replaces it. */
void gst_nz_live_settings_set(GstNzLiveSettings *options, const nz_setting *setting,
                              const GValue *value);
void gst_nz_live_settings_get(GstNzLiveSettings *options, const nz_setting *setting, GValue *value);

/** Replaces every value with a copy of `settings`, or with its default if that is NULL. */
void gst_nz_live_settings_replace(GstNzLiveSettings *options, const nz_settings *settings);

/** Makes the next gst_nz_live_settings_apply() ask for a new compactor. */
void gst_nz_live_settings_outdate(GstNzLiveSettings *options);

/** Ends a group of changes. Until then no frame sees any of them. */
void gst_nz_live_settings_commit(GstNzLiveSettings *options);

/** Reads the tables' files again, and finds every fault that needs no frame to show. */
gboolean gst_nz_live_settings_check(GstNzLiveSettings *options, GError **error);

/**
 * If the values are refused but others have run since gst_nz_live_settings_check(), this uses
 * those, and says why in `refusal`.
 */
nz_compactor *gst_nz_live_settings_create(GstNzLiveSettings *options, const nz_shape *shape,
                                          GError **refusal, GError **error);

/**
 * Gives `compactor` what has changed since it was created. False if that takes a new one. Changes
 * that are refused leave it as it was, and set `refusal` once. With none this is one atomic read.
 */
gboolean gst_nz_live_settings_apply(GstNzLiveSettings *options, nz_compactor *compactor,
                                    const nz_shape *shape, GError **refusal);

/** With backend=auto, makes new compactors take the CPU until the next check. False otherwise. */
gboolean gst_nz_live_settings_leave_gpu(GstNzLiveSettings *options);

/** Takes over a mask, to use from the next frame in place of that of the settings. */
void gst_nz_live_settings_set_mask(GstNzLiveSettings *options, GstNzMaskSample mask);
