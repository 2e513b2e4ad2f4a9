/*
 * --decoder gstreamer, for hardware decoders:
 * source ! decodebin [[! nvvidconv ! capsfilter] ! videoconvert] ! queue
 *
 * videoconvert passes on, untouched, each format that the library reads.
 */
#include "cli/replay/feed.h"
#include "cli/replay/pipeline.h"
#include "cli/replay/quirks.h"
#include "cli/support/progress.h"
#include "io/file/module.h"

#include <gst/pbutils/pbutils.h>
#include <string.h>

#define NVMM_FEATURE "memory:NVMM"

enum {
    PIPE_BLOCK_BYTES = 256 * 1024,
    QUEUED_FRAMES = 2,
};

typedef struct video_source {
    replay_pipeline *pipeline;
    replay_input *input;
    atomic_bool has_no_track, needs_ffmpeg;
    atomic_bool is_guess; /**< GStreamer is far from sure what kind of file this is. */
    atomic_int tracks;    /**< Of video, so far. */
    GstElement *convert, *queue;
    GstElement *entry;       /**< What the decoder is linked to; NULL until there is a track. */
    char *_Atomic undecoded; /**< Describes the first thing that GStreamer had no plugin for. */
    uint64_t position;       /**< In a pipe. */
} video_source;

static const char *media_type(const GstCaps *caps)
{
    return gst_caps_get_size(caps) ? gst_structure_get_name(gst_caps_get_structure(caps, 0)) : "";
}

static const char *format_name(const GstCaps *caps)
{
    const char *format = gst_structure_get_string(gst_caps_get_structure(caps, 0), "format");
    return format ? format : "unknown";
}

static void on_need_data(GstElement *appsrc, G_GNUC_UNUSED guint wanted, video_source *video)
{
    g_autoptr(GError) error = NULL;
    g_autofree uint8_t *bytes = g_malloc(PIPE_BLOCK_BYTES);
    size_t size =
        nzio_source_read(video->input->source, video->position, bytes, 1, PIPE_BLOCK_BYTES);
    GstFlowReturn flow = GST_FLOW_OK;
    video->position += size;
    if (!nzio_source_check(video->input->source, &error)) {
        replay_sink_end(&video->pipeline->sink, error);
    } else if (size == 0) {
        g_signal_emit_by_name(appsrc, "end-of-stream", &flow);
    } else {
        g_autoptr(GstBuffer) buffer =
            gst_buffer_new_wrapped(g_realloc(g_steal_pointer(&bytes), size), size);
        g_signal_emit_by_name(appsrc, "push-buffer", buffer, &flow);
    }
}

static gboolean should_decode(G_GNUC_UNUSED GstElement *decodebin, G_GNUC_UNUSED GstPad *pad,
                              GstCaps *caps, G_GNUC_UNUSED gpointer data)
{
    const char *type = media_type(caps);
    /* An MP4 file with an audio brand may still hold video. */
    bool is_sound = g_str_has_prefix(type, "audio/") && strcmp(type, "audio/x-m4a") != 0;
    return !is_sound && strcmp(type, "video/x-bayer") != 0;
}

/* Keeps hardware decoders from choosing GL, VA or CUDA memory, which nothing here can read. */
static gboolean answer_decoder(G_GNUC_UNUSED GstElement *decodebin, G_GNUC_UNUSED GstPad *pad,
                               GstElement *element, GstQuery *query, G_GNUC_UNUSED gpointer data)
{
    GstElementFactory *factory = gst_element_get_factory(element);
    if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS || !factory ||
        !gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_DECODER |
                                                       GST_ELEMENT_FACTORY_TYPE_MEDIA_VIDEO))
        return FALSE;
    GstCaps *filter = NULL;
    gst_query_parse_caps(query, &filter);
    g_autoptr(GstCaps) readable =
        gst_caps_from_string("video/x-raw; video/x-bayer; video/x-raw(" NVMM_FEATURE ")");
    g_autoptr(GstCaps) answer =
        gst_caps_intersect_full(filter ? filter : readable, readable, GST_CAPS_INTERSECT_FIRST);
    gst_query_set_caps_result(query, answer);
    return TRUE;
}

