/* Frames in NVMM: chooses the route by which a back end reaches each one's pixels. */
#include "io/file/error.h"
#include "plugins/memory/importer.h"
#include "plugins/memory/nvmm_access.h"
#include "plugins/memory/nvmm_colours.h"

#define MAPPED_FOR_CPU                                                                             \
    "NVMM frames are mapped for the CPU, because the back end is not CUDA; a block-linear one is " \
    "copied first"
#define MAPPED_FOR_WANT_OF_EGL                                                                     \
    "NVMM frames are mapped and copied by the CPU, because CUDA cannot reach them through EGL: "

typedef struct {
    GstNzImporter base;
    const char *egl_fault; /* The latest, as advice; interned. */
    gboolean lacks_egl;
    GstNzNvmmKept kept;
    GstNzNvmmBuffer linear; /* Our own, for block-linear frames on the mapped route. */
    GstNzNvmmAccess *linear_access;

    /* Of the open frame. */
    GstBuffer *buffer;
    GstMapInfo descriptor;
    GstNzNvmmAccess *access;
    gboolean keeps_access;
} NvmmImporter;

static gboolean check_planes(const GstNzFrameInfo *layout, const GstNzNvmmBuffer *buffer,
                             GError **error)
{
    const GstVideoInfo *info = &layout->info;
    const NvmmPlanes *planes = &buffer->planes;
    /* Releases differ on the size of a pixel in packed 4:2:2, so only planes of luma are checked.
     */
    gboolean fits = planes->count == GST_VIDEO_INFO_N_PLANES(info) &&
                    planes->width[0] >= layout->shape.width &&
                    (planes->count == 1 || !buffer->pixel_bytes ||
                     (gint)buffer->pixel_bytes == GST_VIDEO_INFO_COMP_PSTRIDE(info, 0));

    for (guint plane = 0; fits && plane < planes->count; plane++) {
        GstNzPlaneExtent extent = gst_nz_frame_info_plane(layout, plane);

        fits = planes->height[plane] >= extent.rows && planes->pitch[plane] >= extent.row_bytes;
    }
    return fits ||
           NZIO_FAIL(error, NZ_ERROR_DATA,
                     "an NVMM buffer of %ux%u, with %u planes and a pitch of %u, is not the "
                     "%dx%d %s of its caps; put nvvidconv before this element",
                     planes->width[0], planes->height[0], planes->count, planes->pitch[0],
                     info->width, info->height, layout->shape.format);
}

/* DeepStream's memory types give the pixels' address outright. */
static gboolean read_by_pointer(NvmmImporter *self, const GstNzNvmmBuffer *buffer, gboolean on_gpu,
                                GError **error)
{
    nz_image *image = &self->base.image;

    if (buffer->memory == NVMM_MEMORY_CUDA_DEVICE && !on_gpu)
        return NZIO_FAIL(error, NZ_ERROR_ARGUMENT,
                         "the NVMM frames are in CUDA device memory, which the CPU back end cannot "
                         "read; use backend=cuda, or nvvideoconvert with unified or pinned memory");
    for (guint plane = 0; plane < buffer->planes.count; plane++)
        image->planes[plane] = buffer->data + buffer->planes.offset[plane];
    if (on_gpu && buffer->memory != NVMM_MEMORY_SYSTEM)
        image->shape.flags |= NZ_SHAPE_ON_DEVICE;
    self->base.route = "NVMM, by its pointer";
    return TRUE;
}

static void drop_linear(NvmmImporter *self)
{
    g_clear_pointer(&self->linear_access, gst_nz_nvmm_access_drop);
    gst_nz_nvmm_destroy(&self->linear);
}

static gboolean make_linear(NvmmImporter *self, const GstNzNvmmBuffer *buffer, GError **error)
{
    const GstNzNvmmBuffer *linear = &self->linear;

    if (!self->linear_access || !linear->surface != !buffer->surface ||
        linear->color_format != buffer->color_format ||
        linear->planes.width[0] != buffer->planes.width[0] ||
        linear->planes.height[0] != buffer->planes.height[0]) {
        drop_linear(self);
        if (!gst_nz_nvmm_create_like(buffer, &self->linear, error) ||
            !check_planes(&self->base.layout, linear, error))
            return FALSE;
        self->linear_access = gst_nz_nvmm_access_new();
        gst_nz_nvmm_access_begin(self->linear_access, linear);
        gst_nz_nvmm_access_end(self->linear_access, TRUE);
    }
    return gst_nz_nvmm_transform(buffer, linear) ||
           NZIO_FAIL(error, NZ_ERROR_DATA,
                     "NVIDIA's library cannot make a block-linear %s frame pitch-linear; put "
                     "nvvidconv before this element",
                     self->base.layout.shape.format);
}

static void release_buffers(GstNzImporter *importer)
{
    g_ptr_array_set_size(((NvmmImporter *)importer)->kept.accesses, 0);
}

