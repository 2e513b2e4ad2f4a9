/* Sends the matrices a batch at a time, and cuts each batch into short launches. */
#include "lib/reductions/lattice_job.h"

/* So few that a launch is short on the slowest GPU even if every point needs doubles. */
#define BLOCKS_PER_MULTIPROCESSOR 96
/* A launch is usually a fortieth as long as that, so several go between reports of progress. */
#define STEP_LAUNCHES 8

/* Leaves the stream idle. */
static nz_status launch_batch(nz_runner *runner, CUfunction kernel, nz_lattice_job *job,
                              uint32_t count)
{
    CUstream stream = runner->arena.gpu.stream;
    const nz_part *parts = runner->arena.parts;
    const uint32_t point_count = job->cloud->count;
    const uint32_t most_blocks =
        BLOCKS_PER_MULTIPROCESSOR * (uint32_t)runner->arena.gpu.multiprocessors;
    const uint32_t tiles =
        nz_part_size(nz_divide_up(point_count, NZ_LATTICE_BLOCK_POINTS), 0, most_blocks);
    const uint32_t most_points = tiles * NZ_LATTICE_BLOCK_POINTS;
    const uint32_t most_matrices = most_blocks / tiles * NZ_LATTICE_BLOCK_MATRICES;
    uint32_t launches = 0;
    double work = 0; /* since the last report */
    for (uint32_t matrix = 0; matrix < count; matrix += most_matrices)
        for (uint32_t point = 0; point < point_count; point += most_points) {
            nz_lattice_args args = {
                .rule = job->rule,
                .matrices =
                    (const nz_matrix *)parts[NZ_LATTICE_DEVICE_MATRICES].blocks->device + matrix,
                .points = (const nz_vector3 *)parts[NZ_RUNNER_DEVICE_POINTS].blocks->device + point,
                .scores = (uint32_t *)parts[NZ_LATTICE_DEVICE_SCORES].blocks->device + matrix,
                .matrix_count = nz_part_size(count, matrix, most_matrices),
                .point_count = nz_part_size(point_count, point, most_points),
            };
            uint64_t grid = nz_divide_up(args.matrix_count, NZ_LATTICE_BLOCK_MATRICES) *
                            nz_divide_up(args.point_count, NZ_LATTICE_BLOCK_POINTS);
            NZ_TRY(nz_gpu_launch(kernel, (uint32_t)grid, NZ_LATTICE_BLOCK_MATRICES, &args, stream));
            work += (double)args.matrix_count * args.point_count;
            bool is_last = matrix + most_matrices >= count && point + most_points >= point_count;
            if (++launches % STEP_LAUNCHES && !is_last)
                continue;
            NZ_TRY(nz_gpu_wait(&runner->arena.gpu));
            NZ_TRY(nz_meter_add(&job->meter, work, (double)job->count * point_count));
            work = 0;
        }
    return NZ_OK;
}

static nz_status score_batches(nz_runner *runner, CUfunction kernel, void *context)
{
    nz_lattice_job *job = context;
    CUstream stream = runner->arena.gpu.stream;
    const nz_part *parts = runner->arena.parts;
    nz_matrix *matrices = (nz_matrix *)parts[NZ_LATTICE_MATRICES].blocks->host;
    CUdeviceptr scores = nz_address_of(parts[NZ_LATTICE_DEVICE_SCORES].blocks->device);
    for (size_t first = 0; first < job->count; first += NZ_LATTICE_BATCH) {
        uint32_t count = nz_part_size(job->count, first, NZ_LATTICE_BATCH);
        nz_lattice_load(job, first, count, matrices);
        NZ_TRY(NZ_CU(cuMemcpyHtoDAsync,
                     nz_address_of(parts[NZ_LATTICE_DEVICE_MATRICES].blocks->device), matrices,
                     count * sizeof *matrices, stream));
        NZ_TRY(NZ_CU(cuMemsetD8Async, scores, 0, count * sizeof(uint32_t), stream));
        NZ_TRY(launch_batch(runner, kernel, job, count));
        NZ_TRY(NZ_CU(cuMemcpyDtoHAsync, job->scores + first, scores, count * sizeof(uint32_t),
                     stream));
    }
    return NZ_OK;
}

nz_status nz_lattice_on_cuda(nz_runner *runner, nz_lattice_job *job)
{
    return nz_runner_use_gpu(runner, "nz_lattice_scores", score_batches, job);
}
