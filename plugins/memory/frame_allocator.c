#include "plugins/memory/frame_allocator.h"

#include "plugins/memory/messages.h"

#include <string.h>

/* The least that CUDA promises. Frames on the host are page-aligned. */
#define FRAME_ALIGNMENT 256

/* A frame taken from the compactor. It is kept when idle, since a device allocation is slow. */
typedef struct Slot {
    struct Slot *next_idle;
    GstNzFrameAllocator *frames;
    nz_frame *frame;
    guint8 *data;
    size_t bytes;
} Slot;

struct _GstNzFrameAllocator {
    GstAllocator parent;
    nz_shape shape;
    gint is_closed; /* Atomic. */

    /* Under the object lock. */
    nz_compactor *compactor; /* Constant from the first allocation on. */
    nz_processor *mover;     /* NULL unless that allocation is to move it to the GPU. */
    Slot *idle;
};

G_DEFINE_TYPE(GstNzFrameAllocator, gst_nz_frame_allocator, GST_TYPE_ALLOCATOR)

static GQuark slot_quark(void)
{
    return g_quark_from_static_string("GstNzFrameSlot");
}

static void free_slot(Slot *slot)
{
    nz_frame_release(slot->frame);
    g_free(slot);
}

static Slot *take_idle_slot(GstNzFrameAllocator *self)
{
    GST_OBJECT_LOCK(self);
    Slot *slot = self->idle;
    if (slot)
        self->idle = slot->next_idle;
    GST_OBJECT_UNLOCK(self);
    return slot;
}

static void give_back_slot(gpointer data)
{
    Slot *slot = data;
    GstNzFrameAllocator *self = slot->frames;

    GST_OBJECT_LOCK(self);
    slot->next_idle = self->idle;
    self->idle = slot;
    GST_OBJECT_UNLOCK(self);
    gst_object_unref(self);
}

/* A frame of the plan if one is free and large enough, or else one beyond the plan. */
static Slot *new_slot(GstNzFrameAllocator *self, size_t bytes)
{
    nz_frame *frame = NULL;
    size_t planned_bytes = 0;

    if (nz_frame_acquire(self->compactor, &frame) == NZ_OK) {
        nz_frame_data(frame, &planned_bytes);
        if (planned_bytes < bytes)
            nz_frame_release(frame);
    }
    if (planned_bytes < bytes && nz_frame_allocate(self->compactor, bytes, &frame) != NZ_OK) {
        GST_WARNING_OBJECT(self, "%s", nz_last_error());
        return NULL;
    }
    Slot *slot = g_new0(Slot, 1);
    slot->frames = self;
    slot->frame = frame;
    slot->data = nz_frame_data(frame, &slot->bytes);
    return slot;
}

static void move_to_gpu(GstNzFrameAllocator *self)
{
    GST_OBJECT_LOCK(self);
    nz_processor *processor = g_steal_pointer(&self->mover);
    if (processor && nz_processor_prepare(processor, &self->shape) == NZ_OK) {
        nz_compactor_destroy(self->compactor);
        self->compactor = nz_processor_compactor(processor);
    }
    GST_OBJECT_UNLOCK(self);
}

static GstMemory *allocate(GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
    GstNzFrameAllocator *self = GST_NZ_FRAME_ALLOCATOR(allocator);
    gsize bytes = MAX(params->prefix + size + params->padding, 1);

    if (params->align >= FRAME_ALIGNMENT || g_atomic_int_get(&self->is_closed))
        return gst_allocator_alloc(NULL, size, params);

    move_to_gpu(self);
    Slot *slot = take_idle_slot(self);
    if (slot && slot->bytes < bytes)
        g_clear_pointer(&slot, free_slot);
    if (!slot)
        slot = new_slot(self, bytes);
    /* No memory would end the stream. Frames in ordinary memory are copied, and counted. */
    if (!slot)
        return gst_allocator_alloc(NULL, size, params);

    if (params->flags & GST_MEMORY_FLAG_ZERO_PREFIXED)
        memset(slot->data, 0, params->prefix);
    if (params->flags & GST_MEMORY_FLAG_ZERO_PADDED)
        memset(slot->data + params->prefix + size, 0, slot->bytes - params->prefix - size);
    gst_object_ref(self);
    /* The library knows its frames by address. As system memory, their copies stay out of here. */
    GstMemory *memory = gst_memory_new_wrapped(params->flags, slot->data, slot->bytes,
                                               params->prefix, size, slot, give_back_slot);
    gst_mini_object_set_qdata(GST_MINI_OBJECT(memory), slot_quark(), self, NULL);
    return memory;
}

static void finalize(GObject *object)
{
    GstNzFrameAllocator *self = GST_NZ_FRAME_ALLOCATOR(object);

    while (self->idle)
        free_slot(take_idle_slot(self));
    nz_compactor_destroy(self->compactor);
    G_OBJECT_CLASS(gst_nz_frame_allocator_parent_class)->finalize(object);
}

static void gst_nz_frame_allocator_class_init(GstNzFrameAllocatorClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = finalize;
    GST_ALLOCATOR_CLASS(klass)->alloc = allocate;
}

static void gst_nz_frame_allocator_init(GstNzFrameAllocator *self)
{
    GST_ALLOCATOR(self)->mem_type = GST_ALLOCATOR_SYSMEM;
}

GstNzFrameAllocator *gst_nz_frame_allocator_new(nz_processor *processor, const nz_shape *shape)
{
    GstNzFrameAllocator *self =
        gst_object_ref_sink(g_object_new(GST_TYPE_NZ_FRAME_ALLOCATOR, NULL));
    nz_backend_report backend;

    self->shape = *shape;
    self->compactor = nz_processor_compactor(processor);
    nz_processor_backend(processor, &backend);
    self->mover = backend.fallback == NZ_FALLBACK_SLOWER ? processor : NULL;
    return self;
}

gboolean gst_nz_frame_allocator_may_move(GstNzFrameAllocator *frames)
{
    GST_OBJECT_LOCK(frames);
    gboolean may_move = frames->mover != NULL;
    GST_OBJECT_UNLOCK(frames);
    return may_move;
}

gboolean gst_nz_frame_allocator_is_of(GstNzFrameAllocator *frames, const nz_compactor *compactor)
{
    GST_OBJECT_LOCK(frames);
    gboolean is_of = frames->compactor == compactor;
    GST_OBJECT_UNLOCK(frames);
    return is_of;
}

void gst_nz_frame_allocator_close(GstNzFrameAllocator *frames)
{
    GST_OBJECT_LOCK(frames);
    frames->mover = NULL;
    GST_OBJECT_UNLOCK(frames);
    g_atomic_int_set(&frames->is_closed, TRUE);
    gst_object_unref(frames);
}

gboolean gst_nz_frame_allocator_has_lost(GstNzFrameAllocator *frames, GstBuffer *buffer)
{
    return g_atomic_int_get(&frames->is_closed) && gst_buffer_n_memory(buffer) &&
           gst_mini_object_get_qdata(GST_MINI_OBJECT(gst_buffer_peek_memory(buffer, 0)),
                                     slot_quark()) == frames;
}
