#include "cli/preview/film.h"

#include "cli/support/gstreamer.h"
#include "io/file/source.h"

#include <gst/video/video.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#define USUAL_DURATION_NS (GST_SECOND / 10)
#define MPEG4 "avenc_mpeg4 pass=quant quantizer=2"
#define MPEG4_SIDE 8190
#define COPY_BYTES 65536

typedef struct container {
    const char *extension, *elements;
    int most_side;
} container;

struct cli_film {
    const char *path;
    nzio_output *output;
    int scratch; /* Muxers go back to write their headers, which an output cannot. */
    GstElement *pipeline, *source;
    GstVideoInfo info;
    guint64 frames;
    GAsyncQueue *turns; /* Holds a token for each picture that has been encoded. */
};

static const container *container_for(const char *path)
{
    static const container known[] = {
        {".mp4", MPEG4 " ! mp4mux", MPEG4_SIDE},
        {".mkv", MPEG4 " ! matroskamux", MPEG4_SIDE},
        {".avi", MPEG4 " ! avimux", MPEG4_SIDE},
        {".webm", "vp8enc deadline=1 target-bitrate=20000000 ! webmmux", 16382},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (nzio_has_extension(path, known[i].extension))
            return &known[i];
    return NULL;
}

bool cli_film_knows(const char *path)
{
    return container_for(path) != NULL;
}

static void on_need_data(G_GNUC_UNUSED GstElement *source, G_GNUC_UNUSED guint bytes,
                         cli_film *film)
{
    g_async_queue_push(film->turns, film);
}

cli_film *cli_film_start(const char *path, nzio_output *output, GError **error)
{
    int scratch = cli_start_gstreamer(error) ? nzio_output_open_scratch(output, error) : -1;
    if (scratch < 0)
        return NULL;
    cli_film *film = g_new(cli_film, 1);
    *film = (cli_film){path, output, scratch, .turns = g_async_queue_new()};
    g_autofree char *description =
        g_strdup_printf("appsrc name=source format=time ! videoconvert ! video/x-raw,format=I420 ! "
                        "%s ! fdsink sync=false fd=%d",
                        container_for(path)->elements, scratch);
    film->pipeline = gst_parse_launch_full(description, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);
    if (!film->pipeline) {
        g_prefix_error(error, "cannot write %s, though a .png would do: ", path);
        cli_film_free(film);
        return NULL;
    }
    film->source = gst_bin_get_by_name(GST_BIN(film->pipeline), "source");
    g_signal_connect(film->source, "need-data", G_CALLBACK(on_need_data), film);
    return film;
}

/* False if an error comes before the end of the stream, or within `patience`. */
static bool goes_well(const cli_film *film, GstClockTime patience, GError **error)
{
    g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
        GST_ELEMENT_BUS(film->pipeline), patience, GST_MESSAGE_ERROR | GST_MESSAGE_EOS);
    if (!message || GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS)
        return true;
    g_autoptr(GError) failure = NULL;
    g_autofree char *debug = NULL;
    gst_message_parse_error(message, &failure, &debug);
    /* The system's own reason is in the debugging text, after a place in GStreamer's source. */
    const char *cause = debug ? strchr(debug, '\n') : NULL;
    return NZIO_FAIL(error, NZ_ERROR_FILE, "cannot write %s: %s", film->path,
                     cause ? cause + 1 : failure->message);
}

static void begin(cli_film *film, cairo_surface_t *picture, gint64 duration_ns)
{
    /* Chroma comes in pairs of pixels, and MPEG-4 has 16 bits for a rate. */
    gst_video_info_set_format(&film->info,
                              G_BYTE_ORDER == G_LITTLE_ENDIAN ? GST_VIDEO_FORMAT_BGRx
                                                              : GST_VIDEO_FORMAT_xRGB,
                              GST_ROUND_UP_2(MAX(cairo_image_surface_get_width(picture), 16)),
                              GST_ROUND_UP_2(MAX(cairo_image_surface_get_height(picture), 16)));
    double rate = (double)GST_SECOND / (double)(duration_ns > 0 ? duration_ns : USUAL_DURATION_NS);
    film->info.fps_n = (gint)lrint(CLAMP(rate, 1, 240) * 100);
    film->info.fps_d = 100;
    g_autoptr(GstCaps) caps = gst_video_info_to_caps(&film->info);
    g_object_set(film->source, "caps", caps, NULL);
    gst_element_set_state(film->pipeline, GST_STATE_PLAYING);
}

