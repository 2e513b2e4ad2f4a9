#include "lib/cuda/kernel_routes.h"

#include "lib/cuda/span_stages.h"
#include "lib/gpu/gpu.h"

/* Leaves a kernel's signed arithmetic room for a last, partial tile. */
#define MOST_POSITIONS (INT32_MAX - 2 * NZ_VECTOR_TILE_BYTES)
/* Reading the gaps between rows costs less than the next best kernel up to about these ratios. */
#define MOST_PITCH_PER_WIDTH 8
#define MOST_PITCH_PER_WIDTH_BESIDE_SPANS 1.5

/* What the stages after the marks do, and the tests that every tuned kernel makes. */
#define COMMON_FEATURES                                                                            \
    (NZ_FEATURE_SHIFT | NZ_FEATURE_INVERT | NZ_FEATURE_SIGMA | NZ_FEATURE_STRONGEST)
#define TYPES_OF_SIZE(size)                                                                        \
    ((size) < 4 ? NZ_FEATURE_TYPE(size) : NZ_FEATURE_TYPE(NZ_I32) | NZ_FEATURE_TYPE(NZ_F32))
#define SPAN_FEATURES                                                                              \
    (COMMON_FEATURES | NZ_FEATURES_CHANNELS | NZ_FEATURES_TABLES | NZ_FEATURE_COLOR_TEST)
#define CLASS_FEATURES (SPAN_FEATURES | NZ_FEATURE_TYPE(NZ_U8) | NZ_FEATURE_LOAD(NZ_LOAD_CLASS))
#define SIGNAL_FEATURES (NZ_FEATURES_REFERENCES | NZ_FEATURE_SIGNAL_VALUES | NZ_FEATURE_EXPOSURE)
#define ALIGNED_MEANS_FEATURES                                                                     \
    ((SPAN_FEATURES | SIGNAL_FEATURES | NZ_FEATURES_SMALL_TYPES) &                                 \
     ~(nz_features)(NZ_FEATURE_SHIFT | NZ_FEATURE_YUV))
#define VECTOR_ROUTE(name, size, step, load)                                                       \
    {name##_id,                                                                                    \
     COMMON_FEATURES | NZ_FEATURE_BYTE_MASK | TYPES_OF_SIZE(size) | NZ_FEATURE_LOAD(load), step},

/* In the order in which they are tried. The general kernel has every feature. */
static const struct {
    nz_kernel kernel;
    nz_features has;
    uint32_t step; /* of a vector kernel's samples */
} routes[] = {
    NZ_VECTOR_KERNELS(VECTOR_ROUTE) /* and then by spans */
    {nz_compact_rgb_classes_id, CLASS_FEATURES & ~(nz_features)NZ_FEATURE_YUV},
    {nz_compact_yuv_classes_id, CLASS_FEATURES},
    {nz_compact_spans_8_id, SPAN_FEATURES | SIGNAL_FEATURES | NZ_FEATURE_TYPE(NZ_U8)},
    {nz_compact_spans_16_id, SPAN_FEATURES | SIGNAL_FEATURES | NZ_FEATURE_TYPE(NZ_U16)},
};

/* Positions count from the first pixel of `area`, after `before` others. Returns how many. */
static uint64_t set_positions(nz_compact_args *args, nz_rect area, uint32_t pitch, uint32_t before)
{
    nz_rect roi = args->job.rule.roi;
    args->pitch = nz_divisor_of(pitch, 31);
    args->near_pitch =
        nz_divisor_of(pitch < NZ_MAX_WARP_POSITIONS ? pitch : NZ_MAX_WARP_POSITIONS, NZ_NEAR_BITS);
    args->lead = before + (roi.y - area.y) * pitch + (roi.x - area.x);
    args->span = (roi.height - 1) * pitch + roi.width;
    args->origin = roi.y * args->job.row_weight + roi.x;
    args->row_gain = args->job.row_weight - pitch;
    args->first_column = (pitch - args->lead % pitch) % pitch;
    args->round_columns = NZ_WARP * 32 % pitch;
    return before + (uint64_t)(area.height - 1) * pitch + area.width;
}

