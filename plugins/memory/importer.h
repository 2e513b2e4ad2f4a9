/* Turns buffers into images that a back end can read. There is one importer for each caps feature.
 */
#pragma once

#include "plugins/memory/frame_info.h"

typedef struct GstNzImporter GstNzImporter;

/** What an element asks of its importer for one frame. */
typedef struct {
    gboolean on_gpu;
    gboolean registers_each_frame; /**< Nothing of a buffer is kept for its next turn. */
} GstNzImportOptions;

struct GstNzImporter {
    /** Fills in `image`, which is valid until close(). Allocates only for a buffer that is new. */
    gboolean (*open)(GstNzImporter *self, GstBuffer *buffer, GstNzImportOptions options,
                     GError **error);
    /** Follows each open() that succeeded. */
    void (*close)(GstNzImporter *self);
    void (*free)(GstNzImporter *self);
    GstNzFrameInfo layout;
    /** Lets go of what is kept for upstream's buffers, while they still exist. It may be NULL. */
    void (*release)(GstNzImporter *self);

    /* Of the latest frame. The texts are static. */
    nz_image image;
    const char *route;
    const char *detour; /**< Why it was not the fastest route, or NULL. */
};

GstNzImporter *gst_nz_system_importer_new(const GstNzFrameInfo *layout);
GstNzImporter *gst_nz_nvmm_importer_new(const GstNzFrameInfo *layout);
