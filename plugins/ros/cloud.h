/* A record, laid out as the bytes and fields of a PointCloud2. Nothing here needs ROS. */
#pragma once

#include <gst/gst.h>
#include <nonzero/geometry.h>

typedef struct {
    const nz_field *fields; /**< A NULL name ends them. They last for good. */
    guint32 count, item_bytes;
    bool is_dense; /**< No point is NaN. */
    guint8 *data;
    gsize room;
} GstNzCloud;

/** Replaces the contents of a cloud that began as zeros. Gives NULL, or a fault to free. */
char *gst_nz_cloud_fill(GstNzCloud *cloud, const nz_geometry *geometry, const nz_record *record);

void gst_nz_cloud_clear(GstNzCloud *cloud);
