/*
 * Runs under gpusim's Nano with its watchdog at 50 ms. Each job has its full size, so its first
 * launches are the longest that there are, and is cancelled at the first report.
 */
#include "tests/lib/samples.h"

static void start_pairsum(double power)
{
    const size_t count = 200000;
    double *points = uniforms(3 * count, 0, 100), sum;
    nz_pairsum *pairsum = pairsum_of(points, count, "");
    assert_refused(
        nz_pairsum_run(pairsum, 1, 1, power, &sum, NULL, listen_to, &(listener){.cancel_at = 1}),
        NZ_ERROR_CANCELLED, "cancelled");
    nz_pairsum_destroy(pairsum);
    free(points);
}

TEST(pair_sums_by_halves)
{
    start_pairsum(2.5);
}

TEST(pair_sums_by_series)
{
    start_pairsum(1.7);
}

TEST(pair_sums_in_doubles)
{
    start_pairsum(7.1);
    start_pairsum(63.5);
}

/* The worst case: the matrices are so large that every point needs doubles. */
TEST(lattice_scores_in_doubles)
{
    const size_t point_count = 3584, count = 1024;
    double *points = uniforms(3 * point_count, -1, 1), *matrices = uniforms(9 * count, -1e9, 1e9);
    uint32_t scores[1024];
    nz_lattice *lattice = lattice_of(points, point_count, "");
    assert_ok(nz_lattice_run(lattice, matrices, NZ_REAL_FLOAT64, count, 0.1, scores, NULL, NULL));
    nz_lattice_destroy(lattice);
    free(points);
    free(matrices);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pair_sums_by_halves),
        cmocka_unit_test(pair_sums_by_series),
        cmocka_unit_test(pair_sums_in_doubles),
        cmocka_unit_test(lattice_scores_in_doubles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
