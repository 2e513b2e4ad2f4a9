/* Lattice scores against the definition, worked out directly in float64. */
#include "tests/lib/samples.h"

static uint32_t direct_score(const double *m, const double *points, size_t count, double tolerance)
{
    uint32_t score = 0;
    for (const double *p = points; p < points + 3 * count; p += 3) {
        double square = 0;
        for (size_t row = 0; row < 3; row++) {
            double mapped = m[3 * row] * p[0] + m[3 * row + 1] * p[1] + m[3 * row + 2] * p[2];
            square += (mapped - round(mapped)) * (mapped - round(mapped));
        }
        score += sqrt(square) < tolerance;
    }
    return score;
}

/* Returns the sum of the scores. */
static uint64_t check(const double *points, size_t point_count, const double *matrices,
                      size_t count, double tolerance, const char *settings)
{
    uint32_t *scores = malloc((count + 1) * sizeof *scores);
    assert_non_null(scores);
    memset(scores, 0xff, (count + 1) * sizeof *scores);
    nz_lattice *lattice = lattice_of(points, point_count, settings);
    assert_ok(
        nz_lattice_run(lattice, matrices, NZ_REAL_FLOAT64, count, tolerance, scores, NULL, NULL));
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(scores[i], direct_score(matrices + 9 * i, points, point_count, tolerance));
        sum += scores[i];
    }
    assert_int_equal(scores[count], UINT32_MAX);
    nz_lattice_destroy(lattice);
    free(scores);
    return sum;
}

static uint64_t check_random(size_t point_count, size_t count, double size, double tolerance,
                             const char *settings)
{
    double *points = uniforms(3 * point_count, -1, 1), *matrices = uniforms(9 * count, -size, size);
    uint64_t sum = check(points, point_count, matrices, count, tolerance, settings);
    free(points);
    free(matrices);
    return sum;
}

static const double identity[] = {1, 0, 0, 0, 1, 0, 0, 0, 1};

TEST(counts_round_the_edges_of_tiles)
{
    const size_t shapes[][2] = {{0, 3},     {3, 0},    {1, 1},     {7, 127},   {9, 129},  {255, 5},
                                {257, 257}, {1025, 3}, {16385, 2}, {25000, 2}, {2, 66000}};
    for (size_t i = 0; i < LENGTH(shapes); i++)
        check_random(shapes[i][0], shapes[i][1], 10, 0.3, i % 2 ? "threads=3" : "threads=1");
    assert_true(check_random(300, 140, 10, 0.3, "simd=none") > 0);
}

TEST(every_tolerance)
{
    const double tolerances[] = {1e-9, 0.001, 0.01, 0.03, 0.056, 0.1, 0.5, 0.699, 0.8};
    for (size_t i = 0; i < LENGTH(tolerances); i++)
        check_random(500, under_gpusim() ? 40 : 1000, 10, tolerances[i], "");
    assert_int_equal(check_random(21, 3, 10, INFINITY, ""), 63);
}

TEST(sizes_that_floats_cannot_hold)
{
    const double sizes[] = {1e3, 1e4, 1e5, 1e6, 1e7, 1e12, 1e60};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        assert_true(check_random(101, 33, sizes[i], 0.3, "") > 0);
        double *large = uniforms(3 * 101, 0, sizes[i]);
        double *small = uniforms(9 * 33, 0, 9 / sizes[i]);
        assert_true(check(large, 101, small, 33, 0.3, "") > 0);
        assert_true(check(small, 99, large, 33, 0.3, "") > 0);
        free(large);
        free(small);
    }
}

