/* Checks NVMM on this machine: frames that pass through it must give the ordinary records. */
#include "cli/commands/doctor/findings.h"

#include <gst/gst.h>
#include <nonzero/record.h>
#include <string.h>

/* Each buffer of a pool comes round again with another picture, so stale pixels would show. */
#define SOURCE "videotestsrc num-buffers=12 pattern=zone-plate kx2=40 ky2=30 kt=9"
#define SIZE "width=640,height=360"
#define PATIENCE (60 * GST_SECOND)

typedef struct trial {
    GChecksum *records;
    gint64 entered_us;
    cli_nvmm_outcome outcome;
} trial;

static GstPadProbeReturn on_frame_in(G_GNUC_UNUSED GstPad *pad, G_GNUC_UNUSED GstPadProbeInfo *info,
                                     gpointer data)
{
    ((trial *)data)->entered_us = g_get_monotonic_time();
    return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn on_record_out(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                       gpointer data)
{
    trial *run = data;
    GstMapInfo map;

    run->outcome.fastest_us =
        MIN(run->outcome.fastest_us, (double)(g_get_monotonic_time() - run->entered_us));
    if (gst_buffer_map(GST_PAD_PROBE_INFO_BUFFER(info), &map, GST_MAP_READ)) {
        g_checksum_update(run->records, map.data + NZ_RECORD_HEADER_BYTES,
                          (gssize)map.size - NZ_RECORD_HEADER_BYTES);
        gst_buffer_unmap(GST_PAD_PROBE_INFO_BUFFER(info), &map);
    }
    return GST_PAD_PROBE_OK;
}

/* The message that ended it, or NULL if none came in time. */
static GstMessage *play_to_end(GstElement *pipeline, GstElement *tested, char **warning)
{
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    for (;;) {
        g_autoptr(GError) words = NULL;
        g_autoptr(GstMessage) message =
            gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline), PATIENCE,
                                       GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING);
        if (!message || GST_MESSAGE_TYPE(message) != GST_MESSAGE_WARNING)
            return g_steal_pointer(&message);
        gst_message_parse_warning(message, &words, NULL);
        if (!*warning && GST_MESSAGE_SRC(message) == GST_OBJECT(tested))
            *warning = g_strdup(words->message);
    }
}

/* The checksum of the points, to free; NULL on failure. */
static char *play_trial(const char *format, const char *middle, const char *settings,
                        cli_nvmm_outcome *outcome, GError **error)
{
    g_autofree char *description =
        g_strdup_printf(SOURCE " ! video/x-raw,format=%s," SIZE
                               " ! %s ! nzcompact name=tested min=230 %s ! fakesink",
                        format, middle, settings);
    g_autoptr(GstElement) pipeline =
        gst_parse_launch_full(description, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);
    if (!pipeline)
        return NULL;

    g_autoptr(GstElement) tested = gst_bin_get_by_name(GST_BIN(pipeline), "tested");
    g_autoptr(GChecksum) records = g_checksum_new(G_CHECKSUM_SHA1);
    trial run = {records, .outcome.fastest_us = G_MAXDOUBLE};
    gst_pad_add_probe(tested->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, on_frame_in, &run, NULL);
    gst_pad_add_probe(tested->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, on_record_out, &run, NULL);
    g_autofree char *warning = NULL;
    g_autoptr(GstMessage) end = play_to_end(pipeline, tested, &warning);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    if (!end)
        nzio_set_error(error, NZ_ERROR_DATA, "the pipeline did not end within a minute");
    else if (GST_MESSAGE_TYPE(end) == GST_MESSAGE_ERROR)
        gst_message_parse_error(end, error, NULL);
    if (!end || GST_MESSAGE_TYPE(end) == GST_MESSAGE_ERROR)
        return NULL;
    if (outcome) {
        *outcome = run.outcome;
        outcome->warning = g_steal_pointer(&warning);
        g_object_get(tested, "route-in-use", &outcome->route, NULL);
    }
    return g_strdup(g_checksum_get_string(records));
}

bool cli_nvmm_check(const char *converter, const char *format, const char *settings,
                    cli_nvmm_outcome *outcome, GError **error)
{
    static const char *const reference = "backend=cpu simd=none";
    g_autofree char *upload =
        g_strdup_printf("%s ! video/x-raw(memory:NVMM),format=%s," SIZE, converter, format);
    g_autofree char *found = play_trial(format, upload, settings, outcome, error);
    g_autofree char *right = found ? play_trial(format, "identity", reference, NULL, error) : NULL;

    if (!right || strcmp(found, right) == 0)
        return right != NULL;
    /* The converter may itself change values. If so, NVIDIA's own way back shows the same ones. */
    g_autofree char *round_trip =
        g_strdup_printf("%s ! %s ! video/x-raw,format=%s", upload, converter, format);
    g_autofree char *converted = play_trial(format, round_trip, reference, NULL, NULL);
    return g_strcmp0(found, converted) == 0 ||
           NZIO_FAIL(error, NZ_ERROR_DATA,
                     "its points differ from those of the same frames in ordinary memory");
}
