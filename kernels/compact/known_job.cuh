/*
 * The scalar reference's functions branch on every type and layout. Given a job that restates what
 * the kernel knows already, the compiler leaves those branches out.
 */
#pragma once

#include "lib/cuda/compact_args.h"

namespace
{

/* For a job whose samples have SIZE bytes. */
template <uint32_t SIZE> NZ_INLINE nz_job sized_job(nz_job job)
{
    job.rule.type = job.stored.type = job.backdrop.type = SIZE;
    job.stored.x_shift = job.stored.y_shift = job.backdrop.x_shift = job.backdrop.y_shift = 0;
    if (SIZE == 1)
        job.stored.big_endian = job.backdrop.big_endian = 0;
    return job;
}

/* `work` has a copy for stored bytes, one for stored 16-bit samples, and one for the rest. */
template <class Work> NZ_INLINE auto with_known_job(nz_job job, Work work) -> decltype(work(job))
{
    if (job.rule.load != NZ_LOAD_STORED || job.rule.type > NZ_U16)
        return work(job);
    job.rule.load = NZ_LOAD_STORED;
    return job.rule.type == NZ_U8 ? work(sized_job<1>(job)) : work(sized_job<2>(job));
}

} // namespace
