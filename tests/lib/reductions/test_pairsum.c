/* Pair sums against the formula, worked out directly in float64. */
#include "tests/lib/samples.h"

#include <sys/wait.h>
#include <unistd.h>

#define TOLERANCE 1e-6

static void assert_close(double found, double expected, double power)
{
    if (!(fabs(found - expected) <= TOLERANCE * fabs(expected)))
        fail_msg("%.17g is not %.17g, at power %g", found, expected, power);
}

static double direct_row(const double *points, size_t count, size_t i, double offset, double power)
{
    const double *a = points + 3 * i;
    double sum = 0;
    for (const double *b = points; b < points + 3 * count; b += 3)
        sum += pow(offset + hypot(hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]), -power);
    return sum;
}

static void check_held(nz_pairsum *pairsum, const double *points, size_t count, double offset,
                       double power)
{
    const double scale = -2.5;
    double sum, expected = 0, *rows = uniforms(count, 0, 0);
    assert_ok(nz_pairsum_run(pairsum, scale, offset, power, &sum, rows, NULL, NULL));
    for (size_t i = 0; i < count; i++) {
        double row = scale * direct_row(points, count, i, offset, power);
        assert_close(rows[i], row, power);
        expected += row;
    }
    assert_close(sum, expected, power);
    free(rows);
}

static void check(const double *points, size_t count, double offset, double power)
{
    nz_pairsum *pairsum = pairsum_of(points, count, "threads=2");
    check_held(pairsum, points, count, offset, power);
    nz_pairsum_destroy(pairsum);
}

static const double powers[] = {1.5,   1,     2,    0.5,  3,   2.5, -1,    -2.5, 0,  1.7,
                                2.999, 0.001, -0.3, -2.9, 3.5, 6,   12.25, -7,   100};

TEST(a_worked_example)
{
    const float points[] = {0, 0, 3, 4};
    double sum, rows[2];
    nz_pairsum *pairsum = pairsum_of((double[6]){0}, 2, "");
    assert_ok(nz_pairsum_set_points(pairsum, points, NZ_REAL_FLOAT32, 2, 2, 0));
    assert_ok(nz_pairsum_run(pairsum, 6, 1, 1, &sum, rows, NULL, NULL));
    assert_close(sum, 14, 1);
    assert_close(rows[1], 7, 1);
    nz_pairsum_destroy(pairsum);
}

TEST(every_kind_of_power)
{
    const size_t count = under_gpusim() ? 37 : 290;
    double *points = uniforms(3 * count, -20, 50);
    nz_pairsum *chosen = pairsum_of(points, count, ""),
               *plain = pairsum_of(points, count, "simd=none");
    for (size_t i = 0; i < LENGTH(powers); i++) {
        check_held(chosen, points, count, 7.3, powers[i]);
        check_held(on_cuda() ? chosen : plain, points, count, 0.01, powers[i]);
    }
    nz_pairsum_destroy(chosen);
    nz_pairsum_destroy(plain);
    free(points);
}

/* With two points no rounding averages out. */
TEST(single_terms)
{
    nz_pairsum *pairsum = pairsum_of((double[6]){0}, 2, "threads=1");
    for (int trial = 0; trial < (on_cuda() ? 100 : 20000); trial++) {
        double size = exp(40 * uniform() - 20), *points = uniforms(6, -size, size);
        double power = trial % 2 ? -3 * uniform() : -0.5 * (trial / 2 % 7);
        assert_ok(nz_pairsum_set_points(pairsum, points, NZ_REAL_FLOAT64, 2, 3, 0));
        check_held(pairsum, points, 2, size * exp(-12 * uniform()), power);
        free(points);
    }
    nz_pairsum_destroy(pairsum);
}

TEST(counts_round_the_edges_of_tiles)
{
    const size_t counts[] = {0, 1, 3, 31, 33, 127, 129, 256, 257, 513, 769, 1025};
    double *points = uniforms(3 * 1025, 0, 1);
    for (size_t i = 0; i < LENGTH(counts) - (under_gpusim() ? 3 : 0); i++)
        check(points, counts[i], 0.1, 1.5);
    check(points, 270, 0.1, 4);
    free(points);
}

TEST(close_points_far_from_the_origin_and_from_each_other)
{
    double *points = uniforms(3 * 60, 0, 1);
    for (int i = 0; i < 60; i++)
        points[3 * i] += i % 2 ? 5e9 : 5e9 + 1e5;
    for (size_t i = 0; i < LENGTH(powers) - 1; i++)
        check(points, 60, i % 2 ? 0.5 : 1e-4, powers[i]);
    free(points);
}

