#include "lib/cuda/launch.h"

#include "lib/base/error.h"

#define SCRATCH_HEAD_BYTES (sizeof(nz_device_gauge) + sizeof(nz_chain))
#define CLASS_TABLE_BLOCKS 64
/* A frame screens about twice as many colours as it has pixels, and at most these values of V. */
#define MOST_TURNS_A_FRAME 64

#define KERNEL_NAME(name) #name,
#define VECTOR_KERNEL_NAME(name, size, step, load) #name,
static const char *const kernel_names[] = {NZ_VECTOR_KERNELS(VECTOR_KERNEL_NAME)
                                               NZ_OTHER_KERNELS(KERNEL_NAME)};

uint64_t nz_launch_scratch_bytes(const nz_rule *rule)
{
    /* Enough for one launch at any usual stride; with fewer words there would be more launches. */
    uint64_t tiles = 2 * nz_divide_up((uint64_t)rule->width * rule->height, NZ_GENERAL_TILE_PIXELS);
    return SCRATCH_HEAD_BYTES +
           2 * sizeof(uint32_t) * (tiles < NZ_MAX_LAUNCH_TILES ? tiles : NZ_MAX_LAUNCH_TILES);
}

uint64_t nz_launch_marks_bytes(const nz_rule *rule)
{
    /* Rows padded by more than a quarter take the general kernel, which marks no padding. */
    uint64_t positions = (uint64_t)rule->width * rule->height * 5 / 4;
    return (nz_divide_up(positions, NZ_VECTOR_TILE_BYTES) + 1) * (NZ_VECTOR_TILE_BYTES / 8);
}

nz_status nz_launcher_start(nz_launcher *launcher, const nz_gpu *gpu)
{
    const nz_block *scratch = launcher->scratch;
    for (int i = 0; i < NZ_KERNEL_COUNT; i++)
        NZ_TRY(NZ_CU(cuModuleGetFunction, &launcher->kernels[i], gpu->module, kernel_names[i]));
    NZ_TRY(NZ_CU(cuMemsetD8Async, nz_address_of(scratch->device), 0, scratch->bytes, gpu->stream));
    return NZ_CU(cuStreamSynchronize, gpu->stream);
}

/* In launches of at most `most` blocks. The member `first` of `args` says where each starts. */
static nz_status launch_in_parts(CUfunction kernel, void *args, uint32_t *first, uint64_t blocks,
                                 uint32_t most, CUstream stream)
{
    for (*first = 0; *first < blocks; *first += most) {
        uint32_t left = (uint32_t)blocks - *first;
        NZ_TRY(nz_gpu_launch(kernel, left < most ? left : most, NZ_TILE_THREADS, args, stream));
    }
    return NZ_OK;
}

static nz_status launch_means(const nz_launcher *launcher, const nz_job *job, CUstream stream)
{
    const nz_rule *rule = &job->rule;
    nz_means_args args = {
        .job = *job,
        .area = nz_divisor_of(rule->window * rule->window, 31),
        .left = rule->roi.x / NZ_LANE_COLUMNS * NZ_LANE_COLUMNS,
        .side_lanes = rule->window / 2U / NZ_LANE_COLUMNS + 1,
    };
    uint32_t band_columns = (NZ_WARP - 2 * args.side_lanes) * NZ_LANE_COLUMNS;
    args.bands = (uint32_t)nz_divide_up(rule->roi.x + rule->roi.width - args.left, band_columns);
    nz_kernel kernel = nz_means_route_choose(&args, nz_features_of(job));
    bool is_paired = kernel == nz_means_narrow_id || kernel == nz_means_narrow_packed_id;
    args.rows = is_paired ? 2 * NZ_MEANS_ROWS : NZ_MEANS_ROWS;
    uint64_t warps = args.bands * nz_divide_up(rule->roi.height, args.rows);
    return launch_in_parts(launcher->kernels[kernel], &args, &args.first_block,
                           nz_divide_up(warps, NZ_TILE_WARPS), NZ_MAX_LAUNCH_BLOCKS, stream);
}

static nz_status launch_passes(CUfunction kernel, nz_compact_args *args, nz_pass first,
                               uint64_t blocks, CUstream stream)
{
    args->pass_blocks = (uint32_t)blocks;
    /* A pass that failed between its launches would have left its counts behind. */
    if (blocks > NZ_MAX_LAUNCH_BLOCKS)
        NZ_TRY(NZ_CU(cuMemsetD8Async, nz_address_of(&args->gauge->blocks_done), 0,
                     sizeof(nz_device_gauge) - offsetof(nz_device_gauge, blocks_done), stream));
    for (args->pass = first; args->pass.sought != NZ_SEEK_NOTHING;
         args->pass = nz_next_pass(&args->job.rule, args->pass))
        NZ_TRY(
            launch_in_parts(kernel, args, &args->first_tile, blocks, NZ_MAX_LAUNCH_BLOCKS, stream));
    return NZ_OK;
}

static nz_status launch_probes(const nz_launcher *launcher, nz_compact_args *args, nz_rect area,
                               uint32_t shift, nz_pass first, CUstream stream)
{
    uint32_t across = ((area.width - 1) >> shift) + 1, down = ((area.height - 1) >> shift) + 1;
    args->probes = (nz_probes){area.x, area.y, shift, across * down, nz_divisor_of(across, 31)};
    return launch_passes(launcher->kernels[nz_tally_probes_id], args, first,
                         nz_divide_up(args->probes.count, NZ_BLOCK_PROBES), stream);
}

