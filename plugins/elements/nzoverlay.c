/* nzoverlay: draws the points of an annotated frame, and their blobs, on that frame. */
#include "io/write/marks.h"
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

/* A canvas for each class's colour, or all alike where there are no classes. */
typedef struct {
    GstNzCanvas of_class[NZIO_CLASS_COLOURS];
} Inks;

static Inks mix_inks(GstVideoFrame *frame, gboolean has_classes, guint rgb)
{
    Inks inks;

    for (int i = 0; i < NZIO_CLASS_COLOURS; i++)
        inks.of_class[i] = gst_nz_canvas_new(frame, has_classes ? nzio_class_colour(i) : rgb);
    return inks;
}

static void draw_points(GstVideoFrame *frame, const nz_points *points, const Style *style)
{
    const gboolean has_classes = points->flags & NZ_POINTS_CLASSES;
    const Inks inks = mix_inks(frame, has_classes, style->color);
    const gint radius = (gint)style->radius;

    for (uint32_t i = 0; i < points->count; i++) {
        guint class_number = has_classes ? (guint)(gint)nz_list_value(points, i) : 0;
        uint32_t x, y;

        nz_list_position(points, i, &x, &y);
        gst_nz_canvas_fill(&inks.of_class[class_number % NZIO_CLASS_COLOURS], (gint)x - radius,
                           (gint)y - radius, (gint)x + radius, (gint)y + radius);
    }
}

static void fill(const void *canvas, int left, int top, int right, int bottom)
{
    gst_nz_canvas_fill(canvas, left, top, right, bottom);
}

/* A box just outside each blob, a cross on its centroid, and its id. */
static void draw_blobs(GstVideoFrame *frame, const nz_blob_list *found, const Style *style)
{
    const gboolean has_classes = found->classes && !style->stretch;
    const Inks inks = mix_inks(frame, has_classes, style->blob_color);
    const GstNzCanvas black = gst_nz_canvas_new(frame, 0);

    for (uint32_t i = 0; i < found->count; i++) {
        const GstNzCanvas *ink =
            &inks.of_class[has_classes ? (guint)found->classes[i] % NZIO_CLASS_COLOURS : 0];
        const nz_blob *blob = &found->items[i];
        gint left = blob->left - 1, right = blob->right + 1, x = (gint)lround(blob->x);
        gint top = blob->top - 1, bottom = blob->bottom + 1, y = (gint)lround(blob->y);

        fill(ink, left, top, right, top);
        fill(ink, left, bottom, right, bottom);
        fill(ink, left, top, left, bottom);
        fill(ink, right, top, right, bottom);
        fill(ink, x - CROSS_ARM, y, x + CROSS_ARM, y);
        fill(ink, x, y - CROSS_ARM, x, y + CROSS_ARM);
        nzio_draw_id(found, i, fill, ink, &black);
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

    gboolean has_ids;
    g_object_get(self, "ids", &has_ids, NULL);
    style.blobs |= has_ids;
    style.stretch = style.stretch && GST_VIDEO_INFO_IS_GRAY(&frame->info);
    if (!obstacle && style.stretch) {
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
    {"color", G_TYPE_UINT, AT(color), "The colour of points with no class, as 0xRRGGBB",
     DEFAULT_COLOR, 0, G_MAXUINT32},
    {"radius", G_TYPE_UINT, AT(radius), "Pixels to add on each side of a point", 0, 0, MAX_RADIUS},
    {"blobs", G_TYPE_BOOLEAN, AT(blobs),
     "Also draw each blob's box, centroid and id; ids implies it"},
    {"blob-color", G_TYPE_UINT, AT(blob_color), "The colour of blobs with no class, as 0xRRGGBB",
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