TEST(extreme_units_and_offsets)
{
    const double sizes[] = {1e-90, 1e-30, 1e30, 1e90};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        double *points = uniforms(3 * 20, 0, sizes[i]);
        check(points, 20, sizes[i], 3);
        check(points, 20, sizes[i] * 1e-6, 2.9);
        check(points, 20, sizes[i] * 1e9, 1.5);
        check(points, 20, 0, -1);
        check(points, 20, 0, -2.9);
        check(points, 20, 0, -0.01);
        check(points, 20, 0, 0);
        check(points, 20, -3 * sizes[i], 3);
        free(points);
    }
    check((double[6]){1, 2, 3, 1, 2, 3}, 2, 0, -1);
}

TEST(small_terms_are_not_lost_beside_a_large_one)
{
    const size_t count = under_gpusim() ? 300 : 1500;
    double *points = uniforms(3 * count, 0, 1e-3);
    points[0] = 1;
    check(points, count, 2e-4, 2);
    free(points);
}

TEST(any_thread_count_gives_the_same_bits)
{
    const size_t count = on_cuda() ? 200 : 2100;
    double *points = uniforms(3 * count, 0, 9),
           *rows[2] = {uniforms(count, 0, 0), uniforms(count, 0, 0)};
    const char *const others[] = {"threads=2", "threads=7"};
    const double kinds[] = {1.5, 4};
    for (size_t i = 0; i < LENGTH(others) * LENGTH(kinds); i++) {
        double sums[2];
        for (int run = 0; run < 2; run++) {
            nz_pairsum *pairsum = pairsum_of(points, count, run ? others[i % 2] : "threads=1");
            assert_ok(
                nz_pairsum_run(pairsum, 1, 1, kinds[i / 2], &sums[run], rows[run], NULL, NULL));
            nz_pairsum_destroy(pairsum);
        }
        assert_memory_equal(&sums[0], &sums[1], sizeof sums[0]);
        assert_memory_equal(rows[0], rows[1], count * sizeof(double));
    }
    free(points);
    free(rows[0]);
    free(rows[1]);
}

TEST(lists_and_strided_arrays_give_the_same_points)
{
    const double points[] = {1, 0, 0, 4, 2, 0, 0, 3, 0}, reversed[] = {0, 3, 9, 4, 2, 8, 1, 0, 7};
    const nz_xy xy[] = {{1, 0}, {4, 2}, {0, 3}};
    const uint32_t indices[] = {1, 14, 15};
    nz_pairsum *pairsum = pairsum_of(points, 3, "");
    nz_points list = {xy, NULL, 3, 3, 5, 4, NZ_SAMPLE_UINT8, NZ_COORDS_XY};
    assert_ok(nz_pairsum_set_list(pairsum, &list));
    check_held(pairsum, points, 3, 1, 1.7);
    list.coords = indices;
    list.coords_type = NZ_COORDS_INDEX;
    assert_ok(nz_pairsum_set_list(pairsum, &list));
    check_held(pairsum, points, 3, 1, 1.5);
    assert_ok(nz_pairsum_set_points(pairsum, reversed + 6, NZ_REAL_FLOAT64, 3, 2, -24));
    check_held(pairsum, points, 3, 1, 6);
    list.coords_type = NZ_COORDS_NONE;
    assert_refused(nz_pairsum_set_list(pairsum, &list), NZ_ERROR_ARGUMENT, "coords=xy");
    nz_pairsum_destroy(pairsum);
}

TEST(questions_with_no_answer_are_refused)
{
    const struct {
        double scale, offset, power;
        const char *words;
    } cases[] = {
        {1, 0, 1.5, "with itself is infinite"},
        {1, -1, 1.5, "no real power"},
        {1, -5, 2, "cancels a distance"},
        {1, 1e-9, 60, "overflows"},
        {1e308, 0.01, 2, "overflows"},
        {NAN, 1, 1, "finite"},
        {1, INFINITY, 1, "finite"},
        {1, 1, NAN, "finite"},
    };
    double points[] = {0, 0, 0, 3, 4, 0}, sum = 42;
    nz_pairsum *pairsum = pairsum_of(points, 2, "");
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_refused(nz_pairsum_run(pairsum, cases[i].scale, cases[i].offset, cases[i].power,
                                      &sum, NULL, NULL, NULL),
                       NZ_ERROR_ARGUMENT, cases[i].words);
    assert_true(sum == 42);
    assert_refused(nz_pairsum_set_points(pairsum, points, NZ_REAL_FLOAT64, 3, 2, 0), NZ_ERROR_LIMIT,
                   "the plan is for 2");
    assert_refused(nz_pairsum_set_points(pairsum, points, NZ_REAL_FLOAT64, 1, 4, 0),
                   NZ_ERROR_ARGUMENT, "2 or 3");
    assert_refused(nz_pairsum_set_points(pairsum, points, 0, 1, 3, 0), NZ_ERROR_ARGUMENT, "type");
    points[4] = NAN;
    assert_refused(nz_pairsum_set_points(pairsum, points, NZ_REAL_FLOAT64, 2, 3, 0),
                   NZ_ERROR_ARGUMENT, "point 1");
    nz_pairsum_destroy(pairsum);
}