static void on_unknown_type(G_GNUC_UNUSED GstElement *decodebin, G_GNUC_UNUSED GstPad *pad,
                            GstCaps *caps, video_source *video)
{
    const char *type = media_type(caps);
    if (!g_str_has_prefix(type, "video/") && !g_str_has_prefix(type, "image/"))
        return;
    char *none = NULL;
    char *name =
        gst_caps_is_fixed(caps) ? gst_pb_utils_get_codec_description(caps) : g_strdup(type);
    if (!atomic_compare_exchange_strong(&video->undecoded, &none, name))
        g_free(name);
}

/* For NVMM frames that the library cannot read, nvvidconv copies the pixels out. */
static GstElement *add_nvmm_copier(video_source *video, const GstCaps *decoded, GError **error)
{
    GstElement *copier = cli_add_element(video->pipeline->bin, "nvvidconv", error);
    GstElement *filter = copier ? cli_add_element(video->pipeline->bin, "capsfilter", error) : NULL;
    if (!filter)
        return NULL;

    g_autoptr(GstCaps) caps =
        gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING, format_name(decoded), NULL);
    g_autoptr(GstPad) pad = gst_element_get_static_pad(copier, "src");
    g_autoptr(GstCaps) offered = gst_pad_get_pad_template_caps(pad);
    if (!gst_caps_can_intersect(caps, offered))
        gst_caps_set_simple(caps, "format", G_TYPE_STRING, "NV12", NULL);
    g_object_set(filter, "caps", caps, NULL);
    gst_element_link_many(copier, filter, video->convert, NULL);
    gst_element_sync_state_with_parent(filter);
    gst_element_sync_state_with_parent(copier);
    return copier;
}

static GstElement *choose_entry(video_source *video, const GstCaps *decoded, GError **error)
{
    g_autoptr(GstCaps) known = gst_nz_frame_caps();
    bool is_nvmm = gst_caps_features_contains(gst_caps_get_features(decoded, 0), NVMM_FEATURE);
    if (strcmp(media_type(decoded), "video/x-bayer") == 0 ||
        (is_nvmm && gst_caps_can_intersect(decoded, known))) {
        gst_element_unlink(video->convert, video->queue);
        return video->queue;
    }
    return is_nvmm ? add_nvmm_copier(video, decoded, error) : video->convert;
}

static bool link_track(video_source *video, GstPad *pad, const GstCaps *caps, GError **error)
{
    int wanted = video->pipeline->sink.run->track, track = video->tracks++;
    if (!video->entry && track == MAX(wanted, 0))
        video->entry = choose_entry(video, caps, error);
    if (!video->entry)
        return !*error;
    g_autoptr(GstPad) sink = gst_element_get_static_pad(video->entry, "sink");
    if (gst_pad_is_linked(sink)) {
        /* A file's survey has said more. */
        if (wanted < 0 && track == 1 && video->input->kind == REPLAY_PIPE)
            cli_say("%s has several video tracks; reading the first, and --track N picks another",
                    video->input->name);
        return true;
    }
    return gst_pad_link(pad, sink) == GST_PAD_LINK_OK ||
           NZIO_FAIL(error, NZ_ERROR_DATA, "%s decodes to %s frames that cannot be read",
                     video->input->name, format_name(caps));
}

static void on_pad_added(G_GNUC_UNUSED GstElement *decodebin, GstPad *pad, video_source *video)
{
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    if (!caps)
        caps = gst_pad_query_caps(pad, NULL);
    g_autoptr(GError) error = NULL;
    if (g_str_has_prefix(media_type(caps), "video/") && !link_track(video, pad, caps, &error))
        replay_sink_end(&video->pipeline->sink, error);
}

static void on_no_more_pads(G_GNUC_UNUSED GstElement *decodebin, video_source *video)
{
    if (video->entry)
        return;
    video->has_no_track = true;
    replay_sink_end(&video->pipeline->sink, NULL);
}

