/* nzannotate: passes the video on, with each frame's list attached as a meta. */
#include "plugins/base/compact_base.h"
#include "plugins/base/element_class.h"
#include "plugins/memory/list_meta.h"
#include "plugins/memory/wrapper_pool.h"

#define FIRST_WRAPPERS 4

G_DECLARE_FINAL_TYPE(GstNzAnnotate, gst_nz_annotate, GST, NZ_ANNOTATE, GstNzCompactBase)

struct _GstNzAnnotate {
    GstNzCompactBase parent;
    GstBufferPool *wrappers; /* For frames that others hold too, and so cannot take a meta. */
};

G_DEFINE_TYPE(GstNzAnnotate, gst_nz_annotate, GST_TYPE_NZ_COMPACT_BASE)

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS(gst_nz_annotate_parent_class)

static gboolean set_caps(GstBaseTransform *transform, GstCaps *in, GstCaps *out)
{
    GstNzAnnotate *self = GST_NZ_ANNOTATE(transform);
    gboolean accepted = PARENT_CLASS->set_caps(transform, in, out);

    g_clear_pointer(&self->wrappers, gst_nz_pool_close);
    if (accepted)
        self->wrappers =
            gst_nz_wrapper_pool_new(FIRST_WRAPPERS, &self->parent.intake.importer->layout);
    return accepted;
}

static gboolean stop(GstBaseTransform *transform)
{
    g_clear_pointer(&GST_NZ_ANNOTATE(transform)->wrappers, gst_nz_pool_close);
    return PARENT_CLASS->stop(transform);
}

static GstBuffer *combine(GstNzCompactBase *base, GstBuffer *frame, GstBuffer *record,
                          const nz_record *decoded)
{
    /* Adding a meta allocates. A wrapper does not, unless it has other metas to copy. */
    gpointer position = NULL;
    gboolean is_bare_nvmm =
        base->intake.importer->layout.nvmm && !gst_buffer_iterate_meta(frame, &position);

    if (!gst_buffer_is_writable(frame) || is_bare_nvmm) {
        /* Where nvarguscamerasrc leaves the sensor's frame number and time. */
        GQuark key = g_quark_from_static_string("GstBufferMetaData");
        gpointer sensor_data = gst_mini_object_get_qdata(GST_MINI_OBJECT(frame), key);

        frame = gst_nz_wrapper_pool_wrap(GST_NZ_ANNOTATE(base)->wrappers, frame);
        gst_mini_object_set_qdata(GST_MINI_OBJECT(frame), key, sensor_data, NULL);
    }
    gst_nz_list_meta_fill(gst_nz_list_meta_ensure(frame), record, decoded);
    return frame;
}

static void gst_nz_annotate_class_init(GstNzAnnotateClass *klass)
{
    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);

    gst_element_class_set_static_metadata(
        element_class, "Annotate frames", "Filter/Analyzer/Video",
        "Attaches to each frame the ordered list of the pixels that matter", GST_NZ_AUTHOR);
    gst_nz_add_pad_template(element_class, GST_PAD_SRC, gst_nz_frame_caps());
    GST_BASE_TRANSFORM_CLASS(klass)->set_caps = set_caps;
    GST_BASE_TRANSFORM_CLASS(klass)->stop = stop;
    klass->parent_class.combine = combine;
}

static void gst_nz_annotate_init(G_GNUC_UNUSED GstNzAnnotate *self)
{
}
