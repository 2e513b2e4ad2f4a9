/* Stands in for plugins/ros/node.c: it notes what is published, and can block as a middleware does.
 */
#pragma once

#include "plugins/ros/node.h"

#define FAKE_MOST_MESSAGES 4096

typedef struct {
    gint64 stamp_ns;
    guint32 count;
    gboolean is_dense;
    float first[4]; /* x, y, z and intensity */
} FakeMessage;

typedef struct {
    /* Atomic. */
    gint is_blocked, is_broken, is_unacknowledged;
    gint open, entered, published, delivery_waits;

    GstNzCounts counts; /* As last reported. */
    FakeMessage messages[FAKE_MOST_MESSAGES];
} FakeRos;

extern FakeRos fake;
