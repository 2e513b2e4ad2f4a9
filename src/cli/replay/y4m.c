/* appsrc ! queue ! nzcompact. A pool recycles the frames. */
#include "cli/replay/y4m.h"

#include "cli/replay/pipeline.h"

#include <gst/video/video.h>
#include <string.h>

#define FRAME_TAG "FRAME"

enum {
    LONGEST_LINE = 1024,
    LARGEST_FRAME_BYTES = 1 << 30,
};

typedef struct y4m_source {
    replay_pipeline *pipeline;
    replay_input *input;
    GstVideoInfo info;
    GstBufferPool *pool;
    uint64_t frames;
    bool ended; /**< GStreamer 1.14 asks for data once more after the end. */
} y4m_source;

static GstVideoFormat find_format(const char *colour)
{
    static const char *const names[][2] = {
        {"420", "I420"},         {"420jpeg", "I420"},     {"420mpeg2", "I420"},
        {"420paldv", "I420"},    {"411", "Y41B"},         {"422", "Y42B"},
        {"444", "Y444"},         {"420p10", "I420_10LE"}, {"422p10", "I422_10LE"},
        {"444p10", "Y444_10LE"}, {"420p12", "I420_12LE"}, {"422p12", "I422_12LE"},
        {"444p12", "Y444_12LE"}, {"444p16", "Y444_16LE"}, {"mono", "GRAY8"},
        {"mono9", "GRAY16_LE"},  {"mono10", "GRAY16_LE"}, {"mono12", "GRAY16_LE"},
        {"mono16", "GRAY16_LE"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (strcmp(colour, names[i][0]) == 0)
            return gst_video_format_from_string(names[i][1]);
    return GST_VIDEO_FORMAT_UNKNOWN;
}

/* The rest of the first field that starts with `key`. */
static const char *find_field(char **fields, const char *key, const char *absent)
{
    for (; *fields; fields++)
        if (g_str_has_prefix(*fields, key))
            return *fields + strlen(key);
    return absent;
}

static void set_rate(GstVideoInfo *info, const char *ratio)
{
    char *colon = NULL;
    uint64_t frames = g_ascii_strtoull(ratio, &colon, 10);
    uint64_t seconds = *colon == ':' ? g_ascii_strtoull(colon + 1, NULL, 10) : 0;
    bool known = frames <= G_MAXINT && seconds > 0 && seconds <= G_MAXINT;
    info->fps_n = known ? (int)frames : 0;
    info->fps_d = known ? (int)seconds : 1;
}

/* GStreamer pads each row, and Y4M does not. */
static void pack_planes(GstVideoInfo *info)
{
    info->size = 0;
    for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES(info); plane++) {
        info->offset[plane] = info->size;
        info->stride[plane] =
            GST_VIDEO_INFO_COMP_WIDTH(info, plane) * GST_VIDEO_INFO_COMP_PSTRIDE(info, plane);
        info->size += (gsize)info->stride[plane] * (gsize)GST_VIDEO_INFO_COMP_HEIGHT(info, plane);
    }
}

static bool parse_header(const char *header, GstVideoInfo *info, GError **error)
{
    g_auto(GStrv) fields = g_strsplit_set(header, " \n", -1);
    const char *colour = find_field(fields, "C", "420");
    GstVideoFormat format = find_format(colour);
    if (format == GST_VIDEO_FORMAT_UNKNOWN)
        return NZIO_FAIL(error, NZ_ERROR_DATA,
                         "the Y4M format C%s cannot be read; use grey, or YUV of 8, 10 or 12 bits",
                         colour);

    const char *across = find_field(fields, "W", "0"), *down = find_field(fields, "H", "0");
    uint64_t width = g_ascii_strtoull(across, NULL, 10), height = g_ascii_strtoull(down, NULL, 10);
    bool sized = MIN(width, height) > 0 && MAX(width, height) <= UINT16_MAX &&
                 width * height <= LARGEST_FRAME_BYTES;
    gst_video_info_init(info);
    if (!sized || !gst_video_info_set_format(info, format, (guint)width, (guint)height) ||
        info->size > LARGEST_FRAME_BYTES)
        return NZIO_FAIL(error, NZ_ERROR_LIMIT,
                         "the Y4M size is %sx%s, but a side must be 1 to 65535 and a frame at "
                         "most 1 GiB",
                         across, down);
    pack_planes(info);
    set_rate(info, find_field(fields, "F", ""));
    if (strcmp(find_field(fields, "XCOLORRANGE=", ""), "FULL") == 0)
        info->colorimetry.range = GST_VIDEO_COLOR_RANGE_0_255;
    return true;
}

uint64_t replay_y4m_frame_bytes(const char *header)
{
    GstVideoInfo info;
    return parse_header(header, &info, NULL) ? info.size : 0;
}

static bool read_exactly(const y4m_source *y4m, void *bytes, size_t size, GError **error)
{
    for (size_t done = 0, count = 0; done < size; done += count) {
        if (!replay_input_read(y4m->input, (char *)bytes + done, size - done, &count, error))
            return false;
        if (count == 0)
            return NZIO_FAIL(error, NZ_ERROR_INCOMPLETE,
                             "%s is truncated after %s frames; --frames N reads the frames "
                             "before the cut",
                             y4m->input->name, cli_count(y4m->frames).text);
    }
    return true;
}

/* Reads a line that starts with `tag`. At the end of the input it is left empty. */
static bool read_line(const y4m_source *y4m, const char *tag, char *line, GError **error)
{
    size_t length = 0, shortest = strlen(tag) + 1;
    line[0] = '\0';
    if (!replay_input_read(y4m->input, line, shortest, &length, error))
        return false;
    if (length == 0)
        return true;
    if (!read_exactly(y4m, line + length, shortest - length, error))
        return false;

    bool tagged = memcmp(line, tag, strlen(tag)) == 0;
    for (length = shortest; tagged && line[length - 1] != '\n' && length < LONGEST_LINE; length++)
        if (!read_exactly(y4m, line + length, 1, error))
            return false;
    line[length] = '\0';
    return (tagged && line[length - 1] == '\n') ||
           NZIO_FAIL(error, NZ_ERROR_DATA, "%s is damaged after %s frames: a %s line is missing",
                     y4m->input->name, cli_count(y4m->frames).text, tag);
}

static GstClockTime frame_time(const GstVideoInfo *info, uint64_t frame)
{
    return gst_util_uint64_scale(frame, (uint64_t)info->fps_d * GST_SECOND, (uint64_t)info->fps_n);
}

/* NULL at the end of the input, too. */
static GstBuffer *read_frame(y4m_source *y4m, GError **error)
{
    char line[LONGEST_LINE + 1];
    if (!read_line(y4m, FRAME_TAG, line, error) || !line[0])
        return NULL;

    GstVideoInfo *info = &y4m->info;
    g_autoptr(GstBuffer) buffer = NULL;
    GstMapInfo map;
    if (gst_buffer_pool_acquire_buffer(y4m->pool, &buffer, NULL) != GST_FLOW_OK ||
        !gst_buffer_map(buffer, &map, GST_MAP_WRITE)) {
        nzio_set_error(error, NZ_ERROR_MEMORY, "no memory for a frame of %s", y4m->input->name);
        return NULL;
    }
    bool whole = read_exactly(y4m, map.data, info->size, error);
    gst_buffer_unmap(buffer, &map);
    if (!whole)
        return NULL;

    replay_describe_planes(buffer, info);
    if (info->fps_n > 0) {
        GST_BUFFER_PTS(buffer) = frame_time(info, y4m->frames);
        GST_BUFFER_DURATION(buffer) = frame_time(info, y4m->frames + 1) - GST_BUFFER_PTS(buffer);
    }
    y4m->frames++;
    return g_steal_pointer(&buffer);
}

static void on_need_data(GstElement *appsrc, G_GNUC_UNUSED guint wanted, y4m_source *y4m)
{
    if (y4m->ended)
        return;
    g_autoptr(GError) error = NULL;
    bool has_enough = y4m->frames == y4m->pipeline->job->frame_limit;
    g_autoptr(GstBuffer) buffer = has_enough ? NULL : read_frame(y4m, &error);
    GstFlowReturn flow = GST_FLOW_OK;
    y4m->ended = !buffer;
    y4m->pipeline->permille = (int)(replay_input_fraction(y4m->input) * 1000);
    if (buffer)
        g_signal_emit_by_name(appsrc, "push-buffer", buffer, &flow);
    else if (error)
        replay_pipeline_end(y4m->pipeline, error);
    else
        g_signal_emit_by_name(appsrc, "end-of-stream", &flow);
}

static bool build(y4m_source *y4m, GError **error)
{
    g_autoptr(GstCaps) caps = gst_video_info_to_caps(&y4m->info);
    GstElement *appsrc = cli_add_element(y4m->pipeline->bin, "appsrc", error);
    GstElement *queue = appsrc ? replay_pipeline_add_queue(y4m->pipeline, error) : NULL;
    if (!queue)
        return false;
    g_object_set(appsrc, "caps", caps, "format", GST_FORMAT_TIME, NULL);
    g_signal_connect(appsrc, "need-data", G_CALLBACK(on_need_data), y4m);
    gst_element_link(appsrc, queue);

    GstStructure *config = gst_buffer_pool_get_config(y4m->pool);
    gst_buffer_pool_config_set_params(config, NULL, (guint)y4m->info.size, 0, 0);
    gst_buffer_pool_set_config(y4m->pool, config);
    gst_buffer_pool_set_active(y4m->pool, TRUE);
    return true;
}

bool replay_y4m(replay_job *job, GError **error)
{
    g_autoptr(replay_pipeline) pipeline = replay_pipeline_new(job, error);
    y4m_source y4m = {.pipeline = pipeline, .input = &job->input};
    char header[LONGEST_LINE + 1];
    if (!pipeline || !read_line(&y4m, REPLAY_Y4M_MAGIC, header, error))
        return false;
    if (!parse_header(header, &y4m.info, error)) {
        g_prefix_error(error, "%s: ", job->input.name);
        return false;
    }

    g_autoptr(GstBufferPool) pool = gst_buffer_pool_new();
    y4m.pool = pool;
    bool done = build(&y4m, error) && replay_pipeline_run(pipeline, error);
    gst_buffer_pool_set_active(pool, FALSE);
    return done;
}
