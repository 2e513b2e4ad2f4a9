/* nzexpand: lists back into grey video. Each record's header decides the frame's size and depth. */
#include "lib/record/items.h"
#include "plugins/base/element_class.h"
#include "plugins/memory/wrapper_pool.h"

#include <gst/video/video.h>

/* A header alone can ask for a frame of gigabytes. */
#define MAX_PIXELS (G_GUINT64_CONSTANT(16384) * 16384)
#define OUTPUT_CAPS GST_VIDEO_CAPS_MAKE("{ GRAY8, " GST_VIDEO_NE(GRAY16) " }")

G_DECLARE_FINAL_TYPE(GstNzExpand, gst_nz_expand, GST, NZ_EXPAND, GstElement)

struct _GstNzExpand {
    GstElement parent;
    GstPad *sinkpad;
    GstPad *srcpad;
    gboolean binary; /* Under the object lock. */

    /* The streaming thread's. */
    gint fps_n, fps_d;
    GstVideoInfo info; /* Of the pool's frames. */
    GstBufferPool *pool;
};

G_DEFINE_TYPE(GstNzExpand, gst_nz_expand, GST_TYPE_ELEMENT)

static gboolean describe_frame(GstNzExpand *self, const nz_record *record, gboolean binary,
                               GstVideoInfo *info)
{
    const nz_points *points = &record->points;
    gboolean deep = !binary && points->sample_type == NZ_SAMPLE_UINT16;
    const char *obstacle = NULL;

    if (record->kind != NZ_RECORD_POINTS)
        obstacle = "it holds no points; take the lists from before nzblobs";
    else if (points->coords_type == NZ_COORDS_NONE)
        obstacle = "it has no coordinates; set coords to xy or index";
    else if (!binary && nz_sample_size(points->sample_type) > sizeof(guint16))
        obstacle = "no video format holds its 32-bit values; set binary=true";
    else if ((guint64)points->width * points->height > MAX_PIXELS)
        obstacle = "the limit is 16384 x 16384 pixels";
    if (obstacle) {
        GST_NZ_FAIL(self, STREAM, FORMAT, "cannot expand the list of a %ux%u frame: %s",
                    points->width, points->height, obstacle);
        return FALSE;
    }
    gst_video_info_init(info);
    gst_video_info_set_format(
        info, deep ? gst_video_format_from_string(GST_VIDEO_NE(GRAY16)) : GST_VIDEO_FORMAT_GRAY8,
        points->width, points->height);
    info->fps_n = self->fps_n;
    info->fps_d = self->fps_d;
    return TRUE;
}

static gboolean follows_caps(GstEvent *event)
{
    return GST_EVENT_IS_STICKY(event) && GST_EVENT_TYPE(event) > GST_EVENT_CAPS &&
           GST_EVENT_TYPE(event) != GST_EVENT_EOS;
}

static gboolean send_held_event(G_GNUC_UNUSED GstPad *pad, GstEvent **event, gpointer srcpad)
{
    if (follows_caps(*event))
        gst_pad_push_event(srcpad, gst_event_ref(*event));
    return TRUE;
}

static gboolean has_caps_of(GstPad *pad, const GstCaps *caps)
{
    g_autoptr(GstCaps) current = gst_pad_get_current_caps(pad);

    return current && gst_caps_is_equal(current, caps);
}

static GstFlowReturn negotiate(GstNzExpand *self, GstVideoInfo *info)
{
    g_autoptr(GstCaps) caps = gst_video_info_to_caps(info);
    gboolean is_first = !gst_pad_has_current_caps(self->srcpad);

    g_clear_pointer(&self->pool, gst_nz_pool_close);
    /* A flush discards the caps. With no pool, the next record sends them again. */
    if (!gst_pad_push_event(self->srcpad, gst_event_new_caps(caps)) &&
        !has_caps_of(self->srcpad, caps))
        return GST_FLOW_FLUSHING;
    if (is_first)
        gst_pad_sticky_events_foreach(self->sinkpad, send_held_event, self->srcpad);

    /* Drawing is scattered writes, which suit plain memory better than a sink's own. */
    self->info = *info;
    self->pool = gst_nz_pool_open(gst_video_buffer_pool_new(), caps, info->size, 0);
    return gst_buffer_pool_is_active(self->pool) ? GST_FLOW_OK : GST_FLOW_NOT_NEGOTIATED;
}

static void draw(const GstVideoInfo *info, const nz_points *points, gboolean binary, guint8 *pixels)
{
    memset(pixels, 0, info->size);
    for (uint32_t i = 0; i < points->count; i++) {
        uint32_t x, y;

        nz_list_position(points, i, &x, &y);
        gpointer row = pixels + (gsize)y * info->stride[0];
        if (binary)
            ((guint8 *)row)[x] = G_MAXUINT8;
        else if (points->sample_type == NZ_SAMPLE_UINT8)
            ((guint8 *)row)[x] = ((const guint8 *)points->values)[i];
        else
            ((guint16 *)row)[x] = ((const guint16 *)points->values)[i];
    }
}