/* Keeps libav's demuxers out: under GStreamer they can spin for ever at the input's end. */
static gint select_element(G_GNUC_UNUSED GstElement *decodebin, G_GNUC_UNUSED GstPad *pad,
                           G_GNUC_UNUSED GstCaps *caps, GstElementFactory *factory,
                           video_source *video)
{
    enum {
        AUTOPLUG_TRY = 0,
        AUTOPLUG_SKIP = 2
    }; /* decodebin has no header. */
    /* These open what a playlist or a session description names. */
    const char *kind = gst_element_factory_get_metadata(factory, GST_ELEMENT_METADATA_KLASS);
    bool opens_more = kind && (strstr(kind, "Adaptive") || strstr(kind, "Demuxer/Network"));
    if (!opens_more && !g_str_has_prefix(GST_OBJECT_NAME(factory), "avdemux_"))
        return AUTOPLUG_TRY;
    video->needs_ffmpeg = true;
    return AUTOPLUG_SKIP;
}

static void announce_conversion(GstPad *pad, G_GNUC_UNUSED GParamSpec *spec, video_source *video)
{
    g_autoptr(GstCaps) read = gst_pad_get_current_caps(pad);
    /* The decoder's pad has its new caps by now, which the pads in between do not yet. */
    g_autoptr(GstPad) entry =
        video->entry ? gst_element_get_static_pad(video->entry, "sink") : NULL;
    g_autoptr(GstPad) decoder = entry ? gst_pad_get_peer(entry) : NULL;
    g_autoptr(GstCaps) stored = decoder ? gst_pad_get_current_caps(decoder) : NULL;
    if (read && stored && strcmp(format_name(stored), format_name(read)) != 0)
        cli_say(
            "%s holds %s frames, which are converted to %s; values may differ from those stored",
            video->input->name, format_name(stored), format_name(read));
}

static void on_have_type(G_GNUC_UNUSED GstElement *typefind, guint probability,
                         G_GNUC_UNUSED GstCaps *caps, video_source *video)
{
    video->is_guess = probability < GST_TYPE_FIND_POSSIBLE;
}

static GstElement *add_source(video_source *video, GError **error)
{
    bool is_file = video->input->kind == REPLAY_FILE;
    GstElement *source =
        cli_add_element(video->pipeline->bin, is_file ? "filesrc" : "appsrc", error);
    if (source && is_file)
        g_object_set(source, "location", video->input->path, NULL);
    else if (source)
        g_signal_connect(source, "need-data", G_CALLBACK(on_need_data), video);
    return source;
}

static bool build(video_source *video, GError **error)
{
    GstBin *bin = video->pipeline->bin;
    GstElement *source = add_source(video, error);
    GstElement *decodebin = source ? cli_add_element(bin, "decodebin", error) : NULL;
    video->convert = decodebin ? cli_add_element(bin, "videoconvert", error) : NULL;
    video->queue = video->convert ? cli_add_element(bin, "queue", error) : NULL;
    if (!video->queue)
        return false;

    gst_util_set_object_arg(G_OBJECT(video->convert), "dither", "none");
    gst_element_link(source, decodebin);
    if (video->input->kind == REPLAY_FILE)
        replay_pipeline_watch(video->pipeline, source);
    g_object_set(video->queue, "max-size-buffers", QUEUED_FRAMES, "max-size-bytes", 0,
                 "max-size-time", (guint64)0, "silent", TRUE, NULL);
    gst_element_link(video->convert, video->queue);
    replay_mend_elements(decodebin);

    g_signal_connect(decodebin, "autoplug-continue", G_CALLBACK(should_decode), NULL);
    g_signal_connect(decodebin, "autoplug-query", G_CALLBACK(answer_decoder), NULL);
    g_signal_connect(decodebin, "unknown-type", G_CALLBACK(on_unknown_type), video);
    g_signal_connect(decodebin, "pad-added", G_CALLBACK(on_pad_added), video);
    g_signal_connect(decodebin, "no-more-pads", G_CALLBACK(on_no_more_pads), video);
    g_signal_connect(decodebin, "autoplug-select", G_CALLBACK(select_element), video);
    g_autoptr(GstPad) pad = gst_element_get_static_pad(video->queue, "sink");
    g_signal_connect(pad, "notify::caps", G_CALLBACK(announce_conversion), video);
    g_autoptr(GstElement) typefind = gst_bin_get_by_name(GST_BIN(decodebin), "typefind");
    if (typefind)
        g_signal_connect(typefind, "have-type", G_CALLBACK(on_have_type), video);
    return true;
}

static bool refuse(const video_source *video, const char *fault, GError **error)
{
    return NZIO_FAIL(error, NZ_ERROR_DATA, "%s %s; leave out --decoder to read it with FFmpeg",
                     video->input->name, fault);
}

