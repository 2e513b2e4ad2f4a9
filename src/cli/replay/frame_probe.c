/* Shows the job's viewers the frames that reach nzcompact from a camera or a GStreamer decoder. */
#include "cli/replay/pipeline.h"

#include <gst/video/video.h>

static bool show_bayer(replay_job *job, GstBuffer *buffer, const GstStructure *fields,
                       GError **error)
{
    const GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
    gint width = 0, height = 0;
    GstMapInfo map;

    if (!gst_structure_get(fields, "width", G_TYPE_INT, &width, "height", G_TYPE_INT, &height,
                           NULL) ||
        !gst_buffer_map(buffer, &map, GST_MAP_READ))
        return NZIO_FAIL(error, NZ_ERROR_DATA, "cannot map a frame to look at it");
    nz_image image = {{gst_structure_get_string(fields, "format"), (guint)width, (guint)height},
                      {map.data + (meta ? meta->offset[0] : 0)},
                      {meta ? meta->stride[0] : (ptrdiff_t)map.size / height}};
    bool shown = replay_show_frame(job, &image, error);
    gst_buffer_unmap(buffer, &map);
    return shown;
}

static bool show_video(replay_job *job, GstBuffer *buffer, const GstCaps *caps, GError **error)
{
    GstVideoInfo info;
    GstVideoFrame frame;

    if (gst_caps_features_contains(gst_caps_get_features(caps, 0), "memory:NVMM"))
        return NZIO_FAIL(error, NZ_ERROR_DATA,
                         "frames in NVMM cannot be previewed or inspected; leave out --decoder");
    if (!gst_video_info_from_caps(&info, caps) ||
        !gst_video_frame_map(&frame, &info, buffer, GST_MAP_READ))
        return NZIO_FAIL(error, NZ_ERROR_DATA, "cannot map a frame to look at it");
    GstVideoColorimetry colours = info.colorimetry;
    nz_image image = {{GST_VIDEO_INFO_NAME(&info), (guint)info.width, (guint)info.height}};
    if (GST_VIDEO_INFO_IS_YUV(&info))
        image.shape.flags =
            (colours.range == GST_VIDEO_COLOR_RANGE_0_255 ? NZ_SHAPE_FULL_RANGE : 0) |
            (colours.matrix == GST_VIDEO_COLOR_MATRIX_BT709 ? NZ_SHAPE_BT709 : 0) |
            (colours.matrix == GST_VIDEO_COLOR_MATRIX_BT2020 ? NZ_SHAPE_BT2020 : 0);
    for (guint plane = 0; plane < GST_VIDEO_FRAME_N_PLANES(&frame); plane++) {
        image.planes[plane] = frame.data[plane];
        image.strides[plane] = frame.info.stride[plane];
    }
    bool shown = replay_show_frame(job, &image, error);
    gst_video_frame_unmap(&frame);
    return shown;
}

GstPadProbeReturn replay_probe_frame(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    replay_pipeline *pipeline = data;
    GstBuffer *buffer = GST_PAD_PROBE_INFO_BUFFER(info);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    g_autoptr(GError) error = NULL;

    if (pipeline->ended || !caps)
        return GST_PAD_PROBE_OK;
    const GstStructure *fields = gst_caps_get_structure(caps, 0);
    pipeline->ended = !(gst_structure_has_name(fields, "video/x-bayer")
                            ? show_bayer(pipeline->job, buffer, fields, &error)
                            : show_video(pipeline->job, buffer, caps, &error));
    if (pipeline->ended)
        replay_pipeline_end(pipeline, error);
    return GST_PAD_PROBE_OK;
}
