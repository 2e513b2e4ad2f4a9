#include "camera/stream.h"

#include "camera/tegra.h"

#include <errno.h>
#include <libv4l2.h>
#include <poll.h>
#include <sys/mman.h>

/* One of the driver's buffer numbers. */
typedef struct slot {
    uint8_t *blocks[NZ_CAMERA_MAX_PLANES];
    size_t lengths[NZ_CAMERA_MAX_PLANES];
    bool queued;
    void *owner;
    uintptr_t identity;
    uint64_t last_lent;
} slot;

struct nz_camera_stream {
    const nz_camera *camera;
    nz_camera_layout layout;
    uint32_t memory;
    slot slots[VIDEO_MAX_FRAME];
    unsigned slot_count, depth, queued;
    uint64_t loans;
    bool streaming, has_sequence;
    uint32_t sequence;

    /* For a Tegra. */
    nz_tegra_clock clock;
    nz_camera_rate steady_rate;
    int64_t latest_stamp;     /* Of a whole frame, */
    uint32_t latest_sequence; /* and its number. */
};

/* A buffer as the ioctls take it. A single-planar one keeps its only plane in `buffer` itself. */
typedef struct message {
    struct v4l2_buffer buffer;
    struct v4l2_plane planes[NZ_CAMERA_MAX_PLANES];
} message;

/* Makes a call about one buffer in the multi-planar form, whichever form the device takes. */
static bool exchange(const nz_camera_stream *stream, unsigned long request, message *about)
{
    struct v4l2_buffer *buffer = &about->buffer;
    struct v4l2_plane *first = &about->planes[0];

    buffer->type = stream->camera->buffer_type;
    buffer->memory = stream->memory;
    if (stream->camera->multi_planar) {
        buffer->m.planes = about->planes;
        buffer->length = stream->layout.block_count;
        return nz_camera_call(stream->camera, request, buffer);
    }
    buffer->m.userptr = first->m.userptr;
    buffer->length = first->length;
    if (!nz_camera_call(stream->camera, request, buffer))
        return false;
    first->m.mem_offset = buffer->m.offset;
    first->length = buffer->length;
    first->bytesused = buffer->bytesused;
    return true;
}

static bool request_slots(nz_camera_stream *stream, unsigned count)
{
    struct v4l2_requestbuffers request = {count, stream->camera->buffer_type, stream->memory};

    if (!nz_camera_call(stream->camera, VIDIOC_REQBUFS, &request))
        return false;
    stream->slot_count = MIN(request.count, VIDEO_MAX_FRAME);
    errno = ENOMEM;
    return count == 0 || request.count > 0;
}

static bool map_slot(nz_camera_stream *stream, unsigned index)
{
    message answer = {.buffer.index = index};

    if (!exchange(stream, VIDIOC_QUERYBUF, &answer))
        return false;
    for (unsigned i = 0; i < stream->layout.block_count; i++) {
        const struct v4l2_plane *block = &answer.planes[i];
        void *data = v4l2_mmap(NULL, block->length, PROT_READ | PROT_WRITE, MAP_SHARED,
                               stream->camera->fd, block->m.mem_offset);
        if (data == MAP_FAILED)
            return false;
        stream->slots[index].blocks[i] = data;
        stream->slots[index].lengths[i] = block->length;
    }
    return true;
}

nz_camera_stream *nz_camera_stream_open(const nz_camera *camera, const nz_camera_layout *layout,
                                        nz_camera_memory memory, unsigned depth, GError **error)
{
    nz_camera_stream *stream = g_new0(nz_camera_stream, 1);
    bool lent = memory == NZ_CAMERA_LENT;

    stream->camera = camera;
    stream->layout = *layout;
    stream->memory = lent ? V4L2_MEMORY_USERPTR : V4L2_MEMORY_MMAP;
    /* Slots for lent memory cost nothing, and with enough each allocation keeps its own. */
    bool ready = request_slots(stream, lent ? VIDEO_MAX_FRAME : depth);
    for (unsigned i = 0; ready && !lent && i < stream->slot_count; i++)
        ready = map_slot(stream, i);
    stream->depth = MIN(depth, stream->slot_count);
    if (ready)
        return stream;
    nz_camera_explain(camera, lent ? "capture into our memory" : "provide buffers", error);
    nz_camera_stream_close(stream);
    return NULL;
}

