/*
 * nvmmupload: copies video into a pool of four of the stand-in's surfaces. Its `board` property
 * takes a GstStructure's fields, such as "descriptor=72, egl=0". With "demux=1" it acts as
 * nvstreamdemux does, and with "reconnect=N" as if its source made new surfaces for frame N.
 */
#include "surfaces.h"

#include <gst/base/gstbasetransform.h>
#include <string.h>

#define FORMATS "{ GRAY8, NV12, I420, P010_10LE, UYVY, YUY2, RGBA, BGRx }"
#define POOL_BUFFERS 4

typedef const void *device_copier(const void *bytes, gsize size);

typedef struct {
    GstBaseTransform parent;
    gboolean is_tiled;
    GstStructure *board;
    device_copier *copy_to_device;
    GstVideoInfo info;
    surface *behind_muxer[POOL_BUFFERS];
    int frames;
    guint still_registered; /* Frames whose buffer came round so. */
} Upload;
typedef GstBaseTransformClass UploadClass;

typedef struct {
    GstBufferPool parent;
    Upload *upload;
    gboolean leaves_images, gives_no_notice;
} UploadPool;
typedef GstBufferPoolClass UploadPoolClass;

GType upload_get_type(void), upload_pool_get_type(void);
G_DEFINE_TYPE(Upload, upload, GST_TYPE_BASE_TRANSFORM)
G_DEFINE_TYPE(UploadPool, upload_pool, GST_TYPE_BUFFER_POOL)

static int board_number(const Upload *self, const char *name, int usual)
{
    gst_structure_get_int(self->board, name, &usual);
    return usual;
}

static gsize descriptor_bytes(const Upload *self)
{
    return board_number(self, "descriptor", SURFACE_BYTES);
}

static GstFlowReturn alloc_buffer(GstBufferPool *pool, GstBuffer **buffer,
                                  G_GNUC_UNUSED GstBufferPoolAcquireParams *params)
{
    const Upload *upload = ((UploadPool *)pool)->upload;
    gsize bytes = descriptor_bytes(upload);
    surface *made = surface_new(&upload->info, upload->is_tiled, bytes);

    *buffer = gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_NO_SHARE, made->descriptor, bytes, 0,
                                          bytes, made, (GDestroyNotify)surface_free);
    return GST_FLOW_OK;
}

static void free_buffer(GstBufferPool *pool, GstBuffer *buffer)
{
    GstMapInfo map;

    g_assert_true(gst_buffer_map(buffer, &map, GST_MAP_READ));
    surface *freed = (surface *)map.data;
    if (((UploadPool *)pool)->leaves_images)
        surface_set_own_image(freed, FALSE);
    /* NVIDIA's decoder runs no destructor of a memory's, so all must be undone before. */
    if (((UploadPool *)pool)->gives_no_notice)
        g_assert_true(freed->images == 0 && !freed->cached[0]);
    gst_buffer_unmap(buffer, &map);
    gst_buffer_unref(buffer);
}

static void upload_pool_class_init(UploadPoolClass *klass)
{
    klass->free_buffer = free_buffer;
    klass->alloc_buffer = alloc_buffer;
}

static void upload_pool_init(G_GNUC_UNUSED UploadPool *self)
{
}

static GstCaps *transform_caps(G_GNUC_UNUSED GstBaseTransform *base, GstPadDirection direction,
                               GstCaps *caps, GstCaps *filter)
{
    g_autoptr(GstCaps) other = gst_caps_copy(caps);

    for (guint i = 0; i < gst_caps_get_size(other); i++)
        gst_caps_set_features(other, i,
                              direction == GST_PAD_SINK ? gst_caps_features_new("memory:NVMM", NULL)
                                                        : NULL);
    return filter ? gst_caps_intersect_full(filter, other, GST_CAPS_INTERSECT_FIRST)
                  : gst_caps_ref(other);
}