static void set_vector_picks(const nz_job *job, const nz_plane *plane, nz_vector_args *vector)
{
    uint32_t size = nz_type_size(job->rule.type);
    vector->float_mask = job->rule.type == NZ_F32 ? ~NZ_SIGN_BIT : 0;
    if (size == 2)
        vector->selector = plane->big_endian ? 0x2301 : 0x3210;
    else
        vector->selector = (plane->step == 2 ? 0x6420 : 0x4040) + 0x1111 * vector->phase;
}

/* For the max of packed R, G and B: whichever of them comes first. */
static const nz_plane *first_color(const nz_job *job)
{
    const nz_plane *color = job->color;
    const nz_plane *first =
        (uintptr_t)color[0].first < (uintptr_t)color[2].first ? color : color + 2;
    return (uintptr_t)first->first % 4 < 2 ? first : NULL;
}

/* A mask must have a byte for each position. */
static bool set_vector_mask(nz_compact_args *args)
{
    const nz_plane *mask = &args->job.mask;
    nz_rect roi = args->job.rule.roi;
    if (mask->step != 1 || (roi.height > 1 && mask->stride != args->pitch.value))
        return false;
    args->vector.mask =
        nz_pointer_to(nz_address_of(mask->first + roi.y * mask->stride + roi.x) - args->lead);
    return true;
}

/* Each of these returns the positions that its kernel goes through: none, if it cannot read them.
 */

static uint64_t prepare_vector(nz_compact_args *args, uint32_t step, double most_pitch_per_width)
{
    const nz_job *job = &args->job;
    bool is_max = job->rule.load == NZ_LOAD_MAX;
    const nz_plane *plane = is_max ? first_color(job) : &job->stored;
    if (!plane || plane->step != (int32_t)step)
        return 0;
    nz_rect roi = job->rule.roi;
    int64_t pitch = roi.height == 1 ? roi.width : plane->stride / plane->step;
    bool has_gaps = pitch != roi.width;
    if (plane->stride % plane->step || pitch < roi.width ||
        (double)pitch > roi.width * most_pitch_per_width || (has_gaps && roi.width < 32) ||
        pitch * (roi.height + has_gaps) > MOST_POSITIONS)
        return 0;

    const uint8_t *first = plane->first + roi.y * plane->stride + (int64_t)roi.x * plane->step;
    uint32_t begin = (uintptr_t)first % NZ_CHUNK_BYTES;
    uint32_t sample_bytes = is_max ? 3 : nz_type_size(job->rule.type);
    uint64_t positions = set_positions(args, roi, (uint32_t)pitch, begin / step);
    nz_vector_args *vector = &args->vector;
    vector->base = nz_pointer_to(nz_address_of(first) - begin);
    vector->begin = begin;
    vector->end = (positions - 1) * step + begin % step + sample_bytes;
    vector->phase = begin % step;
    vector->strikes_more = has_gaps || job->mask.first;
    set_vector_picks(job, plane, vector);
    return !job->mask.first || set_vector_mask(args) ? positions : 0;
}

/* The area must start at a multiple of the span. Returns 0 if span kernels cannot take it. */
static uint32_t span_pitch(const nz_rule *rule, nz_rect area)
{
    uint64_t pitch = nz_divide_up(area.width, NZ_SPAN_PIXELS) * NZ_SPAN_PIXELS;
    bool suits = rule->type <= NZ_U16 && rule->width >= NZ_LEAST_SPANNED_WIDTH &&
                 rule->width <= MOST_POSITIONS && pitch * area.height <= MOST_POSITIONS;
    return suits ? (uint32_t)pitch : 0;
}

uint32_t nz_history_padding(const nz_rule *rule)
{
    uint32_t pitch = span_pitch(rule, (nz_rect){0, 0, rule->width, rule->height});
    return pitch ? pitch - rule->width : 0;
}

static uint64_t prepare_spans(nz_compact_args *args, bool classifies)
{
    const nz_rule *rule = &args->job.rule;
    nz_rect area = nz_scan_area(rule);
    area.width += area.x % NZ_SPAN_PIXELS;
    area.x -= area.x % NZ_SPAN_PIXELS;
    uint32_t pitch = span_pitch(rule, area);
    if (!pitch || !nz_span_stages_choose(&args->job, classifies, &args->spans))
        return 0;
    set_positions(args, area, pitch, 0);
    args->spans.left = area.x;
    args->spans.top = area.y;
    args->spans.positions = pitch * area.height;
    return args->spans.positions;
}

