/* Frames in, ordered lists out, in memory fixed at creation. */
#ifndef NONZERO_COMPACTOR_H
#define NONZERO_COMPACTOR_H

#include <nonzero/hints.h>
#include <nonzero/plan.h>
#include <nonzero/record.h>

NZ_BEGIN_DECLS

/**
 * Compacts frames of one shape. Any number may run at once, and each may be called from any
 * thread; one list or frame belongs to one thread at a time. Only the create and allocate calls
 * take memory, while frames lie where the shape said.
 */
typedef struct nz_compactor nz_compactor;
/** Memory for one frame, which the back end reads with no copy. */
typedef struct nz_frame nz_frame;
/** Memory for one frame's points. It can be filled again and again. */
typedef struct nz_list nz_list;

/**
 * Allocates the plan. `settings` may be NULL, and is not kept. `backend=auto` takes CUDA where it
 * works, unless the shape has NZ_SHAPE_ORDINARY_MEMORY.
 */
NZ_API nz_status nz_compactor_create(const nz_shape *shape, const nz_settings *settings,
                                     nz_compactor **compactor);

/**
 * Drops a reference: that of nz_compactor_create(), or one from nz_processor_compactor(). Frames
 * and lists still held stay valid; the last release frees all. Accepts NULL.
 */
NZ_API void nz_compactor_destroy(nz_compactor *compactor);

/** Takes a list slot, or returns NZ_ERROR_BUSY at once. */
NZ_API nz_status nz_list_acquire(nz_compactor *compactor, nz_list **list);
/** Allocates a list beyond the plan, counted in "extra-bytes" until it is released. */
NZ_API nz_status nz_list_allocate(nz_compactor *compactor, nz_list **list);
/** Gives a list back, after waiting for it if it is in flight. Accepts NULL. */
NZ_API void nz_list_release(nz_list *list);

/** Takes a frame slot, or returns NZ_ERROR_BUSY at once. */
NZ_API nz_status nz_frame_acquire(nz_compactor *compactor, nz_frame **frame);
/** Allocates a frame of at least `bytes` beyond the plan, counted in "extra-bytes". */
NZ_API nz_status nz_frame_allocate(nz_compactor *compactor, size_t bytes, nz_frame **frame);
/** Gives a frame back, after waiting for it if it is in flight. Accepts NULL. */
NZ_API void nz_frame_release(nz_frame *frame);

/**
 * A frame's memory, to lay pixels out in as you like. Unless it is for an array, there is room for
 * rows padded to 64 bytes and a spare row. `bytes` may be NULL.
 */
NZ_API void *nz_frame_data(const nz_frame *frame, size_t *bytes);
/** A ready view of that memory, with the planes one after another and no padding. */
NZ_API const nz_image *nz_frame_image(const nz_frame *frame);

/** nz_submit(), then nz_wait(). */
NZ_API nz_status nz_compact(nz_compactor *compactor, const nz_image *image, nz_list *list);

/**
 * Starts to fill `list` from `image`, which has the compactor's format and size. Touch
 * neither until nz_wait(). The CPU reads any memory in place, and finishes before returning. CUDA
 * reads frame slots and device memory in place, and copies other pixels first. One frame is in
 * flight at a time: a second submit waits for the first.
 *
 * Each image says where it lies, so a CUDA compactor takes host and device frames in any order.
 * Device memory is read behind the work on the image's `stream`. What the plan lacks for a kind of
 * frame is allocated for the first such frame, and counted in "extra-bytes".
 */
NZ_API nz_status nz_submit(nz_compactor *compactor, const nz_image *image, nz_list *list);

/** Waits until `list` is filled. Truncation is no error: see nz_points.flags. */
NZ_API nz_status nz_wait(nz_list *list);

/** The points, valid until the list is filled again or released. Empty until nz_wait() succeeds. */
NZ_API const nz_points *nz_list_points(const nz_list *list);

/** The list's memory, where nz_list_seal() will leave its record. `bytes` may be NULL. */
NZ_API void *nz_list_data(const nz_list *list, size_t *bytes);

/**
 * Turns a filled list into a record of `*size` bytes, in place. The values move, and
 * nz_list_points() follows them. `flags` are those of nz_record.
 */
NZ_API nz_status nz_list_seal(nz_list *list, const nz_stamp *stamp, uint32_t flags, size_t *size);

/**
 * Queues device-to-device work on `stream`, a CUstream or cudaStream_t of the primary
 * context of device 0, and returns with no wait. Nothing is copied or mirrored on the host.
 * A stream that is being captured into a graph is refused.
 */
NZ_API nz_status nz_compact_on_stream(nz_compactor *compactor, const nz_image *image,
                                      const nz_device_points *points, void *stream);

/**
 * Takes every live setting from `settings`, so one that is unset there goes back to its default.
 * They apply together, from the next frame.
 */
NZ_API nz_status nz_compactor_update(nz_compactor *compactor, const nz_settings *settings);

/**
 * Replaces a table between frames, and allocates nothing. It must be in the plan, and stay on its
 * side (host or device); a `min-map` keeps its sample type. A device table is read behind the work
 * on its image's `stream`. With `stretch-mask`, a mask of any size is taken from either side, and
 * has been copied when this returns.
 */
NZ_API nz_status nz_compactor_set_table(nz_compactor *compactor, const char *name,
                                        const nz_image *table);

/** Forgets what a reference has learnt from frames, as after a seek: the next list is empty. */
NZ_API void nz_compactor_restart(nz_compactor *compactor);

/** The plan that was allocated. */
NZ_API const nz_plan *nz_compactor_plan(const nz_compactor *compactor);

/** The plan's `record-reserve`: host memory in which to keep exact-size copies of records. */
NZ_API void *nz_compactor_reserve(const nz_compactor *compactor, size_t *bytes);

/** Whether CUDA does the work. */
NZ_API bool nz_compactor_uses_gpu(const nz_compactor *compactor);

/** For people: "cpu (avx2, 2 threads)", say, or "cuda (NVIDIA Tegra X1, managed)". */
NZ_API const char *nz_compactor_backend(const nz_compactor *compactor);

/** For people: why `backend=auto` did not take CUDA. NULL if it did, or if a back end was named. */
NZ_API const char *nz_compactor_fallback(const nz_compactor *compactor);

/** The next hint that frames have prompted, or NZ_HINT_NONE. Each comes once. */
NZ_API nz_hint nz_compactor_take_hint(nz_compactor *compactor);

/** Says that no more frames will come, which may prompt advice: one is too few for some rules. */
NZ_API void nz_compactor_end_input(nz_compactor *compactor);

/** A counter's description. The library owns it, and later releases may append fields. */
typedef struct nz_counter {
    const char *name;
    const char *help;
    nz_stage stage;
} nz_counter;

/** Each counter in turn, then NULL. */
NZ_API const nz_counter *nz_counter_at(size_t index);

/**
 * Reads one of those, such as "frames", "frames-copied" or "truncated". An unknown name reads
 * UINT64_MAX.
 */
NZ_API uint64_t nz_compactor_counter(const nz_compactor *compactor, const char *name);

NZ_END_DECLS

#endif
