#include "lib/cuda/marking.h"

#include "lib/gpu/gpu.h"

/* Leaves a kernel's signed arithmetic room for a last, partial tile. */
#define MOST_POSITIONS (INT32_MAX - 2 * NZ_VECTOR_TILE_BYTES)
/* Reading the gaps between rows costs less than the general kernel up to about this ratio. */
#define MOST_PITCH_PER_WIDTH 8

static const struct {
    uint32_t size, step, test;
} kernels[NZ_GENERAL_KERNEL] = {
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

static void set_vector_test(const nz_job *job, const nz_plane *plane, nz_vector_args *vector)
{
    uint32_t size = nz_type_size(job->rule.type);
    vector->test = nz_vector_test_of(&job->rule, job->rule.range);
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
    uint32_t test = rule->reference == NZ_REFERENCE_NONE       ? NZ_TEST_STORED
                    : rule->reference == NZ_REFERENCE_ADAPTIVE ? NZ_TEST_ADAPTIVE
                                                               : NZ_TEST_DIFFERENCE;
    *plane = rule->load == NZ_LOAD_STORED ? &job->stored : NULL;
    if (rule->load == NZ_LOAD_MAX && !rule->is_yuv && test == NZ_TEST_STORED) {
        test = NZ_TEST_BRIGHTEST;
        *plane = first_color(job);
    }
    if (!*plane || rule->tests_color || job->mask.first || job->min_map.first || job->priming ||
        rule->reference == NZ_REFERENCE_AVERAGE)
        return NZ_GENERAL_KERNEL;
    int id = 0;
    while (id < NZ_GENERAL_KERNEL &&
           (kernels[id].size != nz_type_size(rule->type) ||
            (int32_t)kernels[id].step != (*plane)->step || kernels[id].test != test))
        id++;
    return id;
}

/* Each chunk of the frame must meet one aligned chunk of the reference. */
static bool set_vector_reference(const nz_job *job, int64_t pitch, nz_vector_args *vector)
{
    const nz_rule *rule = &job->rule;
    const nz_plane *backdrop = &job->backdrop;
    int64_t size = nz_type_size(rule->type);
    bool is_image = nz_has_backdrop(rule);
    if (is_image &&
        (backdrop->step != size || backdrop->stride != size * rule->width || backdrop->big_endian))
        return false;
    vector->reference = is_image ? backdrop->first : job->history;
    uint64_t must_align =
        pitch == rule->width ? (uint64_t)rule->width * rule->height : (uint64_t)pitch | rule->width;
    return rule->shift == 0 && vector->begin == vector->phase &&
           (must_align | (uintptr_t)vector->reference) % NZ_CHUNK_BYTES == 0;
}

/* Returns the tiles, or 0 if the layout does not suit a vector kernel. */
static uint64_t prepare_vector(nz_compact_args *args, const nz_plane *plane, uint32_t test)
{
    const nz_job *job = &args->job;
    const nz_rule *rule = &job->rule;
    bool differences = rule->reference != NZ_REFERENCE_NONE;
    uint32_t sample_bytes = test == NZ_TEST_BRIGHTEST ? 3 : nz_type_size(rule->type);
    nz_rect area = differences ? (nz_rect){0, 0, rule->width, rule->height} : rule->roi;
    int64_t pitch = area.height == 1 ? area.width : plane->stride / plane->step;
    bool has_gaps = pitch != rule->roi.width;
    if (plane->stride % plane->step || pitch < area.width ||
        pitch > (int64_t)area.width * MOST_PITCH_PER_WIDTH || (has_gaps && rule->roi.width < 32) ||
        pitch * (area.height + has_gaps) > MOST_POSITIONS)
        return 0;

    nz_vector_args *vector = &args->vector;
    const uint8_t *first = plane->first + area.y * plane->stride + (int64_t)area.x * plane->step;
    uint32_t step = (uint32_t)plane->step, begin = (uintptr_t)first % NZ_CHUNK_BYTES;
    uint64_t positions = set_positions(args, area, (uint32_t)pitch, begin / step);
    *vector = (nz_vector_args){
        .base = nz_pointer_to(nz_address_of(first) - begin),
        .begin = begin,
        .end = (positions - 1) * step + begin % step + sample_bytes,
        .phase = begin % step,
        .positions = (uint32_t)positions,
    };
    if (differences && !set_vector_reference(job, pitch, vector))
        return 0;
    set_vector_test(job, plane, vector);
    return nz_divide_up(positions * step, NZ_VECTOR_TILE_BYTES);
}

static uint64_t prepare_general(nz_compact_args *args)
{
    nz_rect area = nz_scan_area(&args->job.rule);
    return nz_divide_up(set_positions(args, area, area.width, 0), NZ_GENERAL_TILE_PIXELS);
}

uint32_t nz_marking_prepare(nz_compact_args *args, uint64_t most_mark_words, int *kernel)
{
    const nz_plane *plane;
    *kernel = find_vector_kernel(&args->job, &plane);
    if (*kernel != NZ_GENERAL_KERNEL) {
        uint64_t tiles = prepare_vector(args, plane, kernels[*kernel].test);
        uint64_t words = tiles * (NZ_VECTOR_TILE_BYTES / 32 / kernels[*kernel].step);
        args->mark_words = (uint32_t)words;
        if (tiles > 0 && (!args->saves_marks || words <= most_mark_words))
            return (uint32_t)tiles;
    }
    *kernel = NZ_GENERAL_KERNEL;
    uint64_t tiles = prepare_general(args);
    args->mark_words = (uint32_t)(tiles * (NZ_GENERAL_TILE_PIXELS / 32));
    return (uint32_t)tiles;
}
