/* nzoverlay: draws the points of an annotated frame, and their blobs, on that frame. */
#include "lib/record/items.h"
#include "plugins/base/canvas.h"
#include "plugins/base/element_class.h"
#include "plugins/base/processing.h"
#include "plugins/memory/frame_info.h"

#include <gst/video/gstvideofilter.h>
#include <math.h>

#define DEFAULT_COLOR 0xff00ffU /* Few scenes are magenta. */
#define DEFAULT_BLOB_COLOR 0x00ff00U
#define WHITE 0xffffffU
#define MAX_RADIUS 64
#define CROSS_ARM 3

G_DECLARE_FINAL_TYPE(GstNzOverlay, gst_nz_overlay, GST, NZ_OVERLAY, GstVideoFilter)

typedef struct {
    guint color;
    guint radius;
    gboolean blobs;
    guint blob_color;
    gboolean stretch;
} Style;

struct _GstNzOverlay {
    GstVideoFilter parent;
    Style style; /* Under the object lock. */
    GstNzProcessing processing;
    gboolean has_warned;
};

G_DEFINE_TYPE(GstNzOverlay, gst_nz_overlay, GST_TYPE_VIDEO_FILTER)

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS(gst_nz_overlay_parent_class)

static void draw_points(GstVideoFrame *frame, const nz_points *points, const Style *style)
{
    GstNzCanvas canvas = gst_nz_canvas_new(frame, style->color);
    gint radius = (gint)style->radius;

    for (uint32_t i = 0; i < points->count; i++) {
        uint32_t x, y;

        nz_list_position(points, i, &x, &y);
        gst_nz_canvas_fill(&canvas, (gint)x - radius, (gint)y - radius, (gint)x + radius,
                           (gint)y + radius);
    }
}

/* A box just outside each blob, and a cross on its centroid. */
static void draw_blobs(GstVideoFrame *frame, const nz_blob_list *found, const Style *style)
{
    GstNzCanvas canvas = gst_nz_canvas_new(frame, style->blob_color);

    for (uint32_t i = 0; i < found->count; i++) {
        const nz_blob *blob = &found->items[i];
        gint left = blob->left - 1;
        gint top = blob->top - 1;
        gint right = blob->right + 1;
        gint bottom = blob->bottom + 1;
        gint x = (gint)lround(blob->x);
        gint y = (gint)lround(blob->y);

        gst_nz_canvas_fill(&canvas, left, top, right, top);
        gst_nz_canvas_fill(&canvas, left, bottom, right, bottom);
        gst_nz_canvas_fill(&canvas, left, top, left, bottom);
        gst_nz_canvas_fill(&canvas, right, top, right, bottom);
        gst_nz_canvas_fill(&canvas, x - CROSS_ARM, y, x + CROSS_ARM, y);
        gst_nz_canvas_fill(&canvas, x, y - CROSS_ARM, x, y + CROSS_ARM);
    }
}

static GstFlowReturn draw(GstNzOverlay *self, GstVideoFrame *frame, const nz_record *list,
                          const Style *style)
{
    draw_points(frame, &list->points, style);
    if (!style->blobs)
        return GST_FLOW_OK;
    const nz_record *found = gst_nz_processing_find_blobs(&self->processing, list);
    if (!found)
        return GST_FLOW_ERROR;
    draw_blobs(frame, &found->blobs, style);
    return GST_FLOW_OK;
}

/* NULL if the frame's list can be drawn. */
static const char *find_obstacle(const GstNzListMeta *meta, const GstVideoInfo *info)
{
    if (!meta)
        return "a frame has no list to draw; put nzannotate just before nzoverlay";
    if (meta->record.points.coords_type == NZ_COORDS_NONE)
        return "a list with coords=none cannot be drawn; set coords to xy or index";
    if (meta->record.points.width != (uint32_t)info->width ||
        meta->record.points.height != (uint32_t)info->height)
        return "a frame was resized after its list was made; put nzannotate just before nzoverlay";
    return NULL;
}

