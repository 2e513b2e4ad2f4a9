/* The inside of a processor, shared by the files that make it up. */
#pragma once

#include "lib/compactor/compactor.h"
#include "lib/processor/blob_stages.h"

#include <nonzero/processor.h>

struct nz_processor {
    nz_record_kind kind;
    nz_hint_set hints;

    pthread_mutex_t lock; /* held for a frame or a change, over all that follows */
    nz_settings settings; /* in force */
    nz_settings proposed; /* room for a change, and */
    nz_settings adapted;  /* for a plan's settings: each is too large for a small stack */

    nz_compactor *compactor; /* NULL before the first frame */
    nz_shape shape;          /* that it was made for; its own may have another `colorimetry` */
    bool lends_slots;        /* so it plans them */
    bool has_left_gpu;       /* for the rest of the stream, auto means the CPU */
    nz_backend_report backend;
    uint64_t counters[NZ_COUNTER_END]; /* all but what the present compactor has counted */

    nz_list *own_list; /* for nz_process(); it outlasts its compactor until the next frame */
    nz_record list;
    uint64_t next_frame;
    bool has_begun, has_restarted; /* with a first record, and since the latest */
    nz_blob_stages blob_stages;
};

/* planning.c. Each needs the lock. */

/* Makes a compactor, and only then lets the present one go. */
nz_status nz_processor_plan(nz_processor *processor, nz_shape shape, const nz_settings *settings);
/* The same for a new shape, where the present one is of no more use and so goes first. */
nz_status nz_processor_reshape(nz_processor *processor, nz_shape shape);
/* Whether the latest plan is for that shape, in ordinary memory or not. */
bool nz_processor_is_for(const nz_processor *processor, nz_shape shape);
/* Leaves a CPU that auto took for its speed, for pixels on the device. It may be tried again. */
nz_status nz_processor_move_to_gpu(nz_processor *processor);
/* The same for frame slots, which the CPU can read: a failure is only a reason to stay. */
void nz_processor_move_for_slots(nz_processor *processor);
/* Follows a fault of the GPU, whose message is the thread's last. */
nz_status nz_processor_leave_gpu(nz_processor *processor);
void nz_processor_retire(nz_processor *processor);
/* Ends the latest record, whose list keeps the whole of its plan's memory. */
void nz_processor_drop_list(nz_processor *processor);
uint64_t nz_processor_count(const nz_processor *processor, nz_counter_id id);
void nz_processor_gather_hints(nz_processor *processor);
