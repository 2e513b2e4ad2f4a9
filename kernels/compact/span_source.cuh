/*
 * The mask for rules that read several planes. A lane takes a span of one row, so the planes may
 * have any strides and alignments. Stages follow one another by branches that the whole grid takes
 * alike, and what they cannot decide is refined by the scalar reference's own functions.
 */
#pragma once

#include "kernels/compact/general_source.cuh"
#include "kernels/compact/known_job.cuh"
#include "kernels/compact/refine.cuh"
#include "kernels/compact/samples.cuh"
#include "kernels/compact/signals.cuh"

namespace
{

/* It IS_BEHIND_CLASSES in the class source, which takes no reference. */
template <uint32_t SIZE, bool IS_BEHIND_CLASSES> struct span_source : staged_source {
    static constexpr uint32_t SAMPLE_BYTES = SIZE;
    static constexpr uint32_t WORDS = NZ_SPAN_TILE_PIXELS / NZ_TILE_WARPS / ROUND_POSITIONS;
    static constexpr bool HAS_QUADS = true;

    NZ_INLINE nz_job known_job(const nz_compact_args &args)
    {
        nz_job job = sized_job<SIZE>(args.job);
        job.color[0].x_shift = job.color[0].y_shift = job.backdrop.big_endian = 0;
        job.backdrop.step = SIZE;
        job.color[0].type = job.color[1].type = job.color[2].type = SIZE;
        if (SIZE == 2) {
            job.rule.load = NZ_LOAD_STORED;
        } else {
            job.color[0].big_endian = job.color[1].big_endian = job.color[2].big_endian = 0;
            job.rule.depth = 8;
            job.rule.yuv.middle = 128;
            job.rule.yuv.fraction_bits = NZ_BYTE_FRACTION_BITS;
        }
        if (IS_BEHIND_CLASSES) {
            job.rule.reference = NZ_REFERENCE_NONE;
            job.rule.emits_signal = false;
            job.priming = false;
            job.color[2] = job.color[1];
            job.color[2].first = args.job.color[2].first;
        } else {
            job.rule.class_count = 1; /* of hue and saturation, if they are tested at all */
        }
        return job;
    }

    /* A plane that gives the sample of (x, y) wherever it is asked, without a 64-bit product. */
    NZ_INLINE void pin(nz_plane &plane, uint32_t x, uint32_t y)
    {
        plane.first =
            byte_in(plane, (x >> plane.x_shift) * (uint32_t)plane.step, y >> plane.y_shift);
        plane.stride = plane.step = 0;
    }

    NZ_INLINE void pin_colors(nz_job &job, uint32_t x, uint32_t y)
    {
#pragma unroll
        for (nz_plane &plane : job.color)
            pin(plane, x, y);
    }

    /* Of a channel, not a class. */
    NZ_INLINE uint32_t sample_at(nz_job job, uint32_t x, uint32_t y)
    {
        if (job.rule.load == NZ_LOAD_STORED) {
            pin(job.stored, x, y);
            return nz_shifted(&job.rule, nz_plane_at(&job.stored, x, y));
        }
        pin_colors(job, x, y);
        return nz_shifted(&job.rule, nz_channel_of(job.rule.load, nz_color_at(&job, x, y)));
    }

    /* Loads pass a span's ends, which is safe except near the corners of a plane. */
    NZ_INLINE span_place place_of(const nz_compact_args &args, uint32_t position)
    {
        const nz_rule &rule = args.job.rule;
        const uint32_t row = rows_in(args, position);
        const uint32_t x = args.spans.left + position - row * args.pitch.value;
        const uint32_t y = args.spans.top + row;
        const bool exists = position < args.spans.positions;
        const bool is_corner = ((y < 2) | (y + 2 >= rule.height)) &
                               ((x == 0) | (x + NZ_LEAST_SPANNED_WIDTH > rule.width));
        return {position, x, y, exists, exists && !is_corner};
    }

    NZ_INLINE uint32_t *warp_marks()
    {
        __shared__ uint32_t marks[NZ_TILE_WARPS][WORDS * NZ_WARP];
        return marks[threadIdx.x / NZ_WARP];
    }

    /* For a span that is not inner: all is in doubt, and its round is noted in `corners`. */
    NZ_INLINE uint32_t corner_marks(const nz_compact_args &args, const span_place &place,
                                    uint32_t word, uint32_t &corners)
    {
        corners |= (uint32_t)place.exists << word / NZ_WARP;
        return place.exists ? ~bits_from((int32_t)(args.job.rule.width - place.x)) : 0;
    }

    /* Applies invert, the roi and the mask. Inverted doubts rule nothing out. */
    NZ_INLINE uint32_t confined(const nz_compact_args &args, const span_place &place,
                                uint32_t marks)
    {
        const nz_span_args &spans = args.spans;
        const nz_rect &roi = args.job.rule.roi;
        marks = (marks ^ spans.inversion) | (spans.refines ? spans.inversion : 0);
        if (place.y - roi.y >= roi.height || args.job.priming)
            return 0;
        if (place.x < roi.x || place.x + NZ_SPAN_PIXELS > roi.x + roi.width)
            marks &= bits_from((int32_t)(roi.x - place.x)) &
                     ~bits_from((int32_t)(roi.x + roi.width - place.x));
        if (spans.reads_mask && marks)
            marks &= marks_not_zero(load_span<1>(args.job.mask, place.x, place.y));
        return marks;
    }

    /* Returns the corners. `take` gives an inner span's signals, and the marks that it allows. */
    template <class Take>
    NZ_INLINE uint32_t test_spans(const nz_compact_args &args, uint32_t first, Take take)
    {
        nz_vector_test bounds = args.vector.test;
        if (args.is_measured)
            bounds = args.gauge->test;
        uint32_t corners = 0;
#pragma unroll 1
        for (uint32_t word = lane_id(); word < WORDS * NZ_WARP; word += NZ_WARP) {
            const span_place place = place_of(args, in_register(first + word * NZ_SPAN_PIXELS));
            if (!place.is_inner) {
                warp_marks()[word] = corner_marks(args, place, word, corners);
                continue;
            }
            span<SIZE> now;
            uint32_t marks = take(place, word, now);
            /* The test's flip includes `invert`, which here must wait for the other tests. */
            marks &= marks_in_range<SIZE>(now, bounds) ^ bounds.flip ^ args.spans.inversion;
            if (args.spans.reads_min_map && marks)
                marks &=
                    marks_reaching<SIZE>(now, load_span<SIZE>(args.job.min_map, place.x, place.y));
            warp_marks()[word] = confined(args, place, marks);
        }
        return corners;
    }

    /* Refines. Visiting a pixel again does no harm, since the old history and the new lie apart. */
    NZ_INLINE void conclude(const nz_compact_args &args, uint32_t first, uint32_t corners,
                            warp_space &space, uint32_t (&bits)[WORDS])
    {
        uint32_t *const marks = warp_marks();
        if (__any_sync(ALL_LANES, corners) || args.spans.refines) {
            nz_range range = args.job.rule.range;
            if (args.is_measured)
                range = args.gauge->gauge.range;
            const nz_job job = known_job(args);
            refine<WORDS>(
                marks, args.spans.refines ? ~0U : corners, marks, space, [&](uint32_t near) {
                    const span_place at = place_of(args, first + near);
                    return general_source::visit(job, args.spans.tables, range, at.x, at.y);
                });
        }
#pragma unroll
        for (uint32_t round = 0; round < WORDS; round++)
            bits[round] = marks[round * NZ_WARP + lane_id()];
    }

    NZ_INLINE void mask(const nz_compact_args &args, uint32_t first, warp_space &space,
                        uint32_t (&bits)[WORDS])
    {
        const uint32_t corners = test_spans(
            args, first, [&](const span_place &place, uint32_t /* word */, span<SIZE> &now) {
                load_samples(args, place.x, place.y, now);
                if (args.job.rule.reference == NZ_REFERENCE_NONE)
                    return ~0U;
                return signals<SIZE>::take(args, place, now);
            });
        conclude(args, first, corners, space, bits);
    }

    /* Only stored samples are written in quads, since each copy of the rest is long. */
    template <bool IS_IN_QUAD>
    NZ_INLINE uint32_t value(const nz_compact_args &args, uint32_t first, uint32_t near,
                             uint32_t row)
    {
        nz_job job = known_job(args);
        if (IS_IN_QUAD)
            job.rule.load = NZ_LOAD_STORED;
        const pixel_place at = pixel_at(args, first + near, row);
        const uint32_t pixel = sample_at(job, at.x, at.y);
        if (IS_IN_QUAD || !job.rule.emits_signal)
            return pixel;
        pin(job.backdrop, at.x, at.y);
        return nz_signal_at(&job, at.x, at.y, pixel);
    }
};

} // namespace