static gboolean reach_by_gpu(NvmmImporter *self)
{
    g_autoptr(GError) fault = NULL;

    if (self->lacks_egl || gst_nz_nvmm_access_by_gpu(self->access, &self->base.image, &fault))
        return !self->lacks_egl;
    g_autofree char *advice = g_strconcat(MAPPED_FOR_WANT_OF_EGL, fault->message, NULL);
    self->egl_fault = g_intern_string(advice);
    self->lacks_egl = fault->code != NZ_ERROR_MEMORY;
    return FALSE;
}

static gboolean read_surface_array(NvmmImporter *self, const GstNzNvmmBuffer *buffer,
                                   gboolean on_gpu, GError **error)
{
    GstNzImporter *base = &self->base;

    self->access = gst_nz_nvmm_kept_find(&self->kept, self->descriptor.memory, buffer->fd);
    gst_nz_nvmm_access_begin(self->access, buffer);
    if (on_gpu && reach_by_gpu(self)) {
        base->route = base->image.shape.flags & NZ_SHAPE_CUDA_ARRAYS ? "NVMM, by one device copy"
                                                                     : "NVMM, in place";
        return TRUE;
    }
    /* A borrowed surface may go with no notice, and only an image can be undone after that. */
    self->keeps_access &= !GST_NZ_NVMM_IS_BORROWED(self->descriptor.memory);
    base->route = buffer->block_linear ? "NVMM, copied and mapped" : "NVMM, mapped";
    base->detour = on_gpu ? self->egl_fault : MAPPED_FOR_CPU;
    base->image.flags |= buffer->block_linear ? NZ_IMAGE_COPIED : 0;
    if (buffer->block_linear && !make_linear(self, buffer, error))
        return FALSE;
    return gst_nz_nvmm_access_by_cpu(buffer->block_linear ? self->linear_access : self->access,
                                     &base->image) ||
           NZIO_FAIL(error, NZ_ERROR_DATA,
                     "NVIDIA's library cannot map an NVMM frame; put nvvidconv ! video/x-raw "
                     "before this element");
}

static void close_frame(GstNzImporter *importer)
{
    NvmmImporter *self = (NvmmImporter *)importer;

    if (self->access)
        gst_nz_nvmm_access_end(g_steal_pointer(&self->access), self->keeps_access);
    gst_buffer_unmap(self->buffer, &self->descriptor);
}

static gboolean read_frame(NvmmImporter *self, gboolean on_gpu, GError **error)
{
    GstNzImporter *base = &self->base;
    GstNzNvmmBuffer buffer;

    if (!gst_nz_nvmm_describe(self->descriptor.data, self->descriptor.size, &buffer, error) ||
        !check_planes(&base->layout, &buffer, error))
        return FALSE;
    base->image = (nz_image){.shape = base->layout.shape};
    base->image.shape.flags =
        gst_nz_nvmm_shape_flags(&base->layout, &buffer) & ~(uint32_t)NZ_SHAPE_CUDA_ARRAYS;
    base->detour = NULL;
    for (guint plane = 0; plane < buffer.planes.count; plane++)
        base->image.strides[plane] = buffer.planes.pitch[plane];
    return buffer.memory == NVMM_MEMORY_SURFACE_ARRAY
               ? read_surface_array(self, &buffer, on_gpu, error)
               : read_by_pointer(self, &buffer, on_gpu, error);
}

static gboolean open_frame(GstNzImporter *importer, GstBuffer *buffer, GstNzImportOptions options,
                           GError **error)
{
    NvmmImporter *self = (NvmmImporter *)importer;

    /* The first memory alone: mapping several would copy them into one. */
    if (gst_buffer_n_memory(buffer) == 0 ||
        !gst_buffer_map_range(buffer, 0, 1, &self->descriptor, GST_MAP_READ))
        return NZIO_FAIL(error, NZ_ERROR_DATA, "an NVMM buffer is empty, or cannot be mapped");
    self->buffer = buffer;
    self->keeps_access = !options.registers_each_frame;
    if (read_frame(self, options.on_gpu, error))
        return TRUE;
    close_frame(importer);
    return FALSE;
}

static void free_nvmm_importer(GstNzImporter *importer)
{
    NvmmImporter *self = (NvmmImporter *)importer;

    gst_nz_nvmm_kept_clear(&self->kept);
    drop_linear(self);
    g_free(self);
}

GstNzImporter *gst_nz_nvmm_importer_new(const GstNzFrameInfo *layout)
{
    NvmmImporter *self = g_new0(NvmmImporter, 1);

    self->base = (GstNzImporter){open_frame, close_frame, free_nvmm_importer, *layout,
                                 .release = release_buffers};
    gst_nz_nvmm_kept_init(&self->kept);
    return &self->base;
}