/* Each point is closer to the tolerance than a float can tell, on one side of it or the other. */
TEST(points_on_the_edge_go_by_float64)
{
    const double tolerances[] = {1e-8, 0.01, 0.25};
    double points[3 * 1001];
    for (size_t t = 0; t < LENGTH(tolerances); t++) {
        for (int i = 0; i < 1001; i++) {
            double angle = 7 * uniform(), radius = tolerances[t] + (uniform() - 0.5) * 1e-9;
            points[3 * i] = i % 50 + radius * cos(angle);
            points[3 * i + 1] = i % 7 - radius * sin(angle);
            points[3 * i + 2] = -(i % 13);
        }
        assert_in_range(check(points, 1001, identity, 1, tolerances[t], ""), 400, 600);
    }
}

/* Alone in its tile, so that no other hit keeps a point from being screened out. */
TEST(lone_points_on_the_edge_are_found)
{
    const size_t count = under_gpusim() ? 300 : 20000;
    const double tolerance = 0.01;
    double points[3 * 32], *matrices = uniforms(9 * count, -4, 4);
    for (size_t i = 0; i < LENGTH(points); i++)
        points[i] = i % 3 == 2 ? 1 : 0.7 + (double)(i % 3);
    for (size_t i = 0; i < 3 * count; i++) {
        double *row = matrices + 3 * i, mapped = row[0] * points[0] + row[1] * points[1] + row[2];
        double miss = i % 3 == i / 3 % 3 ? tolerance + (uniform() - 0.5) * 1e-9 : 0;
        row[2] += round(mapped) - mapped + (uniform() < 0.5 ? miss : -miss);
    }
    assert_in_range(check(points, 32, matrices, count, tolerance, ""), 12 * count, 20 * count);
    free(matrices);
}

/* Just within or beyond what 16 bits can tell, in any direction, and with no other to doubt. */
TEST(lone_points_near_a_wide_tolerance)
{
    const double tolerances[] = {0.056, 0.25, 0.49, 0.699}, point[] = {1.7, -0.6, 1};
    const size_t count = under_gpusim() ? 100 : 50000;
    for (size_t t = 0; t < LENGTH(tolerances); t++) {
        double *matrices = uniforms(9 * count, -4, 4);
        for (double *matrix = matrices; matrix < matrices + 9 * count; matrix += 9) {
            const double way[] = {1 + uniform() / 4, -1 - uniform() / 4, 1 + uniform() / 4};
            const double radius = tolerances[t] + (uniform() - 0.5) * 1e-3;
            for (size_t k = 0; k < 3; k++) {
                double *row = matrix + 3 * k, mapped = row[0] * point[0] + row[1] * point[1];
                row[2] =
                    round(mapped) - mapped + radius * way[k] / hypot(hypot(way[0], way[1]), way[2]);
            }
        }
        assert_in_range(check(point, 1, matrices, count, tolerances[t], ""), count / 4,
                        3 * count / 4);
        free(matrices);
    }
}

TEST(a_point_at_the_tolerance_is_not_under_it)
{
    for (int i = 1; i < 50; i += under_gpusim() ? 10 : 1) {
        double tolerance = i / 100.0;
        const double points[] = {tolerance, 0, 0, 0, -nextafter(tolerance, 0), 0};
        assert_int_equal(check(points, 2, identity, 1, tolerance, "threads=1"), 1);
    }
}

TEST(a_list_is_shifted_as_well_as_turned)
{
    const nz_xy dots[] = {{3, 5}, {13, 5}, {14, 9}, {23, 15}};
    const float matrices[] = {0.1F, 0, -0.3F, 0, 0.1F, -0.5F, 0, 0, 0,
                              0.1F, 0, 0,     0, 0.1F, 0,     0, 0, 0};
    uint32_t scores[2];
    nz_lattice *lattice = lattice_of((double[12]){0}, 4, "");
    assert_ok(nz_lattice_set_list(
        lattice, &(nz_points){dots, NULL, 4, 4, 30, 20, NZ_SAMPLE_UINT8, NZ_COORDS_XY}));
    assert_ok(nz_lattice_run(lattice, matrices, NZ_REAL_FLOAT32, 2, 0.05, scores, NULL, NULL));
    assert_int_equal(scores[0], 3);
    assert_int_equal(scores[1], 0);
    nz_lattice_destroy(lattice);
}

