/* The reductions on a driver that fails, and what they ask of one that does not. */
#include "driver/stand_in.h"
#include "tests/lib/samples.h"

#define UNKNOWN_DRIVER_ERROR 999

static const double identity[] = {1, 0, 0, 0, 1, 0, 0, 0, 1};

static nz_status sum_pairs(const nz_settings *settings)
{
    double sum = 0;
    nz_pairsum *pairsum;
    nz_status status = nz_pairsum_create(3, settings, &pairsum);
    if (status != NZ_OK)
        return status;
    assert_ok(nz_pairsum_set_points(pairsum, identity, NZ_REAL_FLOAT64, 3, 3, 0));
    status = nz_pairsum_run(pairsum, 1, 0, -2, &sum, NULL, NULL, NULL);
    assert_true(status != NZ_OK || fabs(sum - 12) < 1e-5);
    nz_pairsum_destroy(pairsum);
    return status;
}

static nz_status score_lattice(const nz_settings *settings)
{
    uint32_t score = 0;
    nz_lattice *lattice;
    nz_status status = nz_lattice_create(3, settings, &lattice);
    if (status != NZ_OK)
        return status;
    assert_ok(nz_lattice_set_points(lattice, identity, NZ_REAL_FLOAT64, 3, 3, 0));
    status = nz_lattice_run(lattice, identity, NZ_REAL_FLOAT64, 1, 0.1, &score, NULL, NULL);
    assert_true(status != NZ_OK || score == 3);
    nz_lattice_destroy(lattice);
    return status;
}

TEST(a_failed_call_is_reported_and_leaks_nothing)
{
    const char *const calls[] = {"cuModuleLoadData",  "cuModuleGetFunction", "cuMemAlloc",
                                 "cuMemcpyHtoDAsync", "cuMemsetD8Async",     "cuLaunchKernel",
                                 "cuMemcpyDtoHAsync", "cuStreamSynchronize"};
    nz_settings *settings = settings_from("");
    for (size_t i = 0; i < 2 * LENGTH(calls); i++)
        for (long nth = 1;; nth++) {
            stand_in_fail(calls[i / 2], nth, UNKNOWN_DRIVER_ERROR, false);
            nz_status status = i % 2 ? sum_pairs(settings) : score_lattice(settings);
            bool has_failed = stand_in_failed_call() != NULL;
            stand_in_reset();
            assert_int_equal(stand_in_live(), 0);
            assert_int_equal(status != NZ_OK, has_failed);
            assert_true(has_failed || nth > 1);
            if (!has_failed)
                break;
        }
    nz_settings_destroy(settings);
}

TEST(auto_falls_back_and_says_why)
{
    stand_in_fail("cuModuleLoadData", 1, UNKNOWN_DRIVER_ERROR, true);
    nz_pairsum *pairsum = pairsum_of(identity, 3, "backend=auto");
    assert_memory_equal(nz_pairsum_backend(pairsum), "cpu", 3);
    assert_non_null(strstr(nz_pairsum_fallback(pairsum), "CUDA is unavailable"));
    nz_pairsum_destroy(pairsum);
    assert_ok(score_lattice(NULL));
    stand_in_reset();
}

TEST(a_run_allocates_nothing)
{
    double sum;
    uint32_t score;
    nz_pairsum *pairsum = pairsum_of(identity, 3, "");
    nz_lattice *lattice = lattice_of(identity, 3, "");
    stand_in_reset();
    assert_ok(nz_pairsum_run(pairsum, 1, 1, 1, &sum, NULL, NULL, NULL));
    assert_ok(nz_lattice_run(lattice, identity, NZ_REAL_FLOAT64, 1, 0.1, &score, NULL, NULL));
    assert_int_equal(stand_in_calls("cuLaunchKernel"), 2);
    assert_int_equal(stand_in_calls("cuMemAlloc") + stand_in_calls("cuMemHostAlloc") +
                         stand_in_calls("cuMemAllocManaged"),
                     0);
    nz_pairsum_destroy(pairsum);
    nz_lattice_destroy(lattice);
}

/* More than one launch's rows and columns. Points in a line have sums in closed form. */
TEST(launches_cover_every_pair_once)
{
    const size_t count = 2100;
    double *points = uniforms(3 * count, 0, 0), *rows = uniforms(count, 0, 0), sum;
    for (size_t i = 0; i < count; i++)
        points[3 * i] = (double)i;
    nz_pairsum *pairsum = pairsum_of(points, count, "");
    assert_ok(nz_pairsum_run(pairsum, 1, 0, -4, &sum, rows, NULL, NULL));
    for (size_t i = 0; i < count; i++) {
        const double sides[] = {(double)i, (double)(count - 1 - i)};
        double expected = 0;
        for (const double *n = sides; n < sides + 2; n++)
            expected += *n * (*n + 1) * (2 * *n + 1) * (3 * *n * *n + 3 * *n - 1) / 30;
        assert_true(fabs(rows[i] / expected - 1) < 1e-12);
    }
    nz_pairsum_destroy(pairsum);
    free(points);
    free(rows);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_call_is_reported_and_leaks_nothing),
        cmocka_unit_test(auto_falls_back_and_says_why),
        cmocka_unit_test(a_run_allocates_nothing),
        cmocka_unit_test(launches_cover_every_pair_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
