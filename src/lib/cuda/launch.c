#include "lib/cuda/launch.h"

#include "lib/base/error.h"
#include "lib/rule/pixel.h"

/* Leaves a kernel's signed arithmetic room for a last, partial tile. */
#define MOST_POSITIONS (INT32_MAX - 2 * NZ_VECTOR_TILE_BYTES)
/* Reading the gaps between rows costs less than the general kernel up to about this ratio. */
#define MOST_PITCH_PER_WIDTH 8

static const struct {
    const char *name;
    uint32_t size, step, test;
} kernels[NZ_KERNEL_COUNT] = {
#define NZ_KERNEL_ROW(name, size, step, test) {#name, size, step, test},
    NZ_VECTOR_KERNELS(NZ_KERNEL_ROW)
#undef NZ_KERNEL_ROW
        {"nz_compact_general"},
};

static uint64_t divide_up(uint64_t value, uint64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

uint64_t nz_launch_scratch_bytes(const nz_rule *rule)
{
    /* Enough for one launch at any usual stride; with fewer words there would be more launches. */
    uint64_t tiles = 2 * divide_up((uint64_t)rule->width * rule->height, NZ_GENERAL_TILE_PIXELS);
    return sizeof(nz_chain) +
           2 * sizeof(uint32_t) * (tiles < NZ_MAX_LAUNCH_TILES ? tiles : NZ_MAX_LAUNCH_TILES);
}

nz_status nz_launcher_start(nz_launcher *launcher, const nz_gpu *gpu, const nz_block *scratch)
{
    launcher->scratch = scratch;
    for (int i = 0; i < NZ_KERNEL_COUNT; i++)
        NZ_TRY(NZ_CU(cuModuleGetFunction, &launcher->kernels[i], gpu->module, kernels[i].name));
    NZ_TRY(NZ_CU(cuMemsetD8Async, nz_address_of(scratch->device), 0, scratch->bytes, gpu->stream));
    return NZ_CU(cuStreamSynchronize, gpu->stream);
}

/* For dividends below 2^bits. The quotient is dividend * magic >> (bits + shift). */
static nz_divisor divisor_of(uint32_t value, uint32_t bits)
{
    uint32_t shift = value == 1 ? 0 : 32 - (uint32_t)__builtin_clz(value - 1);
    return (nz_divisor){value, (uint32_t)divide_up((uint64_t)1 << (bits + shift), value), shift};
}

/* Positions count from the first pixel of `area`, after `before` others. Returns how many. */
static uint64_t set_positions(nz_compact_args *args, nz_rect area, uint32_t pitch, uint32_t before)
{
    nz_rect roi = args->job.rule.roi;
    args->pitch = divisor_of(pitch, 31);
    args->near_pitch =
        divisor_of(pitch < NZ_MAX_WARP_POSITIONS ? pitch : NZ_MAX_WARP_POSITIONS, NZ_NEAR_BITS);
    args->lead = before + (roi.y - area.y) * pitch + (roi.x - area.x);
    args->span = (roi.height - 1) * pitch + roi.width;
    args->origin = roi.y * args->job.row_weight + roi.x;
    args->row_gain = args->job.row_weight - pitch;
    args->first_column = (pitch - args->lead % pitch) % pitch;
    args->round_columns = NZ_WARP * 32 % pitch;
    return before + (uint64_t)(area.height - 1) * pitch + area.width;
}

static nz_packed_bound packed_bound(uint32_t bound, uint32_t size)
{
    uint32_t half = size == 1 ? 0x80 : 0x8000, every_sample = size == 1 ? 0x01010101 : 0x00010001;
    bool is_low = bound < half;
    return (nz_packed_bound){(half - (is_low ? bound : bound - half)) * every_sample,
                             is_low ? UINT32_MAX : 0};
}

/* Moves `shift` from the samples into the bounds, so that the kernel tests samples as stored. */
static nz_range stored_range(const nz_rule *rule)
{
    if (rule->shift == 0)
        return rule->range;
    int64_t scale = (int64_t)1 << rule->shift;
    int64_t least = rule->type == NZ_I32 ? INT32_MIN : 0;
    int64_t most = least + ((int64_t)1 << 8 * nz_type_size(rule->type)) - 1;
    int64_t first = (int32_t)rule->range.low;
    int64_t low = first * scale, high = (first + rule->range.span) * scale + scale - 1;
    if (low > most || high < least)
        return (nz_range){(uint32_t)least, (uint32_t)(most - least), !rule->range.outside};
    low = low < least ? least : low;
    high = high > most ? most : high;
    return (nz_range){(uint32_t)low, (uint32_t)(high - low), rule->range.outside};
}

static void set_vector_test(const nz_job *job, const nz_plane *plane, nz_vector_args *vector)
{
    uint32_t size = nz_type_size(job->rule.type);
    nz_range range = stored_range(&job->rule);
    vector->range = range;
    vector->low = packed_bound(range.low, size);
    vector->beyond = packed_bound(range.low + range.span + 1, size);
    vector->float_mask = job->rule.type == NZ_F32 ? ~NZ_SIGN_BIT : 0;
    vector->flip = (range.outside != 0) != (job->rule.invert != 0) ? UINT32_MAX : 0;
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
    uint32_t test = rule->reference == NZ_REFERENCE_NONE ? NZ_TEST_STORED : NZ_TEST_DIFFERENCE;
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
    bool is_image = rule->reference == NZ_REFERENCE_IMAGE;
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
    bool differences = test == NZ_TEST_DIFFERENCE;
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
    return divide_up(positions * step, NZ_VECTOR_TILE_BYTES);
}

static uint64_t prepare_general(nz_compact_args *args)
{
    nz_rect area = nz_scan_area(&args->job.rule);
    return divide_up(set_positions(args, area, area.width, 0), NZ_GENERAL_TILE_PIXELS);
}

nz_status nz_launcher_run(const nz_launcher *launcher, const nz_job *job, uint32_t *count,
                          uint32_t *total, CUstream stream)
{
    const nz_block *scratch = launcher->scratch;
    nz_compact_args args = {
        .job = *job,
        .chain = (nz_chain *)(void *)scratch->device,
        .status_words = (uint32_t)((scratch->bytes - sizeof(nz_chain)) / (2 * sizeof(uint32_t))),
    };
    args.count = count;
    args.total = total;
    args.writes_quads = (uintptr_t)job->coords % (4 * sizeof *job->coords) == 0 &&
                        (uintptr_t)job->values % (4 * nz_type_size(job->rule.type)) == 0;
    const nz_plane *plane;
    int kernel = find_vector_kernel(job, &plane);
    uint64_t tiles =
        kernel == NZ_GENERAL_KERNEL ? 0 : prepare_vector(&args, plane, kernels[kernel].test);
    if (tiles == 0) {
        kernel = NZ_GENERAL_KERNEL;
        tiles = prepare_general(&args);
    }
    for (; args.first_tile < tiles; args.first_tile += args.status_words) {
        uint32_t left = (uint32_t)tiles - args.first_tile;
        NZ_TRY(nz_gpu_launch(launcher->kernels[kernel],
                             left < args.status_words ? left : args.status_words, NZ_TILE_THREADS,
                             &args, stream));
    }
    return NZ_OK;
}
