/* The library's settings as properties, and the values that they hold. */
#pragma once

#include <gst/gst.h>
#include <nonzero/settings.h>

/** The property shows the setting's range, but lets any value through for the library to judge. */
GParamSpec *gst_nz_setting_property(const nz_setting *setting, gboolean is_live);

/** The owner does the locking. */
typedef struct {
    nz_settings *settings;
    GHashTable *refusals; /**< From a setting's name to why its latest value was refused. */
} GstNzValues;

void gst_nz_values_init(GstNzValues *values);
void gst_nz_values_clear(GstNzValues *values);

/** `name` must last for good. A refusal stands until a good value replaces it. */
void gst_nz_values_set(GstNzValues *values, const char *name, const GValue *value);
void gst_nz_values_get(const GstNzValues *values, const char *name, GValue *value);

/** Any one of the refusals, or NULL. */
const char *gst_nz_values_refusal(const GstNzValues *values);
