/* The library's settings table as properties, which any thread may set while frames flow. */
#ifndef GST_NZ_OPTIONS_H
#define GST_NZ_OPTIONS_H

#include <gst/gst.h>
#include <nonzero/compactor.h>

typedef struct GstNzOptions GstNzOptions;

/** The property for a row of the table. */
GParamSpec *gst_nz_options_describe(const nz_setting *setting);

GstNzOptions *gst_nz_options_new(void);
void gst_nz_options_free(GstNzOptions *options);

/** A value that the library refuses holds back every change, until a good one replaces it. */
void gst_nz_options_set(GstNzOptions *options, const nz_setting *setting, const GValue *value);
void gst_nz_options_get(GstNzOptions *options, const nz_setting *setting, GValue *value);

/** Replaces every value with a copy of `settings`, or with its default if that is NULL. */
void gst_nz_options_replace(GstNzOptions *options, const nz_settings *settings);

/** Makes the next gst_nz_options_apply() ask for a new compactor. */
void gst_nz_options_outdate(GstNzOptions *options);

/** Ends a group of changes. Until then no frame sees any of them. */
void gst_nz_options_commit(GstNzOptions *options);

/** Reads the tables' files again, and finds every fault that needs no frame to show. */
gboolean gst_nz_options_check(GstNzOptions *options, GError **error);

/**
 * If the values are refused but others have run since gst_nz_options_check(), this uses those, and
 * says why in `refusal`.
 */
nz_compactor *gst_nz_options_create(GstNzOptions *options, const nz_shape *shape, GError **refusal,
                                    GError **error);

/**
 * Gives `compactor` what has changed since it was created. False if that takes a new one. Changes
 * that are refused leave it as it was, and set `refusal` once. With none this is one atomic read.
 */
gboolean gst_nz_options_apply(GstNzOptions *options, nz_compactor *compactor, const nz_shape *shape,
                              GError **refusal);

#endif
