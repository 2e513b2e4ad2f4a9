/* A stream of frames of any shape in, a record for each out. Start here. */
#ifndef NONZERO_PROCESSOR_H
#define NONZERO_PROCESSOR_H

#include <nonzero/compactor.h>

NZ_BEGIN_DECLS

/**
 * Owns a stream. It plans its memory at the first frame, and again when the shape changes. A new
 * plan restarts the reference. With `backend=auto`, frames in ordinary memory go to the back end
 * that is estimated to be faster, and the CPU goes on if the GPU fails. The first frame or
 * stretched mask on the device moves the stream to the GPU, with its reference. Any other table
 * that goes there takes a new plan.
 *
 * One thread at a time gives it frames. Any thread may make the other calls, which wait for the
 * frame in hand. Frames and changes allocate nothing, unless they need a new plan.
 */
typedef struct nz_processor nz_processor;

/**
 * `kind` says whether the records hold points or their blobs. `settings` may be NULL, and are
 * copied; their tables' pixels stay borrowed, since a new plan reads them again.
 */
NZ_API nz_status nz_processor_create(const nz_settings *settings, nz_record_kind kind,
                                     nz_processor **processor);
/** Accepts NULL. */
NZ_API void nz_processor_destroy(nz_processor *processor);

/**
 * Gives the frame's record, which lasts until the next frame. With a NULL `stamp` the frame has no
 * times, and the number after the last one's.
 */
NZ_API nz_status nz_process(nz_processor *processor, const nz_image *frame, const nz_stamp *stamp,
                            const nz_record **record);

/** Runs only the stages after the list, on a record of points that was made earlier. */
NZ_API nz_status nz_process_list(nz_processor *processor, const nz_record *list,
                                 const nz_record **record);

/**
 * The record of points behind the latest record, whatever its kind. It lasts as long. Blobs are
 * found without the points' coordinates where that is faster, and this call then writes them.
 */
NZ_API const nz_record *nz_processor_list(nz_processor *processor);

/** nz_blobs_label(), for the latest record of blobs. */
NZ_API nz_status nz_processor_label(nz_processor *processor, int32_t *labels, uint32_t count);

/** Forgets earlier frames, as after a seek. */
NZ_API void nz_processor_restart(nz_processor *processor);

/** Says that no more frames will come, which may prompt a hint. */
NZ_API void nz_processor_end_input(nz_processor *processor);

/**
 * Takes every value from `settings`, from the next frame on; or fails, and takes none. Live
 * settings and the pixels of tables change in place, others take a new plan, and a value that is
 * already in force is no change.
 */
NZ_API nz_status nz_processor_update(nz_processor *processor, const nz_settings *settings);
/** The same for one setting, as nz_settings_set() takes it. */
NZ_API nz_status nz_processor_set(nz_processor *processor, const char *name, const char *text);
/** The same for a table, which is read again even if it lies where the last one did. */
NZ_API nz_status nz_processor_set_table(nz_processor *processor, const char *name,
                                        const nz_image *table);
/** Overwrites `settings` with those in force. */
NZ_API void nz_processor_settings(nz_processor *processor, nz_settings *settings);

/** The next hint, or NZ_HINT_NONE. Each comes once in a stream. */
NZ_API nz_hint nz_processor_take_hint(nz_processor *processor);

/**
 * Reads a counter of nz_counter_at(), over the whole stream; those in bytes are of the latest plan.
 * An unknown name reads UINT64_MAX.
 */
NZ_API uint64_t nz_processor_counter(nz_processor *processor, const char *name);

/** Why `backend=auto` is not on the GPU. */
typedef enum nz_fallback {
    NZ_FALLBACK_NONE = 0,
    NZ_FALLBACK_NO_DRIVER,   /**< As on most machines that are no Jetson. */
    NZ_FALLBACK_UNAVAILABLE, /**< The driver, or this build, cannot run kernels. */
    NZ_FALLBACK_FAULT,       /**< The GPU failed, or was full. */
    NZ_FALLBACK_SLOWER,      /**< By estimate, for frames in ordinary memory. It is no fault. */
} nz_fallback;

typedef struct nz_backend_report {
    bool uses_gpu;
    bool lost_a_frame; /**< To the fault: see nz_process_into(). */
    nz_fallback fallback;
    char name[160];   /**< As nz_compactor_backend() gives it; empty before the first plan. */
    char cause[1024]; /**< Of the fallback, or empty. */
} nz_backend_report;

/** Describes the back end of the latest plan. */
NZ_API void nz_processor_backend(nz_processor *processor, nz_backend_report *report);

/* The rest is for callers that let a camera write into the plan, or pass its lists on. */

/**
 * Plans for `shape` now, unless it already has, with the slots that a compactor has by default.
 * nz_process() alone plans only the one list that it needs. NULL frees the plan and the record.
 *
 * If the frame slots may go unused, give NZ_SHAPE_ORDINARY_MEMORY. Should they be wanted after all,
 * call again without it, which moves the stream to the GPU with its reference.
 */
NZ_API nz_status nz_processor_prepare(nz_processor *processor, const nz_shape *shape);

/** The size of the largest record that the latest plan can give, or 0 before there is one. */
NZ_API uint64_t nz_processor_record_bytes(nz_processor *processor);

/** A new reference to the present compactor, or NULL. Use it for its slots alone. */
NZ_API nz_compactor *nz_processor_compactor(nz_processor *processor);

/**
 * nz_process(), into a list that the caller has acquired. NZ_ERROR_NEW_PLAN means that the list's
 * compactor has been replaced: take a list of the new one, and give the frame again. The record is
 * NULL if the frame was lost, in the managed memory of a GPU that failed.
 */
NZ_API nz_status nz_process_into(nz_processor *processor, const nz_image *frame,
                                 const nz_stamp *stamp, nz_list *list, const nz_record **record);

NZ_END_DECLS

#endif
