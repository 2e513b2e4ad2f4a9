/*
 * The mask for classes, and so for hue and saturation. A warp first labels its pixels with their
 * classes. If the rule asks more than that a pixel has one, the span source's stages follow.
 */
#pragma once

#include "kernels/compact/class_tables.cuh"
#include "kernels/compact/span_source.cuh"

namespace
{

/*
 * Four bits a pixel, since bytes would leave room for only two blocks on the Nano's SM. The label
 * of a pixel with no mark means nothing, until clear_unmarked().
 */
struct warp_labels {
    static constexpr uint32_t SPAN_WORDS = NZ_SPAN_PIXELS / 8;

    NZ_INLINE uint32_t *all()
    {
        __shared__ uint4 spans[NZ_TILE_WARPS][NZ_MAX_WARP_POSITIONS / NZ_SPAN_PIXELS];
        return &spans[threadIdx.x / NZ_WARP][0].x;
    }

    /* Of a position's label in its word. The first four of eight are in the bytes' low halves. */
    NZ_INLINE uint32_t shift_of(uint32_t near)
    {
        return near % 4 * 8 + (near & 4);
    }

    NZ_INLINE uint32_t at(uint32_t near)
    {
        return all()[near / 8] >> shift_of(near) & 0xf;
    }

    NZ_INLINE void store(uint32_t word, const span<1> &labels)
    {
        words<SPAN_WORDS> halves;
#pragma unroll
        for (uint32_t i = 0; i < SPAN_WORDS; i++)
            halves.at[i] = labels.at[2 * i] + labels.at[2 * i + 1] * 16;
        store_aligned(all() + word * SPAN_WORDS, halves);
    }

    /* Other lanes may be setting the word's other labels. */
    NZ_INLINE void set(uint32_t near, uint32_t label)
    {
        atomicAnd(&all()[near / 8], ~(0xfU << shift_of(near)));
        atomicAdd(&all()[near / 8], label << shift_of(near));
    }