TEST(questions_with_no_answer_are_refused)
{
    const double tolerances[] = {0, -1, NAN};
    double matrices[18] = {0};
    uint32_t scores[2];
    nz_lattice *lattice = lattice_of(identity, 3, "");
    for (size_t i = 0; i < LENGTH(tolerances); i++)
        assert_refused(nz_lattice_run(lattice, matrices, NZ_REAL_FLOAT64, 2, tolerances[i], scores,
                                      NULL, NULL),
                       NZ_ERROR_ARGUMENT, "tolerance");
    matrices[17] = INFINITY;
    assert_refused(nz_lattice_run(lattice, matrices, NZ_REAL_FLOAT64, 2, 0.1, scores, NULL, NULL),
                   NZ_ERROR_ARGUMENT, "matrix 1");
    assert_refused(nz_lattice_run(lattice, matrices, NZ_REAL_FLOAT64, 1, 0.1, NULL, NULL, NULL),
                   NZ_ERROR_ARGUMENT, "scores");
    nz_lattice_destroy(lattice);
}

TEST(progress_rises_to_one_and_can_cancel)
{
    const size_t count = 70000;
    double *matrices = uniforms(9 * count, 0, 1);
    uint32_t *scores = malloc(count * sizeof *scores);
    nz_lattice *lattice = lattice_of(identity, 1, "threads=2");
    listener impatient = {.cancel_at = 1}, patient = {0};
    assert_refused(nz_lattice_run(lattice, matrices, NZ_REAL_FLOAT64, count, 0.1, scores, listen_to,
                                  &impatient),
                   NZ_ERROR_CANCELLED, "cancelled");
    assert_true(impatient.calls == 1 && impatient.fraction < 1);
    assert_ok(nz_lattice_run(lattice, matrices, NZ_REAL_FLOAT64, count, 0.1, scores, listen_to,
                             &patient));
    assert_true(patient.calls > 1 && patient.fraction == 1);
    nz_lattice_destroy(lattice);
    free(matrices);
    free(scores);
}

TEST(the_plan_is_small_known_and_limited)
{
    nz_plan plan;
    nz_lattice *lattice;
    nz_settings *settings = settings_from(""), *tight = settings_from("memory-limit=1K");
    assert_ok(nz_plan_lattice(3430, settings, &plan));
    assert_in_range(plan.total_bytes, 3430 * 24, 64000000);
    assert_ok(nz_lattice_create(3430, settings, &lattice));
    assert_int_equal(nz_lattice_plan(lattice)->total_bytes, plan.total_bytes);
    assert_memory_equal(nz_lattice_backend(lattice), on_cuda() ? "cuda" : "cpu ", 4);
    nz_lattice_destroy(lattice);
    assert_refused(nz_plan_lattice(3430, tight, &plan), NZ_ERROR_LIMIT, "memory-limit");
    assert_true(plan.item_count > 0);
    nz_settings_destroy(settings);
    nz_settings_destroy(tight);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_round_the_edges_of_tiles),
        cmocka_unit_test(every_tolerance),
        cmocka_unit_test(sizes_that_floats_cannot_hold),
        cmocka_unit_test(points_on_the_edge_go_by_float64),
        cmocka_unit_test(lone_points_on_the_edge_are_found),
        cmocka_unit_test(lone_points_near_a_wide_tolerance),
        cmocka_unit_test(a_point_at_the_tolerance_is_not_under_it),
        cmocka_unit_test(a_list_is_shifted_as_well_as_turned),
        cmocka_unit_test(questions_with_no_answer_are_refused),
        cmocka_unit_test(progress_rises_to_one_and_can_cancel),
        cmocka_unit_test(the_plan_is_small_known_and_limited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