static gboolean set_caps(GstBaseTransform *base, GstCaps *in, G_GNUC_UNUSED GstCaps *out)
{
    has_egl = board_number((Upload *)base, "egl", TRUE);
    has_cuda_buffers = board_number((Upload *)base, "cuda-buffers", FALSE);
    return gst_video_info_from_caps(&((Upload *)base)->info, in);
}

static gboolean decide_allocation(GstBaseTransform *base, GstQuery *query)
{
    UploadPool *pool = gst_object_ref_sink(g_object_new(upload_pool_get_type(), NULL));
    GstStructure *config = gst_buffer_pool_get_config(&pool->parent);
    guint bytes = descriptor_bytes((Upload *)base);

    pool->upload = (Upload *)base;
    pool->leaves_images = board_number(pool->upload, "leaves-images", FALSE);
    pool->gives_no_notice = board_number(pool->upload, "no-notice", FALSE);
    gst_buffer_pool_config_set_params(config, NULL, bytes, POOL_BUFFERS, POOL_BUFFERS);
    gst_buffer_pool_set_config(&pool->parent, config);
    g_assert_true(gst_query_get_n_allocation_pools(query) == 0);
    gst_query_add_allocation_pool(query, &pool->parent, bytes, POOL_BUFFERS, POOL_BUFFERS);
    gst_object_unref(pool);
    return TRUE;
}

static void drop_muxed(Upload *self)
{
    for (guint i = 0; i < POOL_BUFFERS; i++)
        g_clear_pointer(&self->behind_muxer[i], surface_abandon);
}

/* Each frame gets a new, read-only memory, which holds a copy of its surface's descriptor. */
static GstFlowReturn prepare_output_buffer(GstBaseTransform *base, GstBuffer *in, GstBuffer **out)
{
    Upload *self = (Upload *)base;
    gsize bytes = descriptor_bytes(self);

    if (!board_number(self, "demux", FALSE))
        return GST_BASE_TRANSFORM_CLASS(upload_parent_class)->prepare_output_buffer(base, in, out);
    if (self->frames == board_number(self, "reconnect", -1))
        drop_muxed(self);
    for (guint i = 0; i < POOL_BUFFERS; i++)
        if (!self->behind_muxer[i])
            self->behind_muxer[i] = surface_new(&self->info, self->is_tiled, bytes);
    surface *copy = g_new(surface, 1);
    *copy = *self->behind_muxer[self->frames++ % POOL_BUFFERS];
    memcpy(copy->descriptor + 24, &(void *){copy->params}, sizeof(void *));
    *out =
        gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, copy, bytes, 0, bytes, copy, g_free);
    gst_buffer_copy_into(*out, in, GST_BUFFER_COPY_METADATA, 0, -1);
    return GST_FLOW_OK;
}

static gboolean stop(GstBaseTransform *base)
{
    drop_muxed((Upload *)base);
    return TRUE;
}

static GstFlowReturn transform(GstBaseTransform *base, GstBuffer *in, GstBuffer *out)
{
    Upload *self = (Upload *)base;
    GstVideoFrame frame;
    GstMapInfo map;

    g_assert_true(gst_video_frame_map(&frame, &self->info, in, GST_MAP_READ));
    g_assert_true(gst_buffer_map(out, &map, GST_MAP_READ));
    surface *target = (surface *)map.data;
    surface_fill(target, &frame);
    if (board_number(self, "colours", -1) >= 0)
        surface_set_colours(target, board_number(self, "colours", -1));
    self->still_registered += target->image.registrations > 0;
    if (board_number(self, "leaves-images", FALSE))
        surface_set_own_image(target, TRUE);
    if (map.size != NVBUFFER_BYTES)
        surface_disguise(target, board_number(self, "memory", MEMORY_SURFACE_ARRAY),
                         self->copy_to_device ? self->copy_to_device(target->pixels, target->bytes)
                                              : NULL,
                         board_number(self, "batch", 1));
    gst_buffer_unmap(out, &map);
    gst_video_frame_unmap(&frame);
    return GST_FLOW_OK;
}

enum {
    PROP_LAYOUT = 1,
    PROP_BOARD,
    PROP_COPY_TO_DEVICE,
    PROP_IMAGES,
    PROP_IMAGES_ALIVE,
    PROP_STILL_REGISTERED
};

