#include "plugins/memory/intake.h"

gboolean gst_nz_intake_set_caps(GstNzIntake *self, const GstCaps *caps)
{
    GstNzFrameInfo layout;

    if (!gst_nz_frame_info_from_caps(&layout, caps))
        return FALSE;
    if (self->frames && nz_same_shape(&layout.shape, &self->importer->layout.shape))
        self->importer->free(self->importer);
    else
        gst_nz_intake_clear(self);
    self->importer =
        layout.nvmm ? gst_nz_nvmm_importer_new(&layout) : gst_nz_system_importer_new(&layout);
    return TRUE;
}

nz_status gst_nz_intake_plan(GstNzIntake *self, nz_processor *processor)
{
    nz_shape shape = self->importer->layout.shape;

    shape.flags |= self->importer->layout.nvmm ? 0 : NZ_SHAPE_ORDINARY_MEMORY;
    return nz_processor_prepare(processor, &shape);
}

nz_compactor *gst_nz_intake_follow_plan(GstNzIntake *self, nz_processor *processor)
{
    nz_compactor *compactor = nz_processor_compactor(processor);

    if (self->frames && !gst_nz_frame_allocator_is_of(self->frames, compactor))
        gst_nz_intake_recall_pool(self);
    if (!self->frames)
        self->frames = gst_nz_frame_allocator_new(processor, &self->importer->layout.shape);
    self->on_gpu = nz_compactor_uses_gpu(compactor);
    return compactor;
}

void gst_nz_intake_recall_pool(GstNzIntake *self)
{
    if (self->frames)
        gst_pad_push_event(self->pad, gst_event_new_reconfigure());
    g_clear_pointer(&self->frames, gst_nz_frame_allocator_close);
}

void gst_nz_intake_release_upstream(GstNzIntake *self)
{
    if (self->importer && self->importer->release)
        self->importer->release(self->importer);
}

void gst_nz_intake_see_query(GstNzIntake *self, GstQuery *query)
{
    if (GST_QUERY_TYPE(query) == GST_QUERY_DRAIN || GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION)
        gst_nz_intake_release_upstream(self);
}

void gst_nz_intake_clear(GstNzIntake *self)
{
    g_clear_pointer(&self->frames, gst_nz_frame_allocator_close);
    if (self->importer)
        self->importer->free(self->importer);
    self->importer = NULL;
}
