/* Frames in ordinary memory, which are mapped where they lie. */
#include "plugins/memory/frame_map.h"
#include "plugins/memory/importer.h"

typedef struct {
    GstNzImporter base;
    GstNzMapping mapping;
} SystemImporter;

static gboolean map_frame(GstNzImporter *importer, GstBuffer *buffer,
                          G_GNUC_UNUSED GstNzImportOptions options, GError **error)
{
    GstNzMapping *mapping = &((SystemImporter *)importer)->mapping;
    gboolean mapped = gst_nz_frame_map(&importer->layout, buffer, GST_MAP_READ, mapping, error);

    importer->image = mapping->image;
    return mapped;
}

static void unmap_frame(GstNzImporter *importer)
{
    gst_nz_frame_unmap(&((SystemImporter *)importer)->mapping);
}

static void free_system_importer(GstNzImporter *importer)
{
    g_free(importer);
}

GstNzImporter *gst_nz_system_importer_new(const GstNzFrameInfo *layout)
{
    SystemImporter *self = g_new0(SystemImporter, 1);

    self->base = (GstNzImporter){map_frame, unmap_frame, free_system_importer, *layout,
                                 .route = "system memory"};
    return &self->base;
}