static void set_property(GObject *object, guint id, const GValue *value,
                         G_GNUC_UNUSED GParamSpec *spec)
{
    Upload *self = (Upload *)object;

    if (id == PROP_LAYOUT) {
        self->is_tiled = g_str_equal(g_value_get_string(value), "block");
    } else if (id == PROP_COPY_TO_DEVICE) {
        self->copy_to_device = (device_copier *)g_value_get_pointer(value);
    } else {
        g_autofree char *text = g_strconcat("board,", g_value_get_string(value), NULL);
        g_clear_pointer(&self->board, gst_structure_free);
        self->board = gst_structure_from_string(text, NULL);
    }
}

static void get_property(GObject *object, guint id, GValue *value, G_GNUC_UNUSED GParamSpec *spec)
{
    g_value_set_uint64(value, id == PROP_IMAGES         ? images_made
                              : id == PROP_IMAGES_ALIVE ? images_alive
                                                        : ((Upload *)object)->still_registered);
}

static void finalize(GObject *object)
{
    gst_structure_free(((Upload *)object)->board);
    G_OBJECT_CLASS(upload_parent_class)->finalize(object);
}

static void upload_class_init(UploadClass *klass)
{
    static GstStaticPadTemplate sink = GST_STATIC_PAD_TEMPLATE(
        "sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS(GST_VIDEO_CAPS_MAKE(FORMATS)));
    static GstStaticPadTemplate source = GST_STATIC_PAD_TEMPLATE(
        "src", GST_PAD_SRC, GST_PAD_ALWAYS,
        GST_STATIC_CAPS(GST_VIDEO_CAPS_MAKE_WITH_FEATURES("memory:NVMM", FORMATS)));
    GObjectClass *object = G_OBJECT_CLASS(klass);
    GParamFlags flags = G_PARAM_WRITABLE | G_PARAM_CONSTRUCT;

    object->set_property = set_property;
    object->get_property = get_property;
    object->finalize = finalize;
    g_object_class_install_property(object, PROP_LAYOUT,
                                    g_param_spec_string("layout", "", "", "block", flags));
    g_object_class_install_property(object, PROP_BOARD,
                                    g_param_spec_string("board", "", "", "egl=1", flags));
    g_object_class_install_property(object, PROP_COPY_TO_DEVICE,
                                    g_param_spec_pointer("copy-to-device", "", "", flags));
    g_object_class_install_property(
        object, PROP_IMAGES,
        g_param_spec_uint64("images", "", "", 0, G_MAXUINT64, 0, G_PARAM_READABLE));
    g_object_class_install_property(
        object, PROP_IMAGES_ALIVE,
        g_param_spec_uint64("images-alive", "", "", 0, G_MAXUINT64, 0, G_PARAM_READABLE));
    g_object_class_install_property(
        object, PROP_STILL_REGISTERED,
        g_param_spec_uint64("still-registered", "", "", 0, G_MAXUINT64, 0, G_PARAM_READABLE));
    gst_element_class_add_static_pad_template(GST_ELEMENT_CLASS(klass), &sink);
    gst_element_class_add_static_pad_template(GST_ELEMENT_CLASS(klass), &source);
    gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "Stand-in NVMM", "Filter/Video",
                                          "Copies video into stand-in NVMM", "The nonzero project");
    klass->transform_caps = transform_caps;
    klass->set_caps = set_caps;
    klass->decide_allocation = decide_allocation;
    klass->prepare_output_buffer = prepare_output_buffer;
    klass->transform = transform;
    klass->stop = stop;
}

static void upload_init(G_GNUC_UNUSED Upload *self)
{
}

static gboolean register_upload(GstPlugin *plugin)
{
    return gst_element_register(plugin, "nvmmupload", GST_RANK_NONE, upload_get_type());
}

#define PACKAGE "nonzero"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, nvmmstandin, "Stand-in NVMM",
                  register_upload, NZ_VERSION, "MIT/X11", PACKAGE, "Unknown package origin")
