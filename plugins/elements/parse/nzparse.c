/* nzparse: a recording's bytes back into timed lists.
 *
 *   gst-launch-1.0 filesrc location=run.nz ! nzparse ! nzexpand ! videoconvert ! autovideosink
 *
 * It is no GstBaseParse, which allocates for each frame and seeks by estimating a bit rate. */
#include "io/read/recording.h"
#include "plugins/base/element_class.h"
#include "plugins/elements/parse/parse_output.h"
#include "plugins/elements/parse/parse_seek.h"

#include <stdatomic.h>

#define RECORD_CAPS GST_NZ_LIST_MEDIA_TYPE "; " GST_NZ_BLOBS_MEDIA_TYPE
#define PULL_BYTES 65536
#define MAX_WARNINGS 10
#define DEFAULT_MAX_RECORD_BYTES (UINT64_C(256) << 20)

enum {
    PROP_MAX_RECORD_BYTES = 1,
    PROP_RECORDS,
    PROP_GAPS,
    PROP_SKIPPED_BYTES,
    PROP_END
};

G_DECLARE_FINAL_TYPE(GstNzParse, gst_nz_parse, GST, NZ_PARSE, GstElement)

struct _GstNzParse {
    GstElement element;
    GstPad *sink, *source;

    _Atomic guint64 values[PROP_END];
    _Atomic guint32 seek_seqnum;
    /* Under the object's lock. */
    GstNzExtent extent; /* Known only in pull mode. */

    /* Under the sink pad's stream lock. */
    GstNzParseOutput output;
    nz_splitter *splitter;
    GstBuffer *chunk;     /* Upstream fills it in pull mode. NULL until the first pull. */
    guint64 offset, size; /* Of the next pull, and of the file. */
};

G_DEFINE_TYPE(GstNzParse, gst_nz_parse, GST_TYPE_ELEMENT)

static GstNzExtent extent_of(GstNzParse *self)
{
    GST_OBJECT_LOCK(self);
    GstNzExtent extent = self->extent;
    GST_OBJECT_UNLOCK(self);
    return extent;
}

static void split_from(GstNzParse *self, guint64 offset)
{
    nz_splitter_destroy(self->splitter);
    if (nz_splitter_create(offset, self->values[PROP_MAX_RECORD_BYTES], &self->splitter) != NZ_OK)
        g_error("%s", nz_last_error()); /* Out of memory, which GLib never survives. */
    self->offset = offset;
}

static void report_gap(GstNzParse *self, const nz_gap *gap)
{
    g_autofree char *line = nzio_describe_gap(gap);

    self->output.discont = TRUE;
    self->values[PROP_SKIPPED_BYTES] += gap->size;
    if (++self->values[PROP_GAPS] <= MAX_WARNINGS || gap->is_tail)
        GST_NZ_WARN(self, STREAM, DECODE, "%s", line);
}

/* Pushes every record that has arrived whole. GST_FLOW_EOS means that no more will. */
static GstFlowReturn push_records(GstNzParse *self, guint64 left)
{
    GstFlowReturn flow = GST_FLOW_OK;

    while (flow == GST_FLOW_OK) {
        nz_piece piece;
        nz_splitter_next(self->splitter, left, &piece);
        if (piece.type == NZ_PIECE_END && self->values[PROP_RECORDS] == 0) {
            GST_NZ_FAIL(self, STREAM, WRONG_TYPE,
                        "the stream holds no whole record of a .nz recording: %s",
                        piece.gap.size > 0 ? piece.gap.reason : "it is empty");
            return GST_FLOW_EOS;
        }
        if (piece.gap.size > 0)
            report_gap(self, &piece.gap);
        if (piece.type != NZ_PIECE_RECORD)
            return piece.type == NZ_PIECE_END ? GST_FLOW_EOS : GST_FLOW_OK;
        self->values[PROP_RECORDS]++;
        flow = gst_nz_parse_output_push(&self->output, &piece.record, piece.bytes);
    }
    return flow;
}

