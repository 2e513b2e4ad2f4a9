/* What the classes of all elements share. */
#pragma once

#include "plugins/memory/messages.h"

#include <nonzero/gst.h>

/** The author in each element's metadata. */
#define GST_NZ_AUTHOR "The nonzero project"

/** Records as a stream of bytes, cut into buffers anywhere. */
#define GST_NZ_RECORDING_MEDIA_TYPE "application/x-nonzero-recording"

/** Adds the template of an always-present pad named "sink" or "src". Takes over `caps`. */
void gst_nz_add_pad_template(GstElementClass *element_class, GstPadDirection direction,
                             GstCaps *caps);

/** A property that is a plain member of its element, under the object lock. */
typedef struct {
    const char *name;
    GType type; /**< A boolean, a guint, an enum, or a string that the element must free. */
    gsize offset;
    const char *help;
    guint usual, least, most; /**< The default of all but a string, and the range of a guint. */
    const char *usual_text;
} GstNzField;

/** The numbers of fields start here. An element's other properties have lower ones. */
#define GST_NZ_FIRST_FIELD 0x10000

/** A NULL name ends `fields`. `mutability` is GST_PARAM_MUTABLE_READY or _PLAYING. */
void gst_nz_install_fields(GObjectClass *object_class, const GstNzField *fields,
                           GParamFlags mutability);
void gst_nz_set_field(GObject *object, guint id, const GValue *value, GParamSpec *spec);
void gst_nz_get_field(GObject *object, guint id, GValue *value, GParamSpec *spec);

/** Installs a read-only guint64 property. Its name and help must last for good. */
void gst_nz_install_counter(GObjectClass *object_class, guint id, const char *name,
                            const char *help);

/** Adds the pad of that template to an element whose base class does not. */
GstPad *gst_nz_add_pad(GstElement *element, const char *name);

/** Maps a buffer and reads its record, or posts the error. After success the caller unmaps it. */
gboolean gst_nz_map_record(GstElement *element, GstBuffer *buffer, GstMapInfo *map,
                           nz_record *record);

/** Posts an error of the library's or the readers', in the domain and code that suit it. */
GstFlowReturn gst_nz_post_error(GstElement *element, nz_status status, const char *message);