static nz_status launch_measures(const nz_launcher *launcher, nz_compact_args *args,
                                 CUstream stream)
{
    const nz_rule *rule = &args->job.rule;
    if (nz_measures_gain(&args->job)) {
        NZ_TRY(launch_probes(launcher, args, nz_scan_area(rule), nz_gain_probe_shift(rule),
                             nz_first_gain_pass(rule), stream));
        args->job.exposure = &args->gauge->gauge.exposure;
    }
    if (!args->is_measured)
        return NZ_OK;
    return launch_probes(launcher, args, rule->roi, nz_probe_shift(rule), nz_first_noise_pass(rule),
                         stream);
}

/* Only the device knows whether the list overflowed. If it did not, these end at once. */
static nz_status launch_strongest(const nz_launcher *launcher, nz_compact_args *args,
                                  CUstream stream)
{
    args->saves_marks = false;
    args->total = NULL;
    NZ_TRY(launch_passes(launcher->kernels[nz_tally_points_id], args,
                         nz_first_pass(&args->job.rule, NZ_SEEK_WEAKNESS),
                         nz_divide_up(args->mark_words, NZ_BLOCK_MARK_WORDS), stream));
    /* Its pixels may cost as much as the general kernel's, whose tiles are a quarter the size. */
    uint32_t most = (uint32_t)nz_smaller((int32_t)args->status_words, NZ_MAX_LAUNCH_TILES / 4);
    return launch_in_parts(launcher->kernels[nz_compact_strongest_id], args, &args->first_tile,
                           nz_divide_up(args->mark_words, NZ_SPAN_TILE_PIXELS / 32), most, stream);
}

/*
 * Makes the tables again if the classes have changed. Screening all 2^24 colours of YUV would hold
 * one frame up, so the next few share it, and meanwhile refine what has no screen yet.
 */
static nz_status launch_class_tables(nz_launcher *launcher, const nz_rule *rule, bool screens,
                                     CUstream stream)
{
    nz_class_args args = {*rule, (nz_class_tables *)(void *)launcher->class_tables->device};
    args.rule.depth = 8; /* deeper colours are looked up by their top bits */
    nz_rule *tabled = &launcher->tabled;
    if (rule->class_count != tabled->class_count ||
        memcmp(rule->classes, tabled->classes, sizeof rule->classes) != 0) {
        *tabled = (nz_rule){0};
        NZ_TRY(nz_gpu_launch(launcher->kernels[nz_make_class_tables_id], CLASS_TABLE_BLOCKS,
                             NZ_TILE_THREADS, &args, stream));
        *tabled = *rule;
        launcher->screened_turns = 0;
    }
    args.first_turn = launcher->screened_turns;
    if (!screens || args.first_turn == NZ_LEVELS)
        return NZ_OK;
    int32_t turns =
        (int32_t)nz_divide_up(rule->roi.width * rule->roi.height, NZ_LEVELS * NZ_LEVELS / 2);
    turns = nz_smaller(nz_smaller(turns, MOST_TURNS_A_FRAME), NZ_LEVELS - (int32_t)args.first_turn);
    NZ_TRY(nz_gpu_launch(launcher->kernels[nz_make_luma_screens_id],
                         (uint32_t)turns * (NZ_LEVELS / NZ_TILE_THREADS), NZ_TILE_THREADS, &args,
                         stream));
    launcher->screened_turns += (uint32_t)turns;
    return NZ_OK;
}

nz_status nz_launcher_run(nz_launcher *launcher, const nz_job *job, const nz_device_points *results,
                          CUstream stream)
{
    const nz_block *scratch = launcher->scratch;
    nz_compact_args args = {
        .job = *job,
        .spans = {.tables = (const nz_class_tables *)(void *)launcher->class_tables->device},
        .writes_quads = (uintptr_t)job->coords % (4 * sizeof *job->coords) == 0 &&
                        (uintptr_t)job->values % (4 * nz_type_size(job->rule.type)) == 0,
        .chain = (nz_chain *)(void *)(scratch->device + sizeof(nz_device_gauge)),
        .status_words = (uint32_t)((scratch->bytes - SCRATCH_HEAD_BYTES) / (2 * sizeof(uint32_t))),
        .count = results->count,
        .total = results->total,
        .gauge = (nz_device_gauge *)(void *)scratch->device,
        .is_measured = nz_measures_noise(job),
        .saves_marks = nz_may_need_cutoff(job),
        .marks = (uint32_t *)(void *)launcher->marks->device,
        .bound = results->bound,
    };
    uint32_t tiles;
    nz_kernel kernel = nz_route_choose(&args, nz_features_of(job),
                                       launcher->marks->bytes / sizeof(uint32_t), &tiles);
    bool screens = kernel == nz_compact_yuv_classes_id;
    if (screens || kernel == nz_compact_rgb_classes_id || job->rule.load == NZ_LOAD_CLASS)
        NZ_TRY(launch_class_tables(launcher, &args.job.rule, screens, stream));
    if (job->rule.reference == NZ_REFERENCE_LOCAL)
        NZ_TRY(launch_means(launcher, job, stream));
    NZ_TRY(launch_measures(launcher, &args, stream));
    NZ_TRY(launch_in_parts(launcher->kernels[kernel], &args, &args.first_tile, tiles,
                           args.status_words, stream));
    return args.saves_marks ? launch_strongest(launcher, &args, stream) : NZ_OK;
}

nz_status nz_launcher_stretch(const nz_launcher *launcher, nz_stretch_args args, CUstream stream)
{
    args.blocks_across = (uint32_t)nz_divide_up(args.width, NZ_STRETCH_COLUMNS);
    return launch_in_parts(launcher->kernels[nz_stretch_mask_id], &args, &args.first_block,
                           args.blocks_across * nz_divide_up(args.height, NZ_STRETCH_ROWS),
                           NZ_MAX_LAUNCH_BLOCKS, stream);
}