static GstFlowReturn transform_frame_ip(GstVideoFilter *filter, GstVideoFrame *frame)
{
    GstNzOverlay *self = GST_NZ_OVERLAY(filter);
    const GstNzListMeta *meta = gst_buffer_get_nz_list_meta(frame->buffer);
    const char *obstacle = find_obstacle(meta, &frame->info);

    GST_OBJECT_LOCK(self);
    Style style = self->style;
    GST_OBJECT_UNLOCK(self);

    if (!obstacle && style.stretch && GST_VIDEO_INFO_IS_GRAY(&frame->info)) {
        gst_nz_canvas_stretch_grey(frame);
        style.color = style.blob_color = WHITE;
    }
    if (!obstacle)
        return draw(self, frame, &meta->record, &style);
    if (!self->has_warned) {
        self->has_warned = TRUE;
        GST_NZ_WARN(self, STREAM, FORMAT, "%s", obstacle);
    }
    return GST_FLOW_OK;
}

static GstNzProcessing *processing_of(gpointer element)
{
    return &GST_NZ_OVERLAY(element)->processing;
}

static gboolean start(GstBaseTransform *transform)
{
    GST_NZ_OVERLAY(transform)->has_warned = FALSE;
    return gst_nz_processing_start(processing_of(transform));
}

static gboolean stop(GstBaseTransform *transform)
{
    gst_nz_processing_stop(processing_of(transform));
    return TRUE;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    if (id >= GST_NZ_FIRST_FIELD)
        gst_nz_set_field(object, id, value, spec);
    else
        gst_nz_processing_set(processing_of(object), id, value);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    if (id >= GST_NZ_FIRST_FIELD)
        gst_nz_get_field(object, id, value, spec);
    else
        gst_nz_processing_get(processing_of(object), id, value);
}

static void dispatch_properties_changed(GObject *object, guint count, GParamSpec **specs)
{
    gst_nz_processing_commit(processing_of(object));
    G_OBJECT_CLASS(PARENT_CLASS)->dispatch_properties_changed(object, count, specs);
}

static void finalize(GObject *object)
{
    gst_nz_processing_clear(processing_of(object));
    G_OBJECT_CLASS(gst_nz_overlay_parent_class)->finalize(object);
}

#define AT(member) offsetof(GstNzOverlay, style.member)

static const GstNzField fields[] = {
    {"color", G_TYPE_UINT, AT(color), "The colour of points, as 0xRRGGBB", DEFAULT_COLOR, 0,
     G_MAXUINT32},
    {"radius", G_TYPE_UINT, AT(radius), "Pixels to add on each side of a point", 0, 0, MAX_RADIUS},
    {"blobs", G_TYPE_BOOLEAN, AT(blobs), "Also draw each blob's box and centroid"},
    {"blob-color", G_TYPE_UINT, AT(blob_color), "The colour of blobs, as 0xRRGGBB",
     DEFAULT_BLOB_COLOR, 0, G_MAXUINT32},
    {"stretch", G_TYPE_BOOLEAN, AT(stretch),
     "Stretch a grey frame so that it can be seen, and draw in white"},
    {NULL},
};

static void gst_nz_overlay_class_init(GstNzOverlayClass *klass)
{
    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);

    object_class->set_property = set_property;
    object_class->get_property = get_property;
    object_class->dispatch_properties_changed = dispatch_properties_changed;
    object_class->finalize = finalize;
    gst_nz_install_fields(object_class, fields, GST_PARAM_MUTABLE_PLAYING);
    gst_nz_processing_install(object_class, NZ_RECORD_BLOBS);
    gst_element_class_set_static_metadata(
        element_class, "Draw lists", "Filter/Effect/Video",
        "Draws the points that nzannotate attached, and their blobs", GST_NZ_AUTHOR);
    gst_nz_add_pad_template(element_class, GST_PAD_SINK, gst_nz_raw_caps());
    gst_nz_add_pad_template(element_class, GST_PAD_SRC, gst_nz_raw_caps());
    GST_BASE_TRANSFORM_CLASS(klass)->start = start;
    GST_BASE_TRANSFORM_CLASS(klass)->stop = stop;
    GST_VIDEO_FILTER_CLASS(klass)->transform_frame_ip = transform_frame_ip;
}

static void gst_nz_overlay_init(GstNzOverlay *self)
{
    gst_nz_processing_init(&self->processing, GST_ELEMENT(self), NZ_RECORD_BLOBS);
}