/* A picture that is larger than the first is shrunk to fit. */
static GstBuffer *copy_picture(const cli_film *film, cairo_surface_t *picture)
{
    const GstVideoInfo *info = &film->info;
    guint8 *pixels = g_malloc0(info->size);
    cairo_surface_t *copy = cairo_image_surface_create_for_data(
        pixels, CAIRO_FORMAT_RGB24, info->width, info->height, info->stride[0]);
    cairo_t *cairo = cairo_create(copy);
    double fit = MIN((double)info->width / cairo_image_surface_get_width(picture),
                     (double)info->height / cairo_image_surface_get_height(picture));
    cairo_scale(cairo, MIN(fit, 1), MIN(fit, 1));
    cairo_set_source_surface(cairo, picture, 0, 0);
    cairo_paint(cairo);
    cairo_destroy(cairo);
    cairo_surface_destroy(copy);
    return gst_buffer_new_wrapped(pixels, info->size);
}

static GstClockTime time_of(const cli_film *film, guint64 frame)
{
    return gst_util_uint64_scale(frame, GST_SECOND * film->info.fps_d, film->info.fps_n);
}

bool cli_film_add(cli_film *film, cairo_surface_t *picture, gint64 duration_ns, GError **error)
{
    int width = cairo_image_surface_get_width(picture), most = container_for(film->path)->most_side;
    int height = cairo_image_surface_get_height(picture);
    if (film->frames == 0 && MAX(width, height) > most)
        return NZIO_FAIL(error, NZ_ERROR_LIMIT,
                         "cannot write %s: the frame is %dx%d, and such a video holds at most %d "
                         "pixels a side; use a .png",
                         film->path, width, height, most);
    if (film->frames == 0)
        begin(film, picture, duration_ns);
    /* appsrc's own way of waiting would never end after an error downstream. */
    while (!g_async_queue_timeout_pop(film->turns, G_USEC_PER_SEC / 10))
        if (!goes_well(film, 0, error))
            return false;
    g_autoptr(GstBuffer) buffer = copy_picture(film, picture);
    GstFlowReturn flow = GST_FLOW_OK;
    GST_BUFFER_PTS(buffer) = time_of(film, film->frames);
    GST_BUFFER_DURATION(buffer) = time_of(film, ++film->frames) - GST_BUFFER_PTS(buffer);
    g_signal_emit_by_name(film->source, "push-buffer", buffer, &flow);
    return true;
}

bool cli_film_finish(cli_film *film, GError **error)
{
    GstFlowReturn flow = GST_FLOW_OK;
    g_signal_emit_by_name(film->source, "end-of-stream", &flow);
    if (!goes_well(film, GST_CLOCK_TIME_NONE, error))
        return false;
    char bytes[COPY_BYTES];
    ssize_t size = 0;
    for (off_t at = 0; (size = pread(film->scratch, bytes, sizeof bytes, at)) > 0; at += size)
        if (!nzio_output_write(film->output, bytes, (size_t)size, error))
            return false;
    return size == 0 || nzio_output_fail(film->output, error);
}

void cli_film_free(cli_film *film)
{
    if (film->pipeline) {
        gst_element_set_state(film->pipeline, GST_STATE_NULL);
        gst_object_unref(film->source);
        gst_object_unref(film->pipeline);
    }
    g_async_queue_unref(film->turns);
    close(film->scratch);
    g_free(film);
}
