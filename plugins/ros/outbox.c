#include "plugins/ros/outbox.h"

#include "plugins/memory/messages.h"

#include <string.h>

/* A record above this size ties up one of upstream's few slots. Smaller ones share its reserve. */
#define SMALL_BYTES ((gsize)64 * 1024)
#define MOST_OF_RESERVE ((gsize)512 * 1024)

void gst_nz_outbox_init(GstNzOutbox *outbox, GstElement *element)
{
    outbox->element = element;
    g_mutex_init(&outbox->lock);
    g_cond_init(&outbox->changed);
}

void gst_nz_outbox_clear(GstNzOutbox *outbox)
{
    g_mutex_clear(&outbox->lock);
    g_cond_clear(&outbox->changed);
}

static GstNzLetter take_oldest(GstNzOutbox *self)
{
    GstNzLetter oldest = self->waiting[0];

    memmove(self->waiting, self->waiting + 1, --self->count * sizeof oldest);
    return oldest;
}

static void drop_oldest(GstNzOutbox *self)
{
    gst_buffer_unref(take_oldest(self).record);
    self->dropped++;
}

static void count_losses(GstNzOutbox *self, const nz_record *record)
{
    gboolean follows = self->next_frame && !(record->flags & NZ_RECORD_RESTART);

    if (follows && record->stamp.frame > self->next_frame)
        self->counts.frames_lost += record->stamp.frame - self->next_frame;
    self->next_frame = record->stamp.frame + 1;
    self->counts.truncated += (nz_record_summary(record).flags & NZ_POINTS_TRUNCATED) != 0;
}

static char *convert(GstNzOutbox *self, GstBuffer *buffer)
{
    const char *remedy = "a file or socket needs nzparse before nzrossink";
    GstMapInfo map;
    nz_record record;
    char *fault;

    if (!gst_buffer_map(buffer, &map, GST_MAP_READ))
        return g_strdup("a list's memory cannot be mapped");
    if (nz_record_read(map.data, map.size, &record) != NZ_OK)
        fault = g_strdup_printf("%s; %s", nz_last_error(), remedy);
    else if (record.size != map.size)
        fault = g_strdup_printf("a buffer holds more than one record; %s", remedy);
    else if (!(fault = gst_nz_cloud_fill(&self->cloud, self->geometry, &record)))
        count_losses(self, &record);
    gst_buffer_unmap(buffer, &map);
    return fault;
}

static gboolean send_letter(GstNzOutbox *self, GstNzLetter letter)
{
    g_autofree char *fault = convert(self, letter.record);

    gst_buffer_unref(letter.record); /* Upstream has it back before the middleware can block. */
    if (fault)
        GST_NZ_FAIL(self->element, STREAM, FORMAT, "%s", fault);
    else if ((fault = gst_nz_node_publish(self->node, &self->cloud, letter.stamp_ns)))
        GST_NZ_FAIL(self->element, RESOURCE, WRITE, "%s", fault);
    return !fault;
}

/* Called with the lock, which a camera needs while the middleware blocks. */
static void report(GstNzOutbox *self)
{
    GstNzCounts *counts = &self->counts;

    counts->published = self->published;
    counts->dropped = self->dropped;
    guint64 losses = counts->dropped + counts->truncated + counts->frames_lost;
    g_mutex_unlock(&self->lock);
    gst_nz_node_report(self->node, *counts, losses > self->reported_losses);
    g_mutex_lock(&self->lock);
    self->reported_losses = losses;
}

static gpointer send_all(gpointer outbox)
{
    GstNzOutbox *self = outbox;
    gint64 report_time = g_get_monotonic_time() + G_TIME_SPAN_SECOND;

    g_mutex_lock(&self->lock);
    while (!self->is_stopping && !self->has_failed) {
        if (g_get_monotonic_time() >= report_time) {
            report(self);
            report_time = g_get_monotonic_time() + G_TIME_SPAN_SECOND;
            continue;
        }
        if (self->count == 0) {
            g_cond_wait_until(&self->changed, &self->lock, report_time);
            continue;
        }
        GstNzLetter letter = take_oldest(self);
        self->is_sending = TRUE;
        g_cond_broadcast(&self->changed);
        g_mutex_unlock(&self->lock);
        gboolean is_sent = send_letter(self, letter);
        g_mutex_lock(&self->lock);
        self->is_sending = FALSE;
        self->has_failed = !is_sent;
        self->published += is_sent;
        g_cond_broadcast(&self->changed);
    }
    report(self);
    g_mutex_unlock(&self->lock);
    return NULL;
}

