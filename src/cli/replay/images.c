/*
 * appsrc ! nzcompact, fed with decoded pages. appsrc asks for a page only after the last one has
 * been through the whole pipeline, so the decoder's own pixels can be lent to it.
 */
#include "cli/replay/direct.h"
#include "cli/replay/pages.h"
#include "cli/replay/pipeline.h"

#include <gst/video/video.h>
#include <string.h>

typedef struct image_source {
    replay_pipeline *pipeline;
    replay_pages *pages;
    replay_direct direct;
    bool compacting; /**< A failure now would not name the image. */
    bool ended;      /**< GStreamer 1.14 asks for data once more after the end. */
} image_source;

static GstVideoFormat video_format(const char *name)
{
    if (strcmp(name, "uint8") == 0)
        return GST_VIDEO_FORMAT_GRAY8;
    if (strcmp(name, "uint16") == 0)
        return G_BYTE_ORDER == G_LITTLE_ENDIAN ? GST_VIDEO_FORMAT_GRAY16_LE
                                               : GST_VIDEO_FORMAT_GRAY16_BE;
    return gst_video_format_from_string(name);
}

/* Describes a page to GStreamer. False if it has no such format, or the page is too large. */
static bool describe(const nz_image *page, size_t page_bytes, GstVideoInfo *info)
{
    GstVideoFormat format = video_format(page->shape.format);
    gst_video_info_init(info);
    if (format == GST_VIDEO_FORMAT_UNKNOWN || page_bytes > G_MAXINT / 2 ||
        !gst_video_info_set_format(info, format, (guint)page->shape.width,
                                   (guint)page->shape.height))
        return false;
    if (GST_VIDEO_INFO_IS_YUV(info)) {
        info->colorimetry.matrix = GST_VIDEO_COLOR_MATRIX_BT601;
        info->colorimetry.range = page->shape.flags & NZ_SHAPE_FULL_RANGE
                                      ? GST_VIDEO_COLOR_RANGE_0_255
                                      : GST_VIDEO_COLOR_RANGE_16_235;
    }
    for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES(info); plane++) {
        info->offset[plane] =
            (gsize)((const char *)page->planes[plane] - (const char *)page->planes[0]);
        info->stride[plane] =
            GST_VIDEO_INFO_COMP_WIDTH(info, plane) * GST_VIDEO_INFO_COMP_PSTRIDE(info, plane);
    }
    return true;
}

/* False if nzcompact cannot take the page. */
static bool push_page(image_source *images, GstElement *appsrc, const nz_image *page)
{
    size_t size = nzio_images_page_bytes(images->pages->current);
    GstVideoInfo info;
    g_autoptr(GstCaps) caps = describe(page, size, &info) ? gst_video_info_to_caps(&info) : NULL;
    if (!caps || !replay_pipeline_accepts(images->pipeline, caps))
        return false;

    /* A change of format restarts a reference, here as it does within nzcompact. */
    replay_direct_stop(&images->direct);
    g_autoptr(GstBuffer) buffer = gst_buffer_new_wrapped_full(
        GST_MEMORY_FLAG_READONLY, (void *)page->planes[0], size, 0, size, NULL, NULL);
    replay_describe_planes(buffer, &info);
    GstFlowReturn flow = GST_FLOW_OK;
    g_object_set(appsrc, "caps", caps, NULL);
    g_signal_emit_by_name(appsrc, "push-buffer", buffer, &flow);
    return true;
}

static void on_need_data(GstElement *appsrc, G_GNUC_UNUSED guint wanted, image_source *images)
{
    const replay_job *job = images->pipeline->job;
    g_autoptr(GError) error = NULL;
    const nz_image *page = NULL;
    if (images->ended)
        return;
    images->compacting = false;
    while (!replay_has_enough(job) && replay_pages_next(images->pages, &page, &error) && page) {
        images->pipeline->permille = (int)(replay_pages_fraction(images->pages) * 1000);
        images->compacting = true;
        if (push_page(images, appsrc, page))
            return;
        if (!replay_direct_compact(&images->direct, page, &error))
            break;
        images->compacting = false;
    }
    images->ended = true;
    replay_pipeline_end(images->pipeline, error);
}

bool replay_images(replay_job *job, GError **error)
{
    g_auto(replay_pages) pages = {0};
    if (!replay_pages_init(&pages, &job->input, error))
        return false;
    g_autoptr(replay_pipeline) pipeline = replay_pipeline_new(job, error);
    GstElement *appsrc = pipeline ? cli_add_element(pipeline->bin, "appsrc", error) : NULL;
    if (!appsrc)
        return false;

    image_source images = {.pipeline = pipeline, .pages = &pages, .direct = {.job = job}};
    pipeline->stills = true;
    g_object_set(appsrc, "format", GST_FORMAT_TIME, NULL);
    g_signal_connect(appsrc, "need-data", G_CALLBACK(on_need_data), &images);
    gst_element_link(appsrc, pipeline->compact);

    bool done = replay_pipeline_run(pipeline, error);
    replay_direct_stop(&images.direct);
    if (!done && images.compacting && pages.opened > 1)
        g_prefix_error(error, "at %s: ", pages.name);
    return done;
}