static GstFlowReturn take_bytes(GstNzParse *self, GstBuffer *buffer, guint64 left)
{
    gsize size = gst_buffer_get_size(buffer);
    void *room = nz_splitter_reserve(self->splitter, size);

    if (!room) {
        GST_NZ_FAIL(self, RESOURCE, NO_SPACE_LEFT, "%s", nz_last_error());
        return GST_FLOW_ERROR;
    }
    nz_splitter_commit(self->splitter, gst_buffer_extract(buffer, 0, room, size));
    return push_records(self, left);
}

static GstFlowReturn chain(G_GNUC_UNUSED GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
    GstFlowReturn flow = take_bytes(GST_NZ_PARSE(parent), buffer, NZ_LEFT_UNKNOWN);

    gst_buffer_unref(buffer);
    return flow;
}

static gboolean sink_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    GstNzParse *self = GST_NZ_PARSE(parent);

    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_CAPS:
    case GST_EVENT_SEGMENT: /* Both describe bytes. Ours come from the records. */
        gst_event_unref(event);
        return TRUE;
    case GST_EVENT_FLUSH_STOP:
        split_from(self, 0);
        gst_nz_parse_output_restart(&self->output, NULL, gst_event_get_seqnum(event));
        break;
    case GST_EVENT_EOS:
        push_records(self, 0);
        break;
    default:
        break;
    }
    return gst_pad_event_default(pad, parent, event);
}

static void begin_pulling(GstNzParse *self)
{
    g_autofree char *stream_id = gst_pad_create_stream_id(self->source, GST_ELEMENT(self), NULL);
    GstEvent *start = gst_event_new_stream_start(stream_id);
    gint64 size = -1;

    self->chunk = gst_buffer_new_allocate(NULL, PULL_BYTES, NULL);
    self->size = NZ_LEFT_UNKNOWN;
    if (gst_pad_peer_query_duration(self->sink, GST_FORMAT_BYTES, &size) && size >= 0) {
        self->size = (guint64)size;
        GstNzExtent extent = gst_nz_recording_extent(self->sink, self->size);
        GST_OBJECT_LOCK(self);
        self->extent = extent;
        GST_OBJECT_UNLOCK(self);
    }
    gst_event_set_group_id(start, gst_util_group_id_next());
    gst_pad_push_event(self->source, start);
}

static GstFlowReturn pull_once(GstNzParse *self)
{
    guint size = (guint)MIN(PULL_BYTES, self->size - self->offset);
    GstFlowReturn flow = GST_FLOW_EOS;

    gst_buffer_set_size(self->chunk, size);
    if (size > 0)
        flow = gst_pad_pull_range(self->sink, self->offset, size, &self->chunk);
    if (flow != GST_FLOW_OK)
        return flow == GST_FLOW_EOS ? push_records(self, 0) : flow;
    self->offset += gst_buffer_get_size(self->chunk);
    return take_bytes(self, self->chunk, self->size - self->offset);
}

static void pull_loop(gpointer data)
{
    GstNzParse *self = data;

    if (!self->chunk)
        begin_pulling(self);

    GstFlowReturn flow = pull_once(self);
    if (flow == GST_FLOW_OK)
        return;
    gst_pad_pause_task(self->sink);
    if (flow == GST_FLOW_EOS) {
        gst_nz_parse_output_end(&self->output);
    } else if (flow != GST_FLOW_FLUSHING) {
        GST_ELEMENT_FLOW_ERROR(self, flow);
        gst_pad_push_event(self->source, gst_event_new_eos());
    }
}

static gboolean activate(GstPad *pad, G_GNUC_UNUSED GstObject *parent)
{
    g_autoptr(GstQuery) query = gst_query_new_scheduling();
    gboolean pull = gst_pad_peer_query(pad, query) &&
                    gst_query_has_scheduling_mode_with_flags(query, GST_PAD_MODE_PULL,
                                                             GST_SCHEDULING_FLAG_SEEKABLE);

    return gst_pad_activate_mode(pad, pull ? GST_PAD_MODE_PULL : GST_PAD_MODE_PUSH, TRUE);
}

