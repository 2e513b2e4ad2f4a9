/*
 * Brings one frame to where kernels read it, and its list back to where the CPU does.
 *
 * With managed memory, a list must cost what its size does: a Nano reads pinned memory uncached,
 * and attaching costs cache maintenance on the whole allocation. So after a short list, kernels
 * write the next to a short pinned one, and run again if it does not fit. Any other is written on
 * the device, and comes back through the short list if it fits, or else as many managed pieces as
 * it fills.
 */
#pragma once

#include "lib/cuda/placement.h"

typedef struct nz_transit {
    const nz_arena *arena;
    nz_block extra_staging, extra_device_frame; /* for frames that the plan did not expect */
    bool expects_short;

    /* Of the frame in flight. */
    const nz_block *frame; /* its slot or staging block; NULL if the pixels are the caller's */
    nz_view source;        /* its pixels, before they are moved to the device frame */
    nz_view moved;         /* in the device frame; it has no format if they stay where they are */
    const nz_block *list;
    bool is_short; /* the kernels write the short list */
} nz_transit;

void nz_transit_free(nz_transit *transit);

/* The back end's import(). */
nz_status nz_transit_import(nz_transit *transit, nz_job_buffers *buffers);

/* The job as it is to be launched. */
nz_job nz_transit_aim(nz_transit *transit, const nz_job *job);

/* Takes the total that the launch found. If this is true, the job must be aimed and run again. */
bool nz_transit_outgrows(nz_transit *transit, const nz_job *job, uint32_t total);

/* The rest need the context. This queues what must come before the launch. */
nz_status nz_transit_send(const nz_transit *transit);

/* With the stream idle: brings `count` points to the slot, and the frame back to the CPU. */
nz_status nz_transit_receive(const nz_transit *transit, const nz_job *job, uint32_t count);

/* Returns `status`. After a failure, gives the frame back to the CPU as far as the driver allows.
 */
nz_status nz_transit_settle(const nz_transit *transit, nz_status status);
