#include "fake_node.h"

#include <string.h>

FakeRos fake;

char *gst_nz_node_open(G_GNUC_UNUSED const GstNzNodeOptions *options, GstNzNode **node)
{
    g_atomic_int_inc(&fake.open);
    *node = (GstNzNode *)&fake;
    return NULL;
}

void gst_nz_node_close(G_GNUC_UNUSED GstNzNode *node)
{
    g_atomic_int_add(&fake.open, -1);
}

gboolean gst_nz_node_has_subscriber(G_GNUC_UNUSED GstNzNode *node)
{
    return FALSE;
}

char *gst_nz_node_publish(G_GNUC_UNUSED GstNzNode *node, const GstNzCloud *cloud, gint64 stamp_ns)
{
    g_atomic_int_inc(&fake.entered);
    while (g_atomic_int_get(&fake.is_blocked))
        g_usleep(1000);
    if (g_atomic_int_get(&fake.is_broken))
        return g_strdup("the middleware is broken");

    FakeMessage *message = &fake.messages[g_atomic_int_get(&fake.published) % FAKE_MOST_MESSAGES];
    *message = (FakeMessage){stamp_ns, cloud->count, cloud->is_dense};
    memcpy(message->first, cloud->data, cloud->count ? sizeof message->first : 0);
    g_atomic_int_inc(&fake.published);
    return NULL;
}

void gst_nz_node_report(G_GNUC_UNUSED GstNzNode *node, GstNzCounts counts,
                        G_GNUC_UNUSED gboolean is_losing)
{
    fake.counts = counts;
}

GstNzDelivery gst_nz_node_await_delivery(G_GNUC_UNUSED GstNzNode *node, guint milliseconds)
{
    g_atomic_int_inc(&fake.delivery_waits);
    if (!g_atomic_int_get(&fake.is_unacknowledged))
        return GST_NZ_DELIVERY_DONE;
    g_usleep(milliseconds * G_TIME_SPAN_MILLISECOND);
    return GST_NZ_DELIVERY_PENDING;
}