/* With no track to show for it, whatever GStreamer reported is a symptom of one of these. */
static bool explain_no_track(const video_source *video, const GError *reported, GError **error)
{
    if (video->undecoded) {
        g_autofree char *fault =
            g_strconcat("needs a GStreamer plugin for ", video->undecoded, NULL);
        return refuse(video, fault, error);
    }
    if (!video->needs_ffmpeg && (!reported || video->has_no_track))
        return refuse(video, "has no such video track that GStreamer finds", error);
    if (video->needs_ffmpeg ||
        g_error_matches(reported, GST_STREAM_ERROR, GST_STREAM_ERROR_TYPE_NOT_FOUND) ||
        g_error_matches(reported, GST_STREAM_ERROR, GST_STREAM_ERROR_WRONG_TYPE) ||
        g_error_matches(reported, GST_CORE_ERROR, GST_CORE_ERROR_MISSING_PLUGIN))
        return refuse(video, "is not a video that GStreamer reads", error);
    /* The first is libav's way to say so, when it renders in place. */
    if (g_error_matches(reported, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED) ||
        g_error_matches(reported, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT))
        return refuse(video, "may have a pixel format that GStreamer lacks", error);
    return cli_pass_on(reported, error);
}

static bool play(video_source *video, GError **error)
{
    const replay_run *run = video->pipeline->sink.run;
    g_autoptr(GError) reported = NULL;
    bool done = replay_pipeline_run(video->pipeline, video->queue, &reported);
    if (done && replay_has_enough(run))
        return true;
    if (video->is_guess && run->frames == 0)
        return refuse(video, "is not a video that GStreamer reads", error);
    if (!video->entry)
        return explain_no_track(video, reported, error);
    return done || cli_pass_on(reported, error);
}

/* GStreamer ends a cut or damaged file as it does a whole one, so FFmpeg looks it over first. */
static void survey_input(replay_run *run, nzio_survey *survey, GError **fault)
{
    survey->is_plain = nzio_source_has(run->input.source, 0, "YUV4MPEG2 ");
    const nzio_movies *movies =
        run->input.kind == REPLAY_FILE ? nzio_module_load("ffmpeg", fault) : NULL;
    nzio_reading reading = nzio_reading_of(run->reading, run->input.name);
    if (movies && !movies->survey(run->input.source, &reading, run->track, survey, fault) &&
        (*fault)->code == NZ_ERROR_ARGUMENT)
        g_clear_error(fault);
}

bool replay_video_by_gstreamer(replay_run *run, GError **error)
{
    nzio_survey survey = {0};
    g_autoptr(GError) fault = NULL;
    survey_input(run, &survey, &fault);
    /* There is nothing to decode, and GStreamer would assume that rows are padded. */
    if (survey.is_plain)
        return replay_video(run, error);
    /* Refuse at once what would fail at the end, unless --frames stops before the fault. */
    bool meets_fault = fault && survey.packets < run->frame_limit;
    if (meets_fault && g_error_matches(fault, NZIO_ERROR, NZ_ERROR_INCOMPLETE))
        run->whole_frames = survey.packets;
    if (meets_fault && !run->whole_frames)
        return cli_pass_on(fault, error);

    g_autoptr(replay_pipeline) pipeline = replay_pipeline_new(run, error);
    video_source video = {.pipeline = pipeline, .input = &run->input};
    bool done = pipeline && build(&video, error) && play(&video, error);
    g_free(video.undecoded);
    /* Whatever GStreamer itself says at a cut is a symptom of it. */
    if (meets_fault &&
        (done ? !cli_interrupted() : (*error)->domain != NZIO_ERROR && !run->writer_failed)) {
        g_clear_error(error);
        return cli_pass_on(fault, error);
    }
    if (!done || replay_has_enough(run))
        return done;
    if (fault)
        return cli_pass_on(fault, error);
    if (run->input.kind == REPLAY_PIPE)
        cli_say("GStreamer does not tell whether %s was cut short or lost frames", run->input.name);
    else if (run->frames < survey.packets)
        cli_say("GStreamer gave %s frames for the %s packets of %s, so frames may be missing",
                cli_count(run->frames).text, cli_count(survey.packets).text, run->input.name);
    return true;
}
