#include "lib/cuda/marking.h"

#include "lib/cuda/row_stages.h"
#include "lib/gpu/gpu.h"

/* Leaves a kernel's signed arithmetic room for a last, partial tile. */
#define MOST_POSITIONS (INT32_MAX - 2 * NZ_VECTOR_TILE_BYTES)
/* Reading the gaps between rows costs less than the next best kernel up to about these ratios. */
#define MOST_PITCH_PER_WIDTH 8
#define MOST_PITCH_PER_WIDTH_BESIDE_ROWS 1.5

static const struct {
    uint32_t size, step, test;
} kernels[NZ_ROWS_8_KERNEL] = {
#define NZ_KERNEL_ROW(name, size, step, test) {size, step, test},
    NZ_VECTOR_KERNELS(NZ_KERNEL_ROW)
#undef NZ_KERNEL_ROW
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

/* Gives the plane that the kernel reads, unless it is the general one. */
static int find_vector_kernel(const nz_job *job, const nz_plane **plane)
{
    const nz_rule *rule = &job->rule;
    bool is_brightest = rule->load == NZ_LOAD_MAX && !rule->is_yuv;
    uint32_t test = is_brightest ? NZ_TEST_BRIGHTEST : NZ_TEST_STORED;
    *plane = is_brightest ? first_color(job) : rule->load == NZ_LOAD_STORED ? &job->stored : NULL;
    if (!*plane || rule->tests_color || job->min_map.first || rule->reference != NZ_REFERENCE_NONE)
        return NZ_GENERAL_KERNEL;
    for (int id = 0; id < NZ_ROWS_8_KERNEL; id++)
        if (kernels[id].size == nz_type_size(rule->type) &&
            (int32_t)kernels[id].step == (*plane)->step && kernels[id].test == test)
            return id;
    return NZ_GENERAL_KERNEL;
}

/* A mask must have a byte for each position. */
static bool set_vector_mask(nz_compact_args *args)
{
    const nz_plane *mask = &args->job.mask;
    nz_rect roi = args->job.rule.roi;
    if (mask->type != NZ_U8 || mask->step != 1 ||
        (roi.height > 1 && mask->stride != args->pitch.value))
        return false;
    args->vector.mask =
        nz_pointer_to(nz_address_of(mask->first + roi.y * mask->stride + roi.x) - args->lead);
    return true;
}

/* How much a kernel has to go through: nothing, if the job does not suit it. */
typedef struct extent {
    uint64_t positions;
    uint32_t tile_positions;
} extent;

static extent prepare_vector(nz_compact_args *args, double most_pitch_per_width, int *kernel)
{
    const nz_job *job = &args->job;
    const nz_plane *plane;
    *kernel = find_vector_kernel(job, &plane);
    if (*kernel == NZ_GENERAL_KERNEL)
        return (extent){0};
    nz_rect roi = job->rule.roi;
    int64_t pitch = roi.height == 1 ? roi.width : plane->stride / plane->step;
    bool has_gaps = pitch != roi.width;
    if (plane->stride % plane->step || pitch < roi.width ||
        (double)pitch > roi.width * most_pitch_per_width || (has_gaps && roi.width < 32) ||
        pitch * (roi.height + has_gaps) > MOST_POSITIONS)
        return (extent){0};

    const uint8_t *first = plane->first + roi.y * plane->stride + (int64_t)roi.x * plane->step;
    uint32_t step = (uint32_t)plane->step, begin = (uintptr_t)first % NZ_CHUNK_BYTES;
    uint32_t sample_bytes = kernels[*kernel].test == NZ_TEST_BRIGHTEST ? 3 : kernels[*kernel].size;
    uint64_t positions = set_positions(args, roi, (uint32_t)pitch, begin / step);
    nz_vector_args *vector = &args->vector;
    vector->base = nz_pointer_to(nz_address_of(first) - begin);
    vector->begin = begin;
    vector->end = (positions - 1) * step + begin % step + sample_bytes;
    vector->phase = begin % step;
    vector->strikes_more = has_gaps || job->mask.first;
    set_vector_picks(job, plane, vector);
    if (job->mask.first && !set_vector_mask(args))
        return (extent){0};
    return (extent){positions, NZ_VECTOR_TILE_BYTES / step};
}

/* The area must start at a multiple of the span. Returns 0 if row kernels cannot take it. */
static uint32_t row_pitch(const nz_rule *rule, nz_rect area)
{
    uint64_t pitch = nz_divide_up(area.width, NZ_SPAN_PIXELS) * NZ_SPAN_PIXELS;
    bool suits = rule->type <= NZ_U16 && rule->width >= NZ_LEAST_ROW_WIDTH &&
                 rule->width <= MOST_POSITIONS && pitch * area.height <= MOST_POSITIONS;
    return suits ? (uint32_t)pitch : 0;
}

uint32_t nz_marking_history_padding(const nz_rule *rule)
{
    uint32_t pitch = row_pitch(rule, (nz_rect){0, 0, rule->width, rule->height});
    return pitch ? pitch - rule->width : 0;
}

static extent prepare_rows(nz_compact_args *args, int *kernel)
{
    const nz_rule *rule = &args->job.rule;
    nz_rect area = nz_scan_area(rule);
    area.width += area.x % NZ_SPAN_PIXELS;
    area.x -= area.x % NZ_SPAN_PIXELS;
    uint32_t pitch = row_pitch(rule, area);
    if (!pitch || !nz_row_stages_choose(&args->job, &args->rows))
        return (extent){0};
    *kernel = args->rows.screen     ? NZ_SCREENED_KERNEL
              : rule->type == NZ_U8 ? NZ_ROWS_8_KERNEL
                                    : NZ_ROWS_16_KERNEL;
    set_positions(args, area, pitch, 0);
    args->rows.left = area.x;
    args->rows.top = area.y;
    args->rows.positions = pitch * area.height;
    return (extent){args->rows.positions, NZ_ROW_TILE_PIXELS};
}

static extent prepare_general(nz_compact_args *args)
{
    nz_rect area = nz_scan_area(&args->job.rule);
    return (extent){set_positions(args, area, area.width, 0), NZ_GENERAL_TILE_PIXELS};
}

/* Returns 0 if there are none, or their marks must be saved and would not fit. */
static uint32_t count_tiles(nz_compact_args *args, extent size, uint64_t most_mark_words)
{
    if (size.positions == 0)
        return 0;
    uint64_t tiles = nz_divide_up(size.positions, size.tile_positions);
    args->mark_words = (uint32_t)(tiles * (size.tile_positions / 32));
    return args->saves_marks && args->mark_words > most_mark_words ? 0 : (uint32_t)tiles;
}

uint32_t nz_marking_prepare(nz_compact_args *args, uint64_t most_mark_words, int *kernel)
{
    nz_rule *rule = &args->job.rule;
    rule->history_padding = nz_marking_history_padding(rule);
    args->vector.test = nz_vector_test_of(rule, rule->range);
    uint32_t tiles = count_tiles(
        args, prepare_vector(args, MOST_PITCH_PER_WIDTH_BESIDE_ROWS, kernel), most_mark_words);
    if (tiles)
        return tiles;
    tiles = count_tiles(args, prepare_rows(args, kernel), most_mark_words);
    if (tiles) {
        args->writes_quads &= rule->load == NZ_LOAD_STORED && !rule->emits_signal;
        return tiles;
    }
    tiles = count_tiles(args, prepare_vector(args, MOST_PITCH_PER_WIDTH, kernel), most_mark_words);
    if (tiles)
        return tiles;
    *kernel = NZ_GENERAL_KERNEL;
    return count_tiles(args, prepare_general(args), UINT64_MAX);
}