bool nz_camera_stream_close(nz_camera_stream *stream)
{
    uint32_t type = stream->camera->buffer_type;
    bool stopped = !stream->slot_count || nz_camera_call(stream->camera, VIDIOC_STREAMOFF, &type);

    for (unsigned i = 0; stream->memory == V4L2_MEMORY_MMAP && i < stream->slot_count; i++)
        for (unsigned j = 0; j < NZ_CAMERA_MAX_PLANES && stream->slots[i].blocks[j]; j++)
            v4l2_munmap(stream->slots[i].blocks[j], stream->slots[i].lengths[j]);
    if (stream->slot_count)
        request_slots(stream, 0);
    g_free(stream);
    return stopped;
}

static bool enqueue(nz_camera_stream *stream, slot *next, GError **error)
{
    message request = {.buffer.index = next - stream->slots};
    bool lent = stream->memory == V4L2_MEMORY_USERPTR;

    for (unsigned i = 0; lent && i < stream->layout.block_count; i++) {
        request.planes[i].m.userptr = (uintptr_t)next->blocks[i];
        request.planes[i].length = next->lengths[i];
    }
    if (!exchange(stream, VIDIOC_QBUF, &request))
        return nz_camera_explain(stream->camera, lent ? "take our memory" : "take a buffer", error);
    next->queued = true;
    stream->queued++;
    return true;
}

bool nz_camera_stream_wants_memory(const nz_camera_stream *stream)
{
    return stream->memory == V4L2_MEMORY_USERPTR && stream->queued < stream->depth;
}

/*
 * The kernel pins a slot's pages anew only when the address changes. So an allocation goes back to
 * its slot, which saves that work, and a new one avoids any slot that knew its address: the driver
 * would write to the old pages.
 */
static slot *choose_slot(nz_camera_stream *stream, const void *data, uintptr_t identity)
{
    slot *oldest = NULL;

    for (slot *each = stream->slots; each < stream->slots + stream->slot_count; each++) {
        if (each->queued)
            continue;
        if (each->identity == identity)
            return each;
        if (each->blocks[0] != data && (!oldest || each->last_lent < oldest->last_lent))
            oldest = each;
    }
    return oldest;
}

bool nz_camera_stream_lend(nz_camera_stream *stream, void *data, uintptr_t identity, void *owner,
                           GError **error)
{
    slot *chosen = choose_slot(stream, data, identity);

    if (!chosen)
        return NZ_CAMERA_FAIL(error, DRIVER, "%s has too few buffers to take our memory",
                              stream->camera->path);
    *chosen = (slot){.owner = owner, .identity = identity, .last_lent = ++stream->loans};
    for (unsigned i = 0; i < stream->layout.block_count; i++) {
        chosen->blocks[i] = (uint8_t *)data + stream->layout.blocks[i].offset;
        chosen->lengths[i] = stream->layout.blocks[i].bytes;
    }
    return enqueue(stream, chosen, error);
}

static bool keep_streaming(nz_camera_stream *stream, GError **error)
{
    uint32_t type = stream->camera->buffer_type;

    for (unsigned i = 0; stream->memory == V4L2_MEMORY_MMAP && i < stream->slot_count; i++)
        if (!stream->slots[i].queued && !enqueue(stream, &stream->slots[i], error))
            return false;
    if (stream->streaming)
        return true;
    if (!nz_camera_call(stream->camera, VIDIOC_STREAMON, &type))
        return nz_camera_explain(stream->camera, "start streaming", error);
    stream->streaming = true;
    if (!stream->camera->is_tegra)
        return true;
    stream->steady_rate = nz_tegra_steady_rate(stream->camera, stream->layout.mode.rate);
    return nz_tegra_apply_rate(stream->camera, stream->layout.mode.rate) ||
           nz_camera_explain(stream->camera, "set its frame rate", error);
}

/* Sequence numbers wrap, and some drivers repeat one or start again. */
static uint32_t count_lost(nz_camera_stream *stream, uint32_t sequence)
{
    uint32_t step = sequence - stream->sequence;
    bool passed_over = stream->has_sequence && step > 1 && step <= INT32_MAX;

    stream->has_sequence = true;
    stream->sequence = sequence;
    return passed_over ? step - 1 : 0;
}