/* Returns 0 if their marks must be saved and would not fit. */
static uint32_t count_tiles(nz_compact_args *args, uint64_t positions, uint32_t tile_positions,
                            uint64_t most_mark_words)
{
    uint64_t tiles = nz_divide_up(positions, tile_positions);
    args->mark_words = (uint32_t)(tiles * (tile_positions / 32));
    return args->saves_marks && args->mark_words > most_mark_words ? 0 : (uint32_t)tiles;
}

nz_kernel nz_route_choose(nz_compact_args *args, nz_features needs, uint64_t most_mark_words,
                          uint32_t *tiles)
{
    nz_rule *rule = &args->job.rule;
    rule->history_padding = nz_history_padding(rule);
    /* Where the sample is V and 0 fails, black needs no class, and its class may then be all the
     * rule. */
    if (rule->tests_color && rule->load == NZ_LOAD_MAX && rule->type == NZ_U8 &&
        rule->reference == NZ_REFERENCE_NONE && rule->range.outside && !rule->range.low)
        rule->classes->value_low = 1;
    args->vector.test = nz_vector_test_of(rule, rule->range);
    const double most_pitches[] = {MOST_PITCH_PER_WIDTH_BESIDE_SPANS, MOST_PITCH_PER_WIDTH};
    for (int round = 0; round < 2; round++)
        for (size_t i = 0; i < sizeof routes / sizeof routes[0]; i++) {
            if (!nz_has_features(routes[i].has, needs))
                continue;
            uint32_t step = routes[i].step;
            uint64_t positions =
                step ? prepare_vector(args, step, most_pitches[round])
                     : prepare_spans(args, routes[i].has & NZ_FEATURE_LOAD(NZ_LOAD_CLASS));
            *tiles = count_tiles(args, positions,
                                 step ? NZ_VECTOR_TILE_BYTES / step : NZ_SPAN_TILE_PIXELS,
                                 most_mark_words);
            if (*tiles == 0)
                continue;
            args->writes_quads &= step || (rule->load == NZ_LOAD_STORED && !rule->emits_signal);
            return routes[i].kernel;
        }
    nz_rect area = nz_scan_area(rule);
    *tiles = count_tiles(args, set_positions(args, area, area.width, 0), NZ_GENERAL_TILE_PIXELS,
                         UINT64_MAX);
    return nz_compact_general_id;
}

/* A lane's columns must be aligned loads at 32-bit offsets, and one aligned store. */
static bool has_aligned_columns(const nz_job *job, const nz_plane *pixels)
{
    const nz_rule *rule = &job->rule;
    uint64_t first = nz_address_of(pixels->first), stride = (uint64_t)pixels->stride;
    uint64_t bytes = (rule->height - 1) * stride + (uint64_t)rule->width * (uint32_t)pixels->step;
    uint32_t alignment = pixels->step == 1 ? NZ_LANE_COLUMNS : NZ_CHUNK_BYTES;
    return pixels->step != 3 && rule->width % NZ_LANE_COLUMNS == 0 &&
           (first | stride) % alignment == 0 && pixels->stride > 0 &&
           first >= nz_address_of(job->frame_begin) &&
           first + bytes <= nz_address_of(job->frame_end);
}

nz_kernel nz_means_route_choose(nz_means_args *args, nz_features needs)
{
    const nz_rule *rule = &args->job.rule;
    const nz_plane *pixels = &args->load.pixels;
    /* Of YUV they read only the stored luma, whatever else the marks need. */
    needs &= rule->load == NZ_LOAD_STORED ? ~(nz_features)NZ_FEATURE_YUV : ~(nz_features)0;
    if (!nz_has_features(ALIGNED_MEANS_FEATURES, needs) ||
        !nz_span_load_choose(&args->job, &args->load) || !has_aligned_columns(&args->job, pixels))
        return nz_means_general_id;
    if (rule->type == NZ_U16)
        return nz_means_16_id;
    if (rule->window > NZ_MOST_NARROW_WINDOW)
        return pixels->step > 1 ? nz_means_8_packed_id : nz_means_8_id;
    return pixels->step > 1 ? nz_means_narrow_packed_id : nz_means_narrow_id;
}
