/* Lattice scores: checks the question, and makes the rule. */
#include "lib/reductions/lattice_job.h"

#include <nonzero/lattice.h>

extern const unsigned char nz_lattice_kernels[];

static void add_lattice_parts(nz_part *parts, uint32_t max_points, bool on_gpu)
{
    (void)max_points;
    uint64_t bytes = NZ_LATTICE_BATCH * sizeof(nz_matrix);
    parts[NZ_LATTICE_MATRICES] = (nz_part){"matrices", NZ_MEMORY_HOST, on_gpu, bytes};
    parts[NZ_LATTICE_DEVICE_MATRICES] =
        (nz_part){"device matrices", NZ_MEMORY_DEVICE, on_gpu, bytes};
    parts[NZ_LATTICE_DEVICE_SCORES] =
        (nz_part){"device scores", NZ_MEMORY_DEVICE, on_gpu, NZ_LATTICE_BATCH * sizeof(uint32_t)};
}

static const nz_reduction reduction = {nz_lattice_kernels, add_lattice_parts};

NZ_DEFINE_REDUCTION(lattice, &reduction)

static nz_status check_matrices(const void *matrices, nz_real_type type, size_t count)
{
    NZ_TRY(nz_real_type_check(type));
    if (count > SIZE_MAX / sizeof(nz_matrix))
        return nz_fail(NZ_ERROR_LIMIT, "%zu matrices are more than memory can hold", count);
    for (size_t i = 0; i < 9 * count; i++) {
        double cell = nz_real_at(matrices, type, i);
        if (!(fabs(cell) <= NZ_LARGEST_REAL))
            return nz_fail(NZ_ERROR_ARGUMENT,
                           "matrix %zu has an element of %g; each must be finite, and within %g",
                           i / 9, cell, NZ_LARGEST_REAL);
    }
    return NZ_OK;
}

static nz_lattice_rule make_rule(const nz_cloud *cloud, double tolerance)
{
    tolerance = fmin(tolerance, 1);
    nz_lattice_rule rule = {tolerance * tolerance, (float)tolerance};
    while (sqrt(rule.limit) < tolerance)
        rule.limit = nextafter(rule.limit, INFINITY);
    while (sqrt(nextafter(rule.limit, 0)) >= tolerance)
        rule.limit = nextafter(rule.limit, 0);
    for (int k = 0; k < 3; k++)
        rule.extents[k] =
            (float)fmax(-cloud->low.axis[k], cloud->high.axis[k]) + NZ_UNDERFLOW_GUARD;
    return rule;
}

nz_status nz_lattice_run(nz_lattice *lattice, const void *matrices, nz_real_type type, size_t count,
                         double tolerance, uint32_t *scores, nz_progress *progress, void *user)
{
    NZ_REQUIRE(lattice);
    if (!(tolerance >= 1 / NZ_LARGEST_REAL))
        return nz_fail(NZ_ERROR_ARGUMENT, "tolerance is %g, but must be above 0 (%g at least)",
                       tolerance, 1 / NZ_LARGEST_REAL);
    if (count == 0)
        return NZ_OK;
    NZ_REQUIRE(matrices);
    NZ_REQUIRE(scores);
    NZ_TRY(check_matrices(matrices, type, count));
    memset(scores, 0, count * sizeof *scores);
    nz_runner *runner = &lattice->runner;
    if (runner->cloud.count == 0)
        return NZ_OK;
    nz_lattice_job job = {
        .rule = make_rule(&runner->cloud, tolerance),
        .cloud = &runner->cloud,
        .matrices = matrices,
        .type = type,
        .count = count,
        .scores = scores,
        .meter = {progress, user},
    };
    return runner->on_gpu ? nz_lattice_on_cuda(runner, &job) : nz_lattice_on_cpu(runner, &job);
}
