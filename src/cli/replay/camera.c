#include "cli/replay/camera.h"

#include "camera/formats.h"
#include "cli/replay/pipeline.h"

#include <string.h>

#define MAX_SIDE 65535
#define MIN_RATE 0.001
#define MAX_RATE 100000

/** What was asked for; 0 or NULL leaves the choice to the camera. */
typedef struct replay_camera {
    const nz_camera_format *format;
    bool by_code; /**< The format was named by its V4L2 code, so no other of its name will do. */
    uint64_t width, height;
    double rate;
} replay_camera;

static bool parse_format(replay_camera *camera, const char *text, GError **error)
{
    for (size_t i = 0; (camera->format = nz_camera_format_at(i)); i++)
        if (strcmp(camera->format->name, text) == 0)
            return true;
    camera->format = nz_camera_format_find(text);
    camera->by_code = true;
    return camera->format ||
           CLI_WRONG_USAGE(error,
                           "--format is '%s' but must be an uncompressed format such as GRAY8, Y10 "
                           "or YUYV; 'nonzero doctor' lists each camera's",
                           text);
}

static bool parse_flags(replay_camera *camera, const cli_args *args, GError **error)
{
    const char *flag =
        cli_value(args, "reconnect") ? "reconnect" : cli_flag_of_stage(args, NZ_STAGE_CAMERA);
    if (!replay_is_camera(args->operands[0]))
        return !flag ||
               CLI_WRONG_USAGE(error, "--%s is for a camera, such as /dev/video0, not for %s", flag,
                               args->operands[0]);
    const char *format = cli_value(args, "format");
    const char *rate = cli_value(args, "rate");
    if ((format && !parse_format(camera, format, error)) ||
        !cli_integer(args, "width", 1, MAX_SIDE, &camera->width, error) ||
        !cli_integer(args, "height", 1, MAX_SIDE, &camera->height, error) ||
        !cli_number(args, "rate", &camera->rate, error))
        return false;
    return !rate || (camera->rate >= MIN_RATE && camera->rate <= MAX_RATE) ||
           CLI_WRONG_USAGE(error, "--rate is %s but must be from %g to %d", rate, MIN_RATE,
                           MAX_RATE);
}

bool replay_camera_check(const cli_args *args, GError **error)
{
    return parse_flags(&(replay_camera){0}, args, error);
}

static GstCaps *wanted_caps(const replay_camera *camera)
{
    GstCaps *caps = gst_caps_from_string("video/x-raw; video/x-bayer");
    int frames = 0;
    int seconds = 0;

    if (camera->format)
        gst_caps_set_simple(caps, "format", G_TYPE_STRING, camera->format->name, NULL);
    if (camera->width)
        gst_caps_set_simple(caps, "width", G_TYPE_INT, (int)camera->width, NULL);
    if (camera->height)
        gst_caps_set_simple(caps, "height", G_TYPE_INT, (int)camera->height, NULL);
    gst_util_double_to_fraction(camera->rate, &frames, &seconds);
    if (frames)
        gst_caps_set_simple(caps, "framerate", GST_TYPE_FRACTION, frames, seconds, NULL);
    return caps;
}

/* The pad forgets its caps when the pipeline stops. */
static void remember_caps(GstPad *pad, G_GNUC_UNUSED GParamSpec *spec, GstCaps **latest)
{
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    if (caps)
        gst_caps_replace(latest, caps);
}

static char *summarise_camera(GstElement *source, const GstCaps *caps)
{
    static const char *const counters[][2] = {
        {"frames-lost", "lost"},  {"frames-damaged", "damaged"}, {"frames-copied", "copied"},
        {"restarts", "restarts"}, {"reconnects", "reconnects"},
    };
    const GstStructure *mode = gst_caps_get_structure(caps, 0);
    GString *text = g_string_new(gst_structure_get_string(mode, "format"));
    int frames = 0;
    int seconds = 1;

    if (gst_structure_get_fraction(mode, "framerate", &frames, &seconds) && frames)
        g_string_append_printf(text, " at %.4g frames/s", (double)frames / seconds);
    for (size_t i = 0; i < G_N_ELEMENTS(counters); i++) {
        guint64 count = 0;
        g_object_get(source, counters[i][0], &count, NULL);
        g_string_append_printf(text, "%s %s %s", i ? "," : ";", cli_count(count).text,
                               counters[i][1]);
    }
    return g_string_free(text, FALSE);
}

bool replay_live(replay_run *run, const cli_args *args, GError **error)
{
    replay_camera camera = {0};
    g_autoptr(replay_pipeline) pipeline = replay_pipeline_new(run, error);
    GstElement *source = pipeline ? cli_add_element(pipeline->bin, "nzv4l2src", error) : NULL;
    GstElement *filter = source ? cli_add_element(pipeline->bin, "capsfilter", error) : NULL;
    if (!filter || !parse_flags(&camera, args, error))
        return false;

    g_autoptr(GstCaps) wanted = wanted_caps(&camera);
    g_autoptr(GstCaps) given = NULL;
    g_autoptr(GstPad) pad = gst_element_get_static_pad(source, "src");
    g_object_set(source, "device", run->input.path, "reconnect",
                 cli_value(args, "reconnect") != NULL, "pixel-format",
                 camera.by_code ? camera.format->code : NULL, NULL);
    g_object_set(source, "controls", nz_settings_get(args->settings, "controls"), NULL);
    g_object_set(filter, "caps", wanted, NULL);
    g_signal_connect(pad, "notify::caps", G_CALLBACK(remember_caps), &given);
    gst_element_link(source, filter);
    g_weak_ref_set(&run->camera, source);

    bool done = replay_pipeline_run(pipeline, filter, error);
    if (given)
        run->camera_summary = summarise_camera(source, given);
    return done;
}