/* A Tegra numbers only the frames that it delivers, and stamps only the whole ones rightly. */
static uint32_t count_overdue(nz_camera_stream *stream, int64_t stamp)
{
    uint64_t due = stream->latest_stamp > 0
                       ? nz_camera_frames_in(stream->steady_rate, stamp - stream->latest_stamp)
                       : 0;
    uint32_t numbered = MAX(stream->sequence - stream->latest_sequence, 1);

    stream->latest_stamp = stamp;
    stream->latest_sequence = stream->sequence;
    return due > numbered && due <= INT32_MAX ? (uint32_t)due - numbered : 0;
}

/* Old kernels deliver a short USB frame with no flag. */
static bool is_whole(const nz_camera_stream *stream, const slot *filled, const message *answer)
{
    for (unsigned i = 0; i < stream->layout.block_count; i++) {
        const struct v4l2_plane *block = &answer->planes[i];

        if (MIN(block->bytesused, filled->lengths[i]) <
            block->data_offset + stream->layout.blocks[i].pixel_bytes)
            return false;
    }
    return !(answer->buffer.flags & V4L2_BUF_FLAG_ERROR);
}

static void read_stamp(nz_camera_stream *stream, const struct v4l2_buffer *buffer,
                       nz_camera_frame *frame)
{
    int64_t stamp =
        ((int64_t)buffer->timestamp.tv_sec * G_USEC_PER_SEC + buffer->timestamp.tv_usec) * 1000;

    if (stream->camera->is_tegra) { /* It flags its stamps as monotonic, but they are not. */
        frame->capture_ns = nz_tegra_capture_time(stamp, nz_tegra_read_clocks(), &stream->clock);
        frame->lost += count_overdue(stream, stamp);
    } else if ((buffer->flags & V4L2_BUF_FLAG_TIMESTAMP_MASK) ==
               V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC) {
        frame->capture_ns = stamp;
    }
}

static nz_camera_outcome dequeue(nz_camera_stream *stream, bool poll_failed, nz_camera_frame *frame,
                                 GError **error)
{
    message answer = {0};
    bool received = exchange(stream, VIDIOC_DQBUF, &answer);

    if (!received && errno == EAGAIN && !poll_failed)
        return NZ_CAMERA_NOTHING;
    if (!received || answer.buffer.index >= stream->slot_count) {
        errno = received || errno == EAGAIN ? EIO : errno;
        nz_camera_explain(stream->camera, "deliver a frame", error);
        return NZ_CAMERA_FAILED;
    }
    slot *filled = &stream->slots[answer.buffer.index];
    filled->queued = false;
    stream->queued--;

    frame->lost = count_lost(stream, answer.buffer.sequence);
    if (!is_whole(stream, filled, &answer))
        return enqueue(stream, filled, error) ? NZ_CAMERA_DAMAGED : NZ_CAMERA_FAILED;
    frame->owner = filled->owner;
    read_stamp(stream, &answer.buffer, frame);
    for (unsigned i = 0; i < stream->layout.mode.format->planes; i++) {
        const nz_camera_plane *plane = &stream->layout.planes[i];

        frame->planes[i] =
            filled->blocks[plane->block] + answer.planes[plane->block].data_offset + plane->offset;
    }
    return NZ_CAMERA_FRAME;
}

nz_camera_outcome nz_camera_stream_next(nz_camera_stream *stream, int wake_fd, int timeout_ms,
                                        nz_camera_frame *frame, GError **error)
{
    struct pollfd waits[] = {{wake_fd, POLLIN}, {stream->camera->fd, POLLIN}};
    bool was_streaming = stream->streaming;

    *frame = (nz_camera_frame){0};
    if (!keep_streaming(stream, error))
        return NZ_CAMERA_FAILED;
    if (!was_streaming)
        return NZ_CAMERA_STARTED;
    if (poll(waits, G_N_ELEMENTS(waits), timeout_ms) <= 0)
        return NZ_CAMERA_NOTHING;
    if (waits[0].revents)
        return NZ_CAMERA_WOKEN;
    return dequeue(stream, waits[1].revents & (POLLERR | POLLHUP | POLLNVAL), frame, error);
}