static GstFlowReturn expand(GstNzExpand *self, const nz_record *record, GstBuffer **frame)
{
    GST_OBJECT_LOCK(self);
    gboolean binary = self->binary;
    GST_OBJECT_UNLOCK(self);
    GstVideoInfo info;
    GstMapInfo pixels;

    if (!describe_frame(self, record, binary, &info))
        return GST_FLOW_ERROR;

    gboolean is_negotiated = self->pool && gst_video_info_is_equal(&info, &self->info);
    GstFlowReturn flow = is_negotiated ? GST_FLOW_OK : negotiate(self, &info);
    if (flow == GST_FLOW_OK)
        flow = gst_buffer_pool_acquire_buffer(self->pool, frame, NULL);
    if (flow == GST_FLOW_OK && gst_buffer_map(*frame, &pixels, GST_MAP_WRITE)) {
        draw(&info, &record->points, binary, pixels.data);
        gst_buffer_unmap(*frame, &pixels);
    }
    return flow;
}

static GstFlowReturn chain(G_GNUC_UNUSED GstPad *pad, GstObject *parent, GstBuffer *list)
{
    GstNzExpand *self = GST_NZ_EXPAND(parent);
    GstFlowReturn flow = GST_FLOW_ERROR;
    GstBuffer *frame = NULL;
    nz_record record;
    GstMapInfo map;

    if (gst_nz_map_record(GST_ELEMENT(self), list, &map, &record)) {
        flow = expand(self, &record, &frame);
        gst_buffer_unmap(list, &map);
    }
    if (flow == GST_FLOW_OK)
        gst_buffer_copy_into(frame, list, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0,
                             -1);
    gst_buffer_unref(list);
    return flow == GST_FLOW_OK ? gst_pad_push(self->srcpad, frame) : flow;
}

static void take_framerate(GstNzExpand *self, GstEvent *event)
{
    GstCaps *caps = NULL;

    gst_event_parse_caps(event, &caps);
    if (!gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &self->fps_n,
                                    &self->fps_d)) {
        self->fps_n = 0;
        self->fps_d = 1;
    }
}

/* Our caps come with the first record. Events that must follow them wait on the sink pad. */
static gboolean sink_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    GstNzExpand *self = GST_NZ_EXPAND(parent);
    gboolean has_caps = gst_pad_has_current_caps(self->srcpad);

    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS)
        take_framerate(self, event);
    else if (has_caps || !(follows_caps(event) || GST_EVENT_TYPE(event) == GST_EVENT_GAP))
        return gst_pad_event_default(pad, parent, event);
    gst_event_unref(event);
    return TRUE;
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition)
{
    GstStateChangeReturn result =
        GST_ELEMENT_CLASS(gst_nz_expand_parent_class)->change_state(element, transition);

    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
        g_clear_pointer(&GST_NZ_EXPAND(element)->pool, gst_nz_pool_close);
    return result;
}

static void gst_nz_expand_class_init(GstNzExpandClass *klass)
{
    static const GstNzField fields[] = {
        {"binary", G_TYPE_BOOLEAN, offsetof(GstNzExpand, binary),
         "Draw every point as 255, whatever its value"},
        {NULL},
    };
    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);

    object_class->set_property = gst_nz_set_field;
    object_class->get_property = gst_nz_get_field;
    gst_nz_install_fields(object_class, fields, GST_PARAM_MUTABLE_PLAYING);
    gst_element_class_set_static_metadata(element_class, "Expand lists", "Decoder/Video",
                                          "Turns lists back into frames of the kept pixels",
                                          GST_NZ_AUTHOR);
    gst_nz_add_pad_template(element_class, GST_PAD_SINK,
                            gst_caps_new_empty_simple(GST_NZ_LIST_MEDIA_TYPE));
    gst_nz_add_pad_template(element_class, GST_PAD_SRC, gst_caps_from_string(OUTPUT_CAPS));
    element_class->change_state = change_state;
}

static void gst_nz_expand_init(GstNzExpand *self)
{
    self->fps_d = 1;
    self->sinkpad = gst_nz_add_pad(GST_ELEMENT(self), "sink");
    gst_pad_set_chain_function(self->sinkpad, chain);
    gst_pad_set_event_function(self->sinkpad, sink_event);
    self->srcpad = gst_nz_add_pad(GST_ELEMENT(self), "src");
    gst_pad_use_fixed_caps(self->srcpad);
}
