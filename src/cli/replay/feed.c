/*
 * appsrc ! nzcompact. appsrc asks for a frame only after the last one has been through the whole
 * pipeline, so the decoder's own pixels can be lent to it.
 */
#include "cli/replay/feed.h"

#include "cli/replay/direct.h"
#include "cli/replay/pipeline.h"
#include "cli/support/samples.h"

#include <gst/video/video.h>
#include <string.h>

/* GStreamer counts a frame's bytes in an int. */
#define MOST_PIXELS (G_MAXINT / 16)

typedef struct feeder {
    replay_pipeline *pipeline;
    replay_next_frame next;
    void *source;
    nz_stamp stamp;
    nz_shape shape;    /**< Of the latest frame, */
    GstVideoInfo info; /**< and the same for GStreamer, */
    bool is_accepted;  /**< if nzcompact takes such frames. */
    replay_direct direct;
    bool ended; /**< GStreamer 1.14 asks for data once more after the end. */
} feeder;

static GstVideoFormat video_format(const char *name)
{
    if (strcmp(name, "uint8") == 0)
        return GST_VIDEO_FORMAT_GRAY8;
    return gst_video_format_from_string(strcmp(name, "uint16") == 0 ? NZIO_NATIVE("GRAY16") : name);
}

/* False if GStreamer has no such format, or the frame is too large. */
static bool describe(const nz_shape *shape, GstVideoInfo *info)
{
    GstVideoFormat format = video_format(shape->format);
    gst_video_info_init(info);
    if (format == GST_VIDEO_FORMAT_UNKNOWN || shape->width * shape->height > MOST_PIXELS ||
        !gst_video_info_set_format(info, format, (guint)shape->width, (guint)shape->height))
        return false;
    if (GST_VIDEO_INFO_IS_YUV(info)) {
        info->colorimetry.matrix = shape->flags & NZ_SHAPE_BT2020  ? GST_VIDEO_COLOR_MATRIX_BT2020
                                   : shape->flags & NZ_SHAPE_BT709 ? GST_VIDEO_COLOR_MATRIX_BT709
                                                                   : GST_VIDEO_COLOR_MATRIX_BT601;
        info->colorimetry.range = shape->flags & NZ_SHAPE_FULL_RANGE ? GST_VIDEO_COLOR_RANGE_0_255
                                                                     : GST_VIDEO_COLOR_RANGE_16_235;
    }
    return true;
}

static void follow_shape(feeder *self, GstElement *appsrc, const nz_shape *shape)
{
    if (cli_same_shape(&self->shape, shape))
        return;
    self->shape = *shape;
    g_autoptr(GstCaps) caps =
        describe(shape, &self->info) ? gst_video_info_to_caps(&self->info) : NULL;
    self->is_accepted = caps && replay_pipeline_accepts(self->pipeline, caps);
    if (self->is_accepted)
        g_object_set(appsrc, "caps", caps, NULL);
}

static gsize plane_rows(const GstVideoInfo *info, guint plane)
{
    guint component = 0;
    while (GST_VIDEO_INFO_COMP_PLANE(info, component) != plane)
        component++;
    return (gsize)GST_VIDEO_INFO_COMP_HEIGHT(info, component);
}

static void lend_frame(GstElement *appsrc, GstVideoInfo *info, const nz_image *image)
{
    g_autoptr(GstBuffer) buffer = gst_buffer_new();
    for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES(info); plane++) {
        gsize size = (gsize)image->strides[plane] * plane_rows(info, plane);
        info->offset[plane] = gst_buffer_get_size(buffer);
        info->stride[plane] = (gint)image->strides[plane];
        gst_buffer_append_memory(buffer, gst_memory_new_wrapped(GST_MEMORY_FLAG_READONLY,
                                                                (void *)image->planes[plane], size,
                                                                0, size, NULL, NULL));
    }
    gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_INFO_FORMAT(info),
                                   (guint)info->width, (guint)info->height,
                                   GST_VIDEO_INFO_N_PLANES(info), info->offset, info->stride);
    GstFlowReturn flow = GST_FLOW_OK;
    g_signal_emit_by_name(appsrc, "push-buffer", buffer, &flow);
}

static void on_need_data(GstElement *appsrc, G_GNUC_UNUSED guint wanted, feeder *self)
{
    replay_job *job = self->pipeline->job;
    g_autoptr(GError) error = NULL;
    nzio_frame frame;
    if (self->ended)
        return;
    while (!replay_has_enough(job) && self->next(self->source, &frame, &error) && frame.image) {
        self->pipeline->permille = (int)(frame.progress * 1000);
        self->stamp = (nz_stamp){.frame = job->frames,
                                 .time_ns = frame.time_ns,
                                 .duration_ns = frame.duration_ns,
                                 .capture_ns = NZ_TIME_NONE};
        if (!replay_show_frame(job, frame.image, &error))
            break;
        follow_shape(self, appsrc, &frame.image->shape);
        /* GStreamer cannot describe rows that are stored from the bottom up. */
        if (self->is_accepted && frame.image->strides[0] > 0) {
            /* A change of format restarts a reference, here as it does within nzcompact. */
            replay_direct_stop(&self->direct);
            lend_frame(appsrc, &self->info, frame.image);
            return;
        }
        if (!replay_direct_compact(&self->direct, frame.image, self->stamp, &error))
            break;
    }
    self->ended = true;
    if (!error)
        replay_direct_end(&self->direct);
    replay_pipeline_end(self->pipeline, error);
}

bool replay_feed(replay_job *job, replay_next_frame next, void *source, GError **error)
{
    g_autoptr(replay_pipeline) pipeline = replay_pipeline_new(job, error);
    GstElement *appsrc = pipeline ? cli_add_element(pipeline->bin, "appsrc", error) : NULL;
    if (!appsrc)
        return false;

    feeder self = {.pipeline = pipeline, .next = next, .source = source, .direct = {.job = job}};
    pipeline->stamp = &self.stamp;
    g_object_set(appsrc, "format", GST_FORMAT_TIME, NULL);
    g_signal_connect(appsrc, "need-data", G_CALLBACK(on_need_data), &self);
    gst_element_link(appsrc, pipeline->compact);

    bool done = replay_pipeline_run(pipeline, error);
    replay_direct_stop(&self.direct);
    return done;
}