char *gst_nz_outbox_start(GstNzOutbox *outbox, GstNzNode *node, const nz_geometry *geometry,
                          guint history)
{
    g_autoptr(GError) error = NULL;

    g_mutex_lock(&outbox->lock);
    outbox->node = node;
    outbox->geometry = geometry;
    outbox->most = MIN(history, GST_NZ_OUTBOX_RECORDS);
    outbox->has_failed = outbox->is_interrupted = outbox->is_stopping = FALSE;
    outbox->published = outbox->dropped = 0;
    outbox->next_frame = outbox->reported_losses = 0;
    outbox->counts = (GstNzCounts){0};
    g_mutex_unlock(&outbox->lock);
    outbox->thread = g_thread_try_new("nzrossink", send_all, outbox, &error);
    return outbox->thread ? NULL : g_strdup(error->message);
}

void gst_nz_outbox_stop(GstNzOutbox *outbox)
{
    g_mutex_lock(&outbox->lock);
    outbox->is_stopping = TRUE;
    while (outbox->count)
        drop_oldest(outbox);
    g_cond_broadcast(&outbox->changed);
    g_mutex_unlock(&outbox->lock);
    if (outbox->thread)
        g_thread_join(g_steal_pointer(&outbox->thread));
    gst_nz_cloud_clear(&outbox->cloud);
}

static gboolean has_room_for(const GstNzOutbox *self, GstBuffer *record)
{
    gsize large = 0, small_bytes = 0;

    for (guint i = 0; i <= self->count; i++) {
        gsize size = gst_buffer_get_size(i < self->count ? self->waiting[i].record : record);
        if (size > SMALL_BYTES)
            large++;
        else
            small_bytes += size;
    }
    return self->count < self->most && large <= 1 && small_bytes <= MOST_OF_RESERVE;
}

static GstFlowReturn flow_of(const GstNzOutbox *self)
{
    return self->has_failed       ? GST_FLOW_ERROR
           : self->is_interrupted ? GST_FLOW_FLUSHING
                                  : GST_FLOW_OK;
}

GstFlowReturn gst_nz_outbox_put(GstNzOutbox *outbox, GstNzLetter letter, gboolean is_live)
{
    GstFlowReturn flow;

    g_mutex_lock(&outbox->lock);
    while ((flow = flow_of(outbox)) == GST_FLOW_OK && !has_room_for(outbox, letter.record)) {
        if (is_live)
            drop_oldest(outbox);
        else
            g_cond_wait(&outbox->changed, &outbox->lock);
    }
    if (flow == GST_FLOW_OK) {
        gst_buffer_ref(letter.record);
        outbox->waiting[outbox->count++] = letter;
        g_cond_broadcast(&outbox->changed);
    }
    g_mutex_unlock(&outbox->lock);
    return flow;
}

GstFlowReturn gst_nz_outbox_drain(GstNzOutbox *outbox)
{
    GstFlowReturn flow;

    g_mutex_lock(&outbox->lock);
    while ((flow = flow_of(outbox)) == GST_FLOW_OK && (outbox->count || outbox->is_sending))
        g_cond_wait(&outbox->changed, &outbox->lock);
    g_mutex_unlock(&outbox->lock);
    return flow;
}

void gst_nz_outbox_interrupt(GstNzOutbox *outbox, gboolean is_interrupted)
{
    g_mutex_lock(&outbox->lock);
    outbox->is_interrupted = is_interrupted;
    g_cond_broadcast(&outbox->changed);
    g_mutex_unlock(&outbox->lock);
}