    NZ_INLINE void clear_unmarked(uint32_t word, uint32_t marks, span<1> &labels)
    {
        const words<SPAN_WORDS> halves = load_aligned<SPAN_WORDS>(all() + word * SPAN_WORDS);
#pragma unroll
        for (uint32_t i = 0; i < 2 * SPAN_WORDS; i++) {
            const uint32_t ones = (marks >> 4 * i & 0xf) * 0x00204081 & packed<1>::ONES;
            labels.at[i] = halves.at[i / 2] >> i % 2 * 4 & ones * 0xf;
        }
        store(word, labels);
    }
};

struct labelled_span {
    span<1> labels;
    uint32_t marks, doubts; /* the marks include the doubts */
};

NZ_INLINE labelled_span label_yuv(const nz_compact_args &args, const span_place &place)
{
    constexpr uint32_t FLAGS = packed<1>::FLAGS;
    const yuv_span yuv = load_yuv(args.job, args.spans.colors, place.x, place.y);
    const uint2 *screens = reinterpret_cast<const uint2 *>(args.spans.tables->by_chroma);
    labelled_span found;
    span<1> may, doubt;
#pragma unroll
    for (uint32_t i = 0; i < NZ_SPAN_PIXELS / 4; i++) {
        const uint2 left = __ldg(screens + __byte_perm(yuv.chroma.at[i], 0, 0x4410));
        const uint2 right = __ldg(screens + (yuv.chroma.at[i] >> 16));
        const uint32_t halves = yuv.luma.at[i] >> 1 & ~FLAGS;
        const auto reach = [&](uint32_t bound) {
            return halves + __byte_perm(left.x, right.x, 0x4400 + bound * 0x1111);
        };
        may.at[i] = logic<A & ~B & C>(reach(0), reach(3), FLAGS);
        doubt.at[i] = logic<A & ~(B & ~C)>(may.at[i], reach(1), reach(2));
        found.labels.at[i] = __byte_perm(left.y, right.y, 0x4400);
    }
    found.marks = marks_of<1>([&](uint32_t i) { return may.at[i]; });
    found.doubts = marks_of<1>([&](uint32_t i) { return doubt.at[i]; });
    return found;
}

/* (256 + a - b) / 2, for each byte. */
NZ_INLINE uint32_t half_difference(uint32_t a, uint32_t b)
{
    return logic<A | ~B>(a, b, 0) - (logic<~(A ^ B) & C>(a, b, ~packed<1>::ONES) >> 1);
}

/* The pixels whose hue may have a class, by a table that stays cached whatever the colours are. */
NZ_INLINE uint32_t screen_rgb(const nz_compact_args &args, const span_place &place)
{
    const rgb_span rgb = load_rgb(args.spans.colors, place.x, place.y);
    const uint8_t *const screen = args.spans.tables->hue_screen;
    static_assert(NZ_SCREEN_ROWS == 64, "a row has six bits");
    uint32_t eights[4] = {};
#pragma unroll
    for (uint32_t i = 0; i < NZ_SPAN_PIXELS / 4; i++) {
        const uint32_t rows = half_difference(rgb.red.at[i], rgb.green.at[i]) >> 2 & 0x3f3f3f3f;
        const uint32_t columns = half_difference(rgb.blue.at[i], rgb.green.at[i]);
#pragma unroll
        for (uint32_t j = 0; j < 4; j++) {
            const uint32_t cells = __byte_perm(columns, rows, j < 2 ? 0x5140 : 0x7362);
            const uint32_t passes = load_byte(screen + (j % 2 ? cells >> 16 : cells & 0xffff));
            eights[i / 2] = logic<(A & B) | C>(passes, 1U << (i % 2 * 4 + j), eights[i / 2]);
        }
    }
    return join_bytes(eights, 0);
}

NZ_INLINE labelled_span label_rgb(const nz_compact_args &args, const span_place &place)
{
    constexpr uint32_t GROUP = 8; /* of pixels, which need no tones if no class has their hues */
    const nz_span_load &colors = args.spans.colors;
    const words<NZ_SPAN_PIXELS> pixels = load_pixels(colors.pixels, place.x, place.y);
    const uint32_t picks[3] = {in_register(0x4440 + colors.phases[0]),
                               in_register(0x4440 + colors.phases[1]),
                               in_register(0x4440 + colors.phases[2])};
    labelled_span found = {};
#pragma unroll
    for (uint32_t first = 0; first < NZ_SPAN_PIXELS; first += GROUP) {
        nz_rgb rgb[GROUP];
        uint32_t classes[GROUP], any = 0, flags[2];
#pragma unroll
        for (uint32_t i = 0; i < GROUP; i++) {
#pragma unroll
            for (uint32_t color = 0; color < 3; color++)
                rgb[i].channel[color] = (int32_t)__byte_perm(pixels.at[first + i], 0, picks[color]);
            any |= classes[i] = classes_by_hue(args.spans.tables, rgb[i]);
        }
        if (!any)
            continue;
#pragma unroll
        for (uint32_t i = 0; i < GROUP; i++)
            classes[i] = top_bit(classes[i] & classes_by_tone(args.spans.tables, rgb[i]));
#pragma unroll
        for (uint32_t half = 0; half < 2; half++) {
            const uint32_t tops = join_bytes(&classes[4 * half], 0);
            flags[half] = ~tops & packed<1>::FLAGS;
            found.labels.at[first / 4 + half] = (~tops & 0x07070707) + packed<1>::ONES;
        }
        found.marks |= gather_flags(flags[0], flags[1]) >> 24 << first;
    }
    return found;
}

/*
 * Writes the points of listed spans: their marks, first point, first coordinates and labels'
 * offset. Eight lanes take a span, so each store covers eight neighbouring pixels of four spans.
 */
template <bool ARE_FULL>
NZ_INLINE void emit_spans(const nz_job &job, const warp_space &space, uint32_t begin, uint32_t end)
{
    constexpr uint32_t LANES = 8, STEPS = NZ_SPAN_PIXELS / LANES;
    const uint32_t lane = lane_id() % LANES, shift = warp_labels::shift_of(lane);
    uint32_t *const coords = job.coords;
    uint8_t *const values = job.values;
    const uint8_t *const all_labels = reinterpret_cast<const uint8_t *>(warp_labels::all());
#pragma unroll 1
    for (const uint4 *next = space.chunks + begin + lane_id() / LANES; next < space.chunks + end;
         next += NZ_WARP / LANES) {
        const uint4 listed = *next;
        const words<STEPS> labels = load_aligned<STEPS>(all_labels + listed.w);
#pragma unroll
        for (uint32_t step = 0; step < STEPS; step++) {
            const uint32_t pixel = step * LANES + lane, through_pixel = listed.x << (31 - pixel);
            if (!ARE_FULL && (int32_t)through_pixel >= 0)
                continue;
            const uint64_t point = ARE_FULL ? (uint64_t)(listed.y + lane) + step * LANES
                                            : (uint64_t)(listed.y + __popc(through_pixel)) - 1;
            coords[point] = listed.z + pixel;
            values[point] = (uint8_t)nibble_at(labels.at[step], shift);
        }
    }
}

template <bool IS_YUV> struct class_source : span_source<1, true> {
    static constexpr bool HAS_QUADS = false;
    /* A span with more pixels through the screen is labelled whole. */
    static constexpr int MOST_REFINED = 8;

    /* The planes of RGB differ only in where they start. */
    NZ_INLINE nz_job known_colors(const nz_compact_args &args)
    {
        nz_job job = known_job(args);
        job.rule.is_yuv = IS_YUV;
#pragma unroll
        for (uint32_t i = 1; !IS_YUV && i < 3; i++) {
            job.color[i] = job.color[0];
            job.color[i].first = args.job.color[i].first;
        }
        return job;
    }

    /* Labels the pixels in doubt, and clears the marks of those that have no class. */
    NZ_INLINE void settle_labels(const nz_compact_args &args, uint32_t first, uint32_t *marks,
                                 const uint32_t *doubts, warp_space &space)
    {
        const nz_job known = known_colors(args);
        refine<WORDS>(doubts, ~0U, marks, space, [&](uint32_t near) {
            const span_place at = place_of(args, first + near);
            nz_job job = known;
            pin_colors(job, at.x, at.y);
            const uint32_t label = class_of(args.spans.tables, nz_color_at(&job, at.x, at.y));
            warp_labels::set(near, label);
            return label != 0;
        });
    }

    NZ_INLINE void mask(const nz_compact_args &args, uint32_t first, warp_space &space,
                        uint32_t (&bits)[WORDS])
    {
        __shared__ uint32_t tile_doubts[NZ_TILE_WARPS][WORDS * NZ_WARP];
        uint32_t *const doubts = tile_doubts[threadIdx.x / NZ_WARP], *const marks = warp_marks();
        uint32_t corners = 0, any_doubts = 0;
        /* One range of hues seldom holds much, but where it does the screen is wasted. */
        bool screens = !IS_YUV && args.job.rule.tests_color;
#pragma unroll 1
        for (uint32_t word = lane_id(); word < WORDS * NZ_WARP; word += NZ_WARP) {
            const span_place place = place_of(args, in_register(first + word * NZ_SPAN_PIXELS));
            uint32_t found = 0, doubtful = 0;
            if (place.is_inner) {
                labelled_span seen;
                seen.marks = seen.doubts = screens ? screen_rgb(args, place) : ~0U;
                if (IS_YUV || __popc(seen.doubts) > MOST_REFINED) {
                    seen = IS_YUV ? label_yuv(args, place) : label_rgb(args, place);
                    warp_labels::store(word, seen.labels);
                }
                found =
                    args.spans.confines_classes ? confined(args, place, seen.marks) : seen.marks;
                doubtful = seen.doubts & found;
            } else {
                doubtful = found = corner_marks(args, place, word, corners);
            }
            marks[word] = found;
            any_doubts |= doubts[word] = doubtful;
            screens = screens && !__any_sync(ALL_LANES, found != doubtful);
        }
        if (__any_sync(ALL_LANES, any_doubts))
            settle_labels(args, first, marks, doubts, space);
        if (args.spans.tests_samples)
            test_spans(args, first, [&](const span_place &place, uint32_t word, span<1> &now) {
                if (args.job.rule.load == NZ_LOAD_CLASS) {
                    warp_labels::clear_unmarked(word, marks[word], now);
                    return ~0U;
                }
                now = {};
                if (marks[word])
                    load_samples(args, place.x, place.y, now);
                return marks[word];
            });
        conclude(args, first, corners, space, bits);
    }

    template <bool IS_IN_QUAD>
    NZ_INLINE uint32_t value(const nz_compact_args &args, uint32_t first, uint32_t near,
                             uint32_t row)
    {
        if (args.job.rule.load == NZ_LOAD_CLASS)
            return warp_labels::at(near);
        const pixel_place at = pixel_at(args, first + near, row);
        return sample_at(known_colors(args), at.x, at.y);
    }

    /* Classes come in solid shapes, where staging each point would cost more than it saves. */
    NZ_INLINE bool scatters_itself(const nz_compact_args &args, uint32_t first,
                                   const uint32_t (&bits)[WORDS], const ranks<WORDS> &ranked,
                                   uint32_t offset, warp_space &space)
    {
        constexpr uint32_t LEAST_POINTS = 96, SPANS = WORDS * NZ_WARP;
        const nz_job &job = args.job;
        if (job.rule.load != NZ_LOAD_CLASS || !job.coords || ranked.warp_total() < LEAST_POINTS ||
            offset + ranked.warp_total() > job.capacity)
            return false;
        /* Full spans are listed from the front, and the others that have marks from the back. */
        const uint32_t earlier_lanes = ~(~0U << lane_id());
        uint32_t full_end = 0, partial_begin = SPANS;
#pragma unroll
        for (uint32_t round = 0; round < WORDS; round++) {
            const uint32_t word = round * NZ_WARP + lane_id(), own = bits[round];
            const uint32_t full = __ballot_sync(ALL_LANES, own == ~0U);
            const uint32_t partial = __ballot_sync(ALL_LANES, own) & ~full;
            const span_place place = place_of(args, first + word * NZ_SPAN_PIXELS);
            partial_begin -= __popc(partial);
            if (own)
                space.chunks[own == ~0U ? full_end + __popc(full & earlier_lanes)
                                        : partial_begin + __popc(partial & earlier_lanes)] =
                    make_uint4(own, offset + ranked.through_lane(round) - __popc(own),
                               place.y * job.row_weight + place.x, word * sizeof(uint4));
            full_end += __popc(full);
            offset += ranked.total(round);
        }
        __syncwarp();
        emit_spans<true>(job, space, 0, full_end);
        emit_spans<false>(job, space, partial_begin, SPANS);
        return true;
    }
};

} // namespace
