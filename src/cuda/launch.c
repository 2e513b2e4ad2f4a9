#include "cuda/launch.h"

#include "core/error.h"
#include "core/pixel.h"

/* Leaves a kernel's signed arithmetic a tile's worth of room. */
#define MOST_POSITIONS (INT32_MAX - NZ_VECTOR_TILE_BYTES)
/* Reading the gaps between rows costs less than the general kernel up to about this ratio. */
#define MOST_PITCH_PER_WIDTH 8

static const struct {
    const char *name;
    uint32_t size, step;
    bool differences;
} kernels[NZ_KERNEL_COUNT] = {
#define NZ_KERNEL_ROW(name, size, step, differences) {#name, size, step, differences},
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

/* Positions count from the first pixel of `area`, after `before` others. Returns how many. */
static uint64_t set_positions(nz_compact_args *args, nz_rect area, uint32_t pitch, uint32_t before)
{
    nz_rect roi = args->job.rule.roi;
    args->pitch = pitch;
    args->lead = before + (roi.y - area.y) * pitch + (roi.x - area.x);
    args->span = (roi.height - 1) * pitch + roi.width;
    args->origin = roi.y * args->job.row_weight + roi.x;
    args->row_gain = args->job.row_weight - pitch;
    /* Granlund and Montgomery's division by a constant, exact for dividends below 2^31. */
    args->pitch_shift = pitch == 1 ? 0 : 32 - (uint32_t)__builtin_clz(pitch - 1);
    args->pitch_magic = (uint32_t)divide_up((uint64_t)1 << (31 + args->pitch_shift), pitch);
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

static void set_vector_test(const nz_job *job, nz_vector_args *vector)
{
    uint32_t size = nz_type_size(job->rule.type);
    nz_range range = stored_range(&job->rule);
    vector->range = range;
    vector->low = packed_bound(range.low, size);
    vector->beyond = packed_bound(range.low + range.span + 1, size);
    vector->float_mask = job->rule.type == NZ_F32 ? ~NZ_SIGN_BIT : 0;
    vector->flip = (range.outside != 0) != (job->rule.invert != 0) ? UINT32_MAX : 0;
    if (size == 2)
        vector->selector = job->stored.big_endian ? 0x2301 : 0x3210;
    else
        vector->selector = (job->stored.step == 2 ? 0x6420 : 0x4040) + 0x1111 * vector->phase;
}

static int find_vector_kernel(const nz_job *job)
{
    const nz_rule *rule = &job->rule;
    if (rule->load != NZ_LOAD_STORED || rule->tests_color || job->mask.first ||
        job->min_map.first || job->priming || rule->reference == NZ_REFERENCE_AVERAGE)
        return NZ_GENERAL_KERNEL;
    int id = 0;
    while (id < NZ_GENERAL_KERNEL &&
           (kernels[id].size != nz_type_size(rule->type) ||
            (int32_t)kernels[id].step != job->stored.step ||
            kernels[id].differences != (rule->reference != NZ_REFERENCE_NONE)))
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
static uint64_t prepare_vector(nz_compact_args *args)
{
    const nz_job *job = &args->job;
    const nz_rule *rule = &job->rule;
    const nz_plane *plane = &job->stored;
    bool differences = rule->reference != NZ_REFERENCE_NONE;
    nz_rect area = differences ? (nz_rect){0, 0, rule->width, rule->height} : rule->roi;
    int64_t pitch = area.height == 1 ? area.width : plane->stride / plane->step;
    bool has_gaps = pitch != rule->roi.width;
    if (plane->stride % plane->step || pitch < area.width ||
        pitch > (int64_t)area.width * MOST_PITCH_PER_WIDTH || (has_gaps && pitch < NZ_WARP) ||
        pitch * (area.height + has_gaps) > MOST_POSITIONS)
        return 0;

    nz_vector_args *vector = &args->vector;
    const uint8_t *first = plane->first + area.y * plane->stride + (int64_t)area.x * plane->step;
    uint32_t step = (uint32_t)plane->step, begin = (uintptr_t)first % NZ_CHUNK_BYTES;
    uint64_t positions = set_positions(args, area, (uint32_t)pitch, begin / step);
    *vector = (nz_vector_args){
        .base = nz_pointer_to(nz_address_of(first) - begin),
        .begin = begin,
        .end = (positions - 1) * step + begin % step + nz_type_size(rule->type),
        .phase = begin % step,
        .positions = (uint32_t)positions,
    };
    if (differences && !set_vector_reference(job, pitch, vector))
        return 0;
    set_vector_test(job, vector);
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
    int kernel = find_vector_kernel(job);
    uint64_t tiles = kernel == NZ_GENERAL_KERNEL ? 0 : prepare_vector(&args);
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
