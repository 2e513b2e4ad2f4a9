/*
 * The signal stage of the span kernels: a span's differences from each kind of reference, and the
 * upkeep of the history. That has the positions' pitch, so a position is also its index.
 */
#pragma once

#include "kernels/compact/span.cuh"
#include "kernels/compact/warp.cuh"

namespace
{

/* Where a lane's span lies. */
struct span_place {
    uint32_t position, x, y;
    bool exists;   /* it is not beyond the last row */
    bool is_inner; /* and its loads stay inside every plane */
};

template <uint32_t SIZE> struct signals {
    static constexpr uint32_t SPAN_WORDS = NZ_SPAN_PIXELS * SIZE / 4;

    /* Turns samples into signals. Returns the marks that the reference itself allows. */
    NZ_INLINE uint32_t take(const nz_compact_args &args, const span_place &place,
                            span<SIZE> &samples)
    {
        const nz_job &job = args.job;
        const uint64_t offset = (uint64_t)place.position * SIZE;
        span<SIZE> references;
        shift(job.rule, samples);
        if (job.rule.reference == NZ_REFERENCE_AVERAGE) {
            references = follow_averages(job, place.position, samples);
        } else if (job.rule.reference == NZ_REFERENCE_ADAPTIVE) {
            return adapt(job, offset, samples);
        } else if (job.rule.reference == NZ_REFERENCE_PREVIOUS) {
            references = load_aligned<SPAN_WORDS>(job.history + offset);
            store_aligned(job.next_history + offset, samples);
        } else {
            references = load_span<SIZE>(job.backdrop, place.x, place.y);
            shift(job.rule, references);
        }
        if (job.exposure)
            expose(job, samples, references);
        subtract(job.rule, samples, references);
        return ~0U;
    }

  private:
    NZ_INLINE void shift(const nz_rule &rule, span<SIZE> &samples)
    {
        if (rule.shift == 0)
            return;
        const uint32_t kept = packed<SIZE>::ONES * (((1U << 8 * SIZE) - 1) >> rule.shift);
#pragma unroll
        for (uint32_t &word : samples.at)
            word = word >> rule.shift & kept;
    }

    /* nz_compared() */
    NZ_INLINE void expose(const nz_job &job, span<SIZE> &samples, const span<SIZE> &references)
    {
        const uint32_t gain = job.exposure->gain;
        if (gain == NZ_UNIT_GAIN)
            return;
        const nz_packed_bound lit = nz_packed_bound_of(job.exposure->lit, SIZE);
        const nz_packed_bound clipping = nz_packed_bound_of(job.exposure->clipping, SIZE);
        if (gain > NZ_UNIT_GAIN)
            brighten(samples, references, gain, lit, clipping);
        else
            dim(samples, references, gain, lit, clipping);
    }

    NZ_INLINE void brighten(span<SIZE> &samples, const span<SIZE> &references, uint32_t gain,
                            nz_packed_bound lit, nz_packed_bound clipping)
    {
        using lanes = packed<SIZE>;
#pragma unroll
        for (uint32_t i = 0; i < SPAN_WORDS; i++) {
            const uint32_t raw = samples.at[i];
            const uint32_t is_free =
                lanes::at_least(raw, lit) & ~lanes::at_least(references.at[i], clipping);
            samples.at[i] = scaled(raw, gain);
            if (~is_free & lanes::FLAGS)
                samples.at[i] =
                    lanes::smaller_of(samples.at[i], lanes::filled(is_free) |
                                                         lanes::larger_of(raw, references.at[i]));
        }
    }

    NZ_INLINE void dim(span<SIZE> &samples, const span<SIZE> &references, uint32_t gain,
                       nz_packed_bound lit, nz_packed_bound clipping)
    {
        using lanes = packed<SIZE>;
#pragma unroll
        for (uint32_t i = 0; i < SPAN_WORDS; i++) {
            const uint32_t raw = samples.at[i];
            const uint32_t is_held = lanes::at_least(raw, clipping) | ~lanes::at_least(raw, lit);
            samples.at[i] = dimmed(raw, gain);
            if (is_held & lanes::FLAGS)
                samples.at[i] =
                    lanes::larger_of(samples.at[i], lanes::filled(is_held) &
                                                        lanes::smaller_of(raw, references.at[i]));
        }
    }

    NZ_INLINE uint32_t scaled(uint32_t samples, uint32_t gain)
    {
        /* Bytes are moved up first, so that each product's whole part fills a byte. */
        constexpr uint32_t LIFT = SIZE == 1 ? 16 - NZ_EXPOSURE_BITS : 0, BYTES = 0x00ff00ff << LIFT;
        constexpr uint32_t BITS = NZ_EXPOSURE_BITS + LIFT, HALF = 1U << (BITS - 1);
        uint32_t sums[4] = {HALF, HALF, HALF, HALF};
        add_products(SIZE == 1 ? samples << LIFT & BYTES : samples, (uint16_t)gain, sums[0],
                     sums[2]);
        if (SIZE == 1)
            add_products(samples >> (8 - LIFT) & BYTES, (uint16_t)gain, sums[1], sums[3]);
#pragma unroll
        for (uint32_t &sum : sums)
            sum = min(sum, nz_white(SIZE) << BITS);
        return SIZE == 1 ? join_bytes(sums, 2)
                         : __byte_perm(sums[0] >> BITS, sums[2] >> BITS, 0x5410);
    }

    /* Under 1, nz_gain_of() gives bytes a whole number of 256ths, so two products share a word. */
    NZ_INLINE uint32_t dimmed(uint32_t samples, uint32_t gain)
    {
        const uint32_t factor = gain >> (NZ_EXPOSURE_BITS - 8), halves = 0x00800080;
        return SIZE == 2 ? scaled(samples, gain)
                         : __byte_perm((samples & 0x00ff00ff) * factor + halves,
                                       __byte_perm(samples, 0, 0x4341) * factor + halves, 0x7351);
    }

    NZ_INLINE void subtract(const nz_rule &rule, span<SIZE> &samples, const span<SIZE> &references)
    {
        if (SIZE == 1 && rule.polarity == NZ_POLARITY_BOTH) {
#pragma unroll
            for (uint32_t i = 0; i < SPAN_WORDS; i++)
                samples.at[i] = packed<SIZE>::distance(samples.at[i], references.at[i]);
            return;
        }
#pragma unroll
        for (uint32_t i = 0; i < SPAN_WORDS; i++)
            samples.at[i] =
                packed<SIZE>::difference(rule.polarity, samples.at[i], references.at[i]);
    }

    /* nz_adapt() */
    NZ_INLINE uint32_t adapt(const nz_job &job, uint64_t offset, span<SIZE> &samples)
    {
        const uint64_t spread_offset = offset + nz_spread_offset(&job.rule);
        span<SIZE> next;
        if (job.priming) {
#pragma unroll
            for (uint32_t &word : next.at)
                word = packed<SIZE>::ONES;
            store_aligned(job.next_history + offset, samples);
            store_aligned(job.next_history + spread_offset, next);
            return 0;
        }
        const span<SIZE> levels = load_aligned<SPAN_WORDS>(job.history + offset);
        const span<SIZE> spreads = load_aligned<SPAN_WORDS>(job.history + spread_offset);
#pragma unroll
        for (uint32_t i = 0; i < SPAN_WORDS; i++)
            next.at[i] = packed<SIZE>::step_towards(levels.at[i], samples.at[i]);
        store_aligned(job.next_history + offset, next);
        const auto compare = [&] {
#pragma unroll
            for (uint32_t i = 0; i < SPAN_WORDS; i++)
                next.at[i] = packed<SIZE>::next_spread(spreads.at[i], samples.at[i], levels.at[i]);
            store_aligned(job.next_history + spread_offset, next);
            subtract(job.rule, samples, levels);
            return marks_reaching<SIZE>(samples, spreads);
        };
        if (!job.exposure) /* a copy of its own shares the comparisons above */
            return compare();
        expose(job, samples, levels);
        return compare();
    }

    /* nz_remember(). Returns the levels as they were. */
    NZ_INLINE span<SIZE> follow_averages(const nz_job &job, uint32_t position,
                                         const span<SIZE> &samples)
    {
        const uint64_t offset = (uint64_t)position * SIZE;
        const uint64_t remainder_offset = nz_remainder_offset(&job.rule, position);
        span<SIZE> levels = samples, next_levels;
        span<2> remainders = {};
        if (!job.priming) {
            levels = load_aligned<SPAN_WORDS>(job.history + offset);
            remainders = load_aligned<NZ_SPAN_PIXELS / 2>(job.history + remainder_offset);
        }
#pragma unroll
        for (uint32_t first = 0; first < NZ_SPAN_PIXELS; first += 4) {
            uint32_t whole[4], parts[4];
#pragma unroll
            for (uint32_t i = 0; i < 4; i++) {
                const nz_average next =
                    nz_next_average(SIZE, job.rule.adapt_fixed,
                                    {pixel_of<SIZE>(levels, first + i),
                                     (int16_t)pixel_of<2>(remainders, first + i)},
                                    pixel_of<SIZE>(samples, first + i));
                whole[i] = next.level;
                parts[i] = (uint32_t)next.remainder;
            }
            put_four<SIZE>(next_levels, first, whole);
            put_four<2>(remainders, first, parts);
        }
        store_aligned(job.next_history + offset, next_levels);
        store_aligned(job.next_history + remainder_offset, remainders);
        return levels;
    }
};

} // namespace