TEST(progress_rises_to_one_and_can_cancel)
{
    const size_t count = 300;
    double *points = uniforms(3 * count, 0, 1), sum = 42;
    nz_pairsum *pairsum = pairsum_of(points, count, "");
    listener impatient = {.cancel_at = 1}, patient = {0};
    assert_refused(nz_pairsum_run(pairsum, 1, 1, 4, &sum, NULL, listen_to, &impatient),
                   NZ_ERROR_CANCELLED, "cancelled");
    assert_true(sum == 42 && impatient.calls == 1 && impatient.fraction < 1);
    assert_ok(nz_pairsum_run(pairsum, 1, 1, 4, &sum, NULL, listen_to, &patient));
    assert_true(patient.calls > 1 && patient.fraction == 1);
    check_held(pairsum, points, count, 1, 1);
    nz_pairsum_destroy(pairsum);
    free(points);
}

TEST(the_plan_is_small_known_and_limited)
{
    nz_plan plan;
    nz_pairsum *pairsum;
    nz_settings *settings = settings_from(""), *tight = settings_from("memory-limit=1M");
    assert_ok(nz_plan_pairsum(200000, settings, &plan));
    assert_in_range(plan.total_bytes, 200000 * 32, 64000000);
    assert_string_equal(plan.backend, on_cuda() ? "cuda" : "cpu");
    assert_ok(nz_pairsum_create(200000, settings, &pairsum));
    assert_int_equal(nz_pairsum_plan(pairsum)->total_bytes, plan.total_bytes);
    assert_memory_equal(nz_pairsum_backend(pairsum), plan.backend, strlen(plan.backend));
    assert_null(nz_pairsum_fallback(pairsum));
    nz_pairsum_destroy(pairsum);
    assert_refused(nz_pairsum_create(200000, tight, &pairsum), NZ_ERROR_LIMIT, "fewer points");
    assert_null(pairsum);
    assert_refused(nz_plan_pairsum(SIZE_MAX, settings, &plan), NZ_ERROR_LIMIT, "limit");
    nz_settings_destroy(settings);
    nz_settings_destroy(tight);
}

TEST(a_forked_child_works_without_the_threads)
{
    if (on_cuda())
        skip();
    double *points = uniforms(3 * 900, 0, 1), sum, again;
    nz_pairsum *pairsum = pairsum_of(points, 900, "threads=3");
    assert_ok(nz_pairsum_run(pairsum, 1, 1, 1, &sum, NULL, NULL, NULL));
    pid_t child = fork();
    if (child == 0) {
        nz_status status = nz_pairsum_run(pairsum, 1, 1, 1, &again, NULL, NULL, NULL);
        nz_pairsum_destroy(pairsum);
        _exit(status != NZ_OK || again != sum);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    nz_pairsum_destroy(pairsum);
    free(points);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_worked_example),
        cmocka_unit_test(every_kind_of_power),
        cmocka_unit_test(single_terms),
        cmocka_unit_test(counts_round_the_edges_of_tiles),
        cmocka_unit_test(close_points_far_from_the_origin_and_from_each_other),
        cmocka_unit_test(extreme_units_and_offsets),
        cmocka_unit_test(small_terms_are_not_lost_beside_a_large_one),
        cmocka_unit_test(any_thread_count_gives_the_same_bits),
        cmocka_unit_test(lists_and_strided_arrays_give_the_same_points),
        cmocka_unit_test(questions_with_no_answer_are_refused),
        cmocka_unit_test(progress_rises_to_one_and_can_cancel),
        cmocka_unit_test(the_plan_is_small_known_and_limited),
        cmocka_unit_test(a_forked_child_works_without_the_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