static gboolean activate_mode(GstPad *pad, GstObject *parent, GstPadMode mode, gboolean active)
{
    if (mode != GST_PAD_MODE_PULL)
        return TRUE;
    return active ? gst_pad_start_task(pad, pull_loop, parent, NULL) : gst_pad_stop_task(pad);
}

static void send_flush(GstNzParse *self, GstEvent *flush, guint32 seqnum)
{
    gst_event_set_seqnum(flush, seqnum);
    gst_pad_push_event(self->source, flush);
}

/* Moves to where a seek asks. The caller holds the stream lock. */
static gboolean move(GstNzParse *self, GstEvent *event, GstNzExtent extent)
{
    GstSegment segment = self->output.segment;
    gdouble rate;
    GstSeekFlags flags;
    GstSeekType start_type;
    GstSeekType stop_type;
    gint64 start;
    gint64 stop;

    gst_event_parse_seek(event, &rate, NULL, &flags, &start_type, &start, &stop_type, &stop);
    segment.duration = extent.end;
    gboolean valid = gst_segment_do_seek(&segment, rate, GST_FORMAT_TIME, flags, start_type,
                                         (guint64)start, stop_type, (guint64)stop, NULL);
    if (!valid)
        segment = self->output.segment;

    /* The position is where to go on from: the new start, or the old place if none was given. */
    segment.position = MIN(MAX(segment.position, extent.start), segment.stop);
    segment.start = segment.time = segment.position;
    segment.offset = 0;
    gboolean rewinds = segment.start <= extent.start;
    split_from(self, rewinds ? 0 : gst_nz_recording_locate(self->sink, self->size, segment.start));
    gst_nz_parse_output_restart(&self->output, &segment, gst_event_get_seqnum(event));
    return valid;
}

static gboolean seek(GstNzParse *self, GstEvent *event)
{
    GstNzExtent extent = extent_of(self);
    guint32 seqnum = gst_event_get_seqnum(event);
    gdouble rate;
    GstFormat format;
    GstSeekFlags flags;

    gst_event_parse_seek(event, &rate, &format, &flags, NULL, NULL, NULL, NULL);
    if (format != GST_FORMAT_TIME || rate <= 0 || !GST_CLOCK_TIME_IS_VALID(extent.end))
        return FALSE;

    /* After a tee, the same seek arrives once from each sink. */
    if (atomic_exchange(&self->seek_seqnum, seqnum) == seqnum)
        return TRUE;

    if (flags & GST_SEEK_FLAG_FLUSH)
        send_flush(self, gst_event_new_flush_start(), seqnum);
    gst_pad_pause_task(self->sink);
    GST_PAD_STREAM_LOCK(self->sink);
    gboolean running = gst_pad_is_active(self->sink); /* Another thread may have stopped us. */
    gboolean moved = running && move(self, event, extent);
    if (flags & GST_SEEK_FLAG_FLUSH)
        send_flush(self, gst_event_new_flush_stop(TRUE), seqnum);
    if (running)
        gst_pad_start_task(self->sink, pull_loop, self, NULL);
    GST_PAD_STREAM_UNLOCK(self->sink);
    return moved;
}

static gboolean source_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) != GST_EVENT_SEEK)
        return gst_pad_event_default(pad, parent, event);

    gboolean done = seek(GST_NZ_PARSE(parent), event);
    gst_event_unref(event);
    return done;
}

static gboolean source_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    GstNzExtent extent = extent_of(GST_NZ_PARSE(parent));
    gboolean known = GST_CLOCK_TIME_IS_VALID(extent.end);
    GstFormat format;

    switch (GST_QUERY_TYPE(query)) {
    case GST_QUERY_DURATION:
        gst_query_parse_duration(query, &format, NULL);
        if (format != GST_FORMAT_TIME || !known)
            return FALSE;
        gst_query_set_duration(query, format, (gint64)extent.end);
        return TRUE;
    case GST_QUERY_SEEKING:
        gst_query_parse_seeking(query, &format, NULL, NULL, NULL);
        if (format == GST_FORMAT_TIME && known)
            gst_query_set_seeking(query, format, TRUE, (gint64)extent.start, (gint64)extent.end);
        else
            gst_query_set_seeking(query, format, FALSE, -1, -1);
        return TRUE;
    default:
        return gst_pad_query_default(pad, parent, query);
    }
}

