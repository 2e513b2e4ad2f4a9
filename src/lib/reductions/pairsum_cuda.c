/* Cuts the square of pairs into launches that are short on the slowest GPU. */
#include "lib/reductions/pair_job.h"

/* The columns are cut alike on every GPU, so each sum grows in the same order on all. */
static const struct {
    const char *kernel;
    uint32_t rows_per_multiprocessor, columns;
} cuts[] = {
    [NZ_PAIR_HALVES] = {"nz_pair_halves", 4096, 2048},
    [NZ_PAIR_SERIES] = {"nz_pair_series", 4096, 2048},
    [NZ_PAIR_DOUBLE] = {"nz_pair_double", 2048, 256},
};

static nz_status launch_all(nz_runner *runner, CUfunction kernel, void *context)
{
    nz_pair_job *job = context;
    CUstream stream = runner->arena.gpu.stream;
    const nz_part *parts = runner->arena.parts;
    const nz_vector3 *points = (const nz_vector3 *)parts[NZ_RUNNER_DEVICE_POINTS].blocks->device;
    double *sums = (double *)parts[NZ_PAIR_DEVICE_SUMS].blocks->device;
    const uint32_t count = job->cloud->count, most_columns = cuts[job->method].columns;
    const uint32_t most_rows =
        cuts[job->method].rows_per_multiprocessor * (uint32_t)runner->arena.gpu.multiprocessors;

    NZ_TRY(NZ_CU(cuMemsetD8Async, nz_address_of(sums), 0, count * sizeof *sums, stream));
    for (uint32_t row = 0; row < count; row += most_rows)
        for (uint32_t column = 0; column < count; column += most_columns) {
            nz_pair_args args = {
                .law = job->law,
                .rows = points + row,
                .columns = points + column,
                .sums = sums + row,
                .row_count = nz_part_size(count, row, most_rows),
                .column_count = nz_part_size(count, column, most_columns),
            };
            uint32_t grid = (uint32_t)nz_divide_up(args.row_count, NZ_PAIR_BLOCK_THREADS);
            NZ_TRY(nz_gpu_launch(kernel, grid, NZ_PAIR_BLOCK_THREADS, &args, stream));
            NZ_TRY(nz_gpu_wait(&runner->arena.gpu));
            NZ_TRY(nz_meter_add(&job->meter, (double)args.row_count * args.column_count,
                                (double)count * count));
        }
    return NZ_CU(cuMemcpyDtoHAsync, job->sums, nz_address_of(sums), count * sizeof *sums, stream);
}

nz_status nz_pairsum_on_cuda(nz_runner *runner, nz_pair_job *job)
{
    return nz_runner_use_gpu(runner, cuts[job->method].kernel, launch_all, job);
}
