/*
 * A small stand-in for a Jetson's NVMM: NVIDIA's three libraries and a producer, in one file. It
 * aborts on a misuse. Descriptors are written by their byte offsets, not by the plugin's structs.
 */
#pragma once

#include "driver/egl_image.h"

#include <gst/video/video.h>

enum {
    MEMORY_SURFACE_ARRAY = 4,
    NVBUFFER_BYTES = 1008,
    SURFACE_BYTES = 64,
    LATER_SURFACE_BYTES = 72,
};

typedef struct surface {
    _Alignas(8) guint8 descriptor[NVBUFFER_BYTES], params[416];
    int fd; /* An eventfd. Like a dmabuf on the Nano, it can be polled and has no inode of its own.
             */
    GstVideoInfo info;
    stand_in_image image;
    guint8 *pixels;
    gsize bytes;
    guint8 *cached[3]; /* A mapping is a copy, which only a sync brings up to date. */
    int images;
    gboolean is_abandoned;
    void *cuda_buffer[2];
} surface;

/* What this board can do. */
extern gboolean has_egl, has_cuda_buffers;
extern guint images_made, images_alive;

surface *surface_new(const GstVideoInfo *info, gboolean is_tiled, gsize descriptor_bytes);
void surface_free(surface *self);
/* Frees it with no regard to EGL images, which keep its pixels until they are destroyed. */
void surface_abandon(surface *self);
/* The colour code, by NVIDIA's numbers. A new surface has one that no release knows. */
void surface_set_colours(surface *self, guint code);
void surface_fill(surface *self, const GstVideoFrame *frame);
/* Gives it another type of memory, at `pixels` if that is not NULL, and a batch's size. */
void surface_disguise(surface *self, guint memory, const void *pixels, guint batch);
/* As a producer that maps an EGL image for itself, and leaves it there. */
void surface_set_own_image(surface *self, gboolean is_mapped);