static void release(GstNzParse *self)
{
    nz_splitter_destroy(g_steal_pointer(&self->splitter));
    gst_buffer_replace(&self->chunk, NULL);
    gst_nz_parse_output_reset(&self->output, self->source);
    GST_OBJECT_LOCK(self);
    self->extent = (GstNzExtent){GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE};
    self->seek_seqnum = 0;
    GST_OBJECT_UNLOCK(self);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition)
{
    GstNzParse *self = GST_NZ_PARSE(element);

    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) {
        for (int counter = PROP_RECORDS; counter < PROP_END; counter++)
            self->values[counter] = 0;
        split_from(self, 0);
    }

    GstStateChangeReturn result =
        GST_ELEMENT_CLASS(gst_nz_parse_parent_class)->change_state(element, transition);
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY ||
        (transition == GST_STATE_CHANGE_READY_TO_PAUSED && result == GST_STATE_CHANGE_FAILURE))
        release(self);
    return result;
}

static void set_property(GObject *object, guint id, const GValue *value,
                         G_GNUC_UNUSED GParamSpec *spec)
{
    GST_NZ_PARSE(object)->values[id] = g_value_get_uint64(value);
}

static void get_property(GObject *object, guint id, GValue *value, G_GNUC_UNUSED GParamSpec *spec)
{
    g_value_set_uint64(value, GST_NZ_PARSE(object)->values[id]);
}

static void gst_nz_parse_class_init(GstNzParseClass *klass)
{
    GObjectClass *object = G_OBJECT_CLASS(klass);
    GstElementClass *element = GST_ELEMENT_CLASS(klass);

    object->set_property = set_property;
    object->get_property = get_property;
    g_object_class_install_property(
        object, PROP_MAX_RECORD_BYTES,
        g_param_spec_uint64("max-record-bytes", "max-record-bytes",
                            "Larger records are skipped as damage, which bounds memory",
                            NZ_RECORD_HEADER_BYTES, UINT64_C(1) << (GST_NZ_SIZE_CLASSES - 1),
                            DEFAULT_MAX_RECORD_BYTES,
                            G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY));
    gst_nz_install_counter(object, PROP_RECORDS, "records", "Whole records read");
    gst_nz_install_counter(object, PROP_GAPS, "gaps", "Places where the stream was damaged or cut");
    gst_nz_install_counter(object, PROP_SKIPPED_BYTES, "skipped-bytes", "Bytes in those places");

    element->change_state = change_state;
    gst_nz_add_pad_template(element, GST_PAD_SINK,
                            gst_caps_from_string(GST_NZ_RECORDING_MEDIA_TYPE "; " RECORD_CAPS));
    gst_nz_add_pad_template(element, GST_PAD_SRC, gst_caps_from_string(RECORD_CAPS));
    gst_element_class_set_static_metadata(
        element, "nonzero recording parser", "Codec/Parser",
        "Turns a recording or a byte stream back into timed lists", GST_NZ_AUTHOR);
}

static void gst_nz_parse_init(GstNzParse *self)
{
    self->sink = gst_nz_add_pad(GST_ELEMENT(self), "sink");
    gst_pad_set_activate_function(self->sink, activate);
    gst_pad_set_activatemode_function(self->sink, activate_mode);
    gst_pad_set_chain_function(self->sink, chain);
    gst_pad_set_event_function(self->sink, sink_event);

    self->source = gst_nz_add_pad(GST_ELEMENT(self), "src");
    gst_pad_use_fixed_caps(self->source);
    gst_pad_set_event_function(self->source, source_event);
    gst_pad_set_query_function(self->source, source_query);

    self->values[PROP_MAX_RECORD_BYTES] = DEFAULT_MAX_RECORD_BYTES;
    release(self);
}
