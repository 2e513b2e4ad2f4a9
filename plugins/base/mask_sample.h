/* A mask that a program gave as a GstSample, held and mapped for as long as it is in use. */
#pragma once

#include <gst/gst.h>
#include <nonzero/image.h>

/** Zeroed, it is no mask. */
typedef struct {
    GstBuffer *buffer;
    GstMapInfo map;
    nz_image image;
} GstNzMaskSample;

/** A NULL sample gives no mask. This allocates nothing, unless it fails. */
gboolean gst_nz_mask_sample_open(GstNzMaskSample *mask, GstSample *sample, GError **error);
void gst_nz_mask_sample_close(GstNzMaskSample *mask);
