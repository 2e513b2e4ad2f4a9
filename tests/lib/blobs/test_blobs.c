/* Blobs and row centroids: worked cases, and random frames against a flood fill. */
#include "tests/lib/samples.h"

#include <stdio.h>

#define MOST_PIXELS (40 * 40)

static nz_blobs *finder_for(uint32_t width, uint32_t height, const char *words)
{
    nz_blobs *blobs;
    nz_settings *settings = settings_from(words);
    assert_ok(nz_blobs_create(width, height, settings, &blobs));
    nz_settings_destroy(settings);
    return blobs;
}

static nz_status update(nz_blobs *blobs, const char *words)
{
    nz_settings *settings = settings_from(words);
    nz_status status = nz_blobs_update(blobs, settings);
    nz_settings_destroy(settings);
    return status;
}

typedef struct flood {
    uint8_t pixels[MOST_PIXELS]; /* each is cleared as it is reached */
    int width, height, connectivity, gap;
    bool is_by_value, is_largest_first;
} flood;

static void fill(flood *f, int x, int y, nz_blob *blob)
{
    if (x < 0 || y < 0 || x >= f->width || y >= f->height || !f->pixels[y * f->width + x])
        return;
    double value = f->pixels[y * f->width + x];
    if (f->is_by_value && blob->area > 0 && value != blob->peak)
        return;
    f->pixels[y * f->width + x] = 0;
    if (value > blob->peak ||
        (value == blob->peak && y * f->width + x < blob->peak_y * f->width + blob->peak_x)) {
        blob->peak = value;
        blob->peak_x = x;
        blob->peak_y = y;
    }
    blob->area++;
    blob->sum += value;
    blob->x += value * x;
    blob->y += value * y;
    blob->plain_x += x;
    blob->plain_y += y;
    blob->left = x < blob->left ? x : blob->left;
    blob->right = x > blob->right ? x : blob->right;
    blob->bottom = y > blob->bottom ? y : blob->bottom;
    const int reach = f->gap + 1;
    for (int dy = -reach; dy <= reach; dy++)
        for (int dx = -reach; dx <= reach; dx++)
            if (f->connectivity == 8 || abs(dx) < reach || abs(dy) < reach)
                fill(f, x + dx, y + dy, blob);
}

static int by_falling_area(const void *first, const void *second)
{
    const nz_blob *a = *(const nz_blob *const *)first, *b = *(const nz_blob *const *)second;
    return a->area != b->area ? (int)b->area - (int)a->area : (int)(a - b);
}

static void assert_as_flooded(flood f, uint32_t min_area, uint32_t max_area,
                              const nz_blob_list *found)
{
    static nz_blob blobs[MOST_PIXELS + 1];
    static const void *order[MOST_PIXELS];
    uint32_t total = 0;
    for (int i = 0; i < f.width * f.height; i++) {
        nz_blob *blob = &blobs[total];
        *blob = (nz_blob){.left = i % f.width, .top = i / f.width};
        fill(&f, i % f.width, i / f.width, blob);
        if (blob->area < min_area || blob->area > max_area)
            continue;
        blob->x /= blob->sum;
        blob->y /= blob->sum;
        blob->plain_x /= blob->area;
        blob->plain_y /= blob->area;
        order[total++] = blob;
    }
    if (f.is_largest_first)
        qsort((void *)order, total, sizeof *order, by_falling_area);
    assert_int_equal(found->total, total);
    assert_int_equal(found->flags, found->count < total ? NZ_POINTS_TRUNCATED : 0);
    assert_int_equal(found->classes != NULL, f.is_by_value);
    for (uint32_t i = 0; i < found->count; i++) {
        assert_memory_equal(&found->items[i], order[i], sizeof(nz_blob));
        assert_true(!found->classes || found->classes[i] == found->items[i].peak);
    }
}

TEST(random_frames_match_a_flood_fill)
{
    for (int trial = 0; trial < 1500; trial++) {
        flood f = {{0}, 1 + (int)(40 * uniform()), 1 + (int)(40 * uniform()), trial % 2 ? 4 : 8};
        f.gap = uniform() < 0.5 ? 0 : (int)(17 * pow(uniform(), 3));
        f.is_by_value = uniform() < 0.5;
        f.is_largest_first = uniform() < 0.5;
        double density = 1.1 * uniform() / pow(1 + f.gap, 2 * uniform());
        for (int i = 0; i < f.width * f.height; i++)
            f.pixels[i] = uniform() < density ? 250 + (int)((2 + trial % 5) * uniform()) : 0;
        uint32_t min_area = trial % 3 ? 1 : 3, max_area = trial % 5 ? UINT32_MAX : 9;
        uint32_t max_blobs = trial % 7 ? UINT32_MAX : (uint32_t)trial % 11;
        char words[200];
        (void)snprintf(
            words, sizeof words,
            "max-blobs=%u connectivity=%d min-area=%u max-area=%u gap=%d by-value=%s order=%s",
            max_blobs, f.connectivity, min_area, max_area, f.gap, f.is_by_value ? "true" : "auto",
            f.is_largest_first ? "largest" : "first");
        nz_blobs *blobs = finder_for(f.width, f.height, words);

        nz_image image = image_of("GRAY8", f.width, f.height, f.pixels);
        rig r = rig_for(image.shape, trial % 4 < 2 ? "coords=xy" : "coords=index");
        nz_blob_list found;
        assert_ok(nz_blobs_find(blobs, rig_run(r, &image), &found));
        assert_int_equal(found.count, found.total < max_blobs ? found.total : max_blobs);
        assert_as_flooded(f, min_area, max_area, &found);
        assert_ok(nz_blobs_find_in_image(blobs, &image, &found));
        assert_as_flooded(f, min_area, max_area, &found);
        rig_close(r);
        nz_blobs_destroy(blobs);
    }
}

/* A list is read in vectors, and an image a sample at a time. */
TEST(long_runs_of_a_list_equal_those_of_its_image)
{
    static const char *const types[] = {"uint8", "uint16", "int32"};
    static uint8_t pixels[2 * 65535 * 4];
    for (int trial = 0; trial < 36; trial++) {
        const uint32_t width = trial < 6 ? 65535 : 700, size = 1U << trial % 3;
        const double chance = trial < 3 ? 0 : pow(uniform(), 4);
        memset(pixels, trial % 2 ? 255 : 1, sizeof pixels);
        for (uint32_t i = 0; i < 2 * width; i++) {
            if (uniform() < chance)
                pixels[i * size + size - 1] = (uint8_t)(256 * uniform());
            if (uniform() < chance / 50)
                memset(pixels + (size_t)i * size, 0, size);
        }
        nz_image image = image_of(types[trial % 3], width, 2, pixels);
        rig r = rig_for(image.shape, trial % 4 < 2 ? "coords=xy" : "coords=index");
        const char *words = trial % 5 < 3 ? "" : "by-value=true";
        nz_blobs *of_list = finder_for(width, 2, words), *of_image = finder_for(width, 2, words);
        nz_blob_list found, expected;
        assert_ok(nz_blobs_find(of_list, rig_run(r, &image), &found));
        assert_ok(nz_blobs_find_in_image(of_image, &image, &expected));
        assert_true(found.count > 0 && found.total == expected.total);
        assert_memory_equal(found.items, expected.items, found.count * sizeof(nz_blob));
        nz_blobs_destroy(of_list);
        nz_blobs_destroy(of_image);
        rig_close(r);
    }
}

TEST(a_label_map_splits_by_any_whole_value)
{
    nz_image image =
        image_of("int32", 6, 1, (int32_t[]){INT32_MAX, INT32_MAX - 1, -7, -7, 65529, 0});
    nz_blobs *blobs = finder_for(6, 1, "by-value=true order=largest shapes=true");
    nz_blob_list found;
    int32_t labels[5];
    assert_ok(nz_blobs_find_in_image(blobs, &image, &found));
    assert_int_equal(found.count, 4);
    assert_memory_equal(found.classes, ((int32_t[]){-7, INT32_MAX, INT32_MAX - 1, 65529}), 16);
    assert_true(found.items->x == 2.5 && found.items->sum == -14 && found.shapes->major == 2);
    assert_ok(nz_blobs_label(blobs, labels, 5));
    assert_memory_equal(labels, ((int32_t[]){1, 2, 0, 0, 3}), sizeof labels);
    image.shape.format = "float32";
    assert_refused(nz_blobs_find_in_image(blobs, &image, &found), NZ_ERROR_ARGUMENT,
                   "whole numbers");
    nz_blobs_destroy(blobs);
}

TEST(a_list_of_classes_goes_by_value_unless_told_not_to)
{
    const uint32_t indices[] = {0, 1, 2, 3};
    const uint16_t values[] = {8, 1, 1, 8};
    const nz_points list = {indices,         values,           4, 4, 4, 2, NZ_SAMPLE_UINT16,
                            NZ_COORDS_INDEX, NZ_POINTS_CLASSES};
    const struct {
        const char *words;
        uint32_t count, first_area;
    } cases[] = {{"", 3, 1}, {"by-value=false", 1, 4}, {"gap=2", 2, 2}, {"rows=true", 1, 2}};
    nz_blob_list found;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        nz_blobs *blobs = finder_for(4, 2, cases[i].words);
        assert_ok(nz_blobs_find(blobs, &list, &found));
        assert_true(found.count == cases[i].count && found.items->area == cases[i].first_area);
        assert_int_equal(found.classes == NULL, i == 1);
        assert_int_equal(update(blobs, "gap=1"), i == 3 ? NZ_ERROR_ARGUMENT : NZ_OK);
        nz_blobs_destroy(blobs);
    }
}

TEST(a_chessboard_fills_the_plan)
{
    uint8_t pixels[7 * 5];
    for (size_t i = 0; i < sizeof pixels; i++)
        pixels[i] = i % 2 == 0;
    nz_image image = image_of("uint8", 7, 5, pixels);
    nz_blobs *blobs = finder_for(7, 5, "");
    nz_blob_list found;
    assert_ok(nz_blobs_find_in_image(blobs, &image, &found));
    assert_int_equal(found.count, 1);
    assert_ok(update(blobs, "connectivity=4"));
    assert_ok(nz_blobs_find_in_image(blobs, &image, &found));
    assert_int_equal(found.count, 18);
    assert_refused(update(blobs, "connectivity=8 min-area=3 max-area=2"), NZ_ERROR_ARGUMENT,
                   "max-area");
    assert_ok(nz_blobs_find_in_image(blobs, &image, &found));
    assert_true(found.count == 18 && nz_blobs_capacity(blobs) == 20);
    nz_blobs_destroy(blobs);
}

TEST(the_widest_frame_does_not_wrap)
{
    const nz_xy xy[] = {{65533, 0}, {65534, 0}, {0, 1}, {65534, 1}, {0, 32767}};
    const uint16_t values[] = {65535, 65535, 1, 65535, 1};
    nz_points list = {xy, values, 5, 5, 65535, 32768, NZ_SAMPLE_UINT16, NZ_COORDS_XY};
    nz_blob_list found;
    nz_settings *settings = settings_from("capacity=5");
    nz_blobs *blobs;
    assert_ok(nz_blobs_create(65535, 32768, settings, &blobs));
    assert_in_range(nz_blobs_plan(blobs)->total_bytes, 1, 1000);
    assert_ok(nz_blobs_find(blobs, &list, &found));
    assert_int_equal(found.count, 3);
    assert_true(found.items->sum == 3 * 65535 && found.items->y == 1.0 / 3);
    assert_ok(update(blobs, "gap=16"));
    assert_ok(nz_blobs_find(blobs, &list, &found));
    assert_int_equal(found.count, 3);
    nz_blobs_destroy(blobs);
    nz_settings_destroy(settings);
}

TEST(odd_weights_give_sensible_centroids)
{
    const struct {
        float values[3];
        double x, peak, peak_x;
    } cases[] = {
        {{1, 1, 2}, 3.25, 2, 4},      {{-1, -1, -2}, 3.25, -1, 2},
        {{0, 0, 0}, 3, 0, 2},         {{-1, 0, 1}, 3, 1, 4},
        {{-9, 0, 10}, 3, 10, 4},      {{NAN, 5, 1}, 3, 5, 3},
        {{1, NAN, 2}, 3, 2, 4},       {{1, 1, INFINITY}, 3, INFINITY, 4},
        {{NAN, NAN, NAN}, 3, NAN, 2}, {{-1, 4, 1}, 3.5, 4, 3},
    };
    const uint32_t indices[] = {8, 9, 10};
    nz_blobs *blobs = finder_for(6, 2, "");
    for (size_t i = 0; i < LENGTH(cases); i++) {
        nz_points list = {indices, cases[i].values, 3, 3, 6, 2, NZ_SAMPLE_FLOAT32, NZ_COORDS_INDEX};
        nz_blob_list found;
        double rows[2];
        assert_ok(nz_blobs_find(blobs, &list, &found));
        const nz_blob *blob = found.items;
        assert_true(blob->x == cases[i].x && blob->y == 1 && blob->peak_x == cases[i].peak_x);
        assert_true(isnan(cases[i].peak) ? isnan(blob->peak) : blob->peak == cases[i].peak);
        assert_ok(nz_row_centroids(&list, rows, NULL));
        assert_true(isnan(rows[0]) && rows[1] == cases[i].x);
    }
    nz_blobs_destroy(blobs);
}

TEST(a_truncated_list_gives_truncated_blobs)
{
    nz_image image = image_of("GRAY8", 4, 1, (uint8_t[]){1, 0, 1, 1});
    rig r = rig_for(image.shape, "capacity=2");
    nz_blobs *blobs = finder_for(4, 1, "");
    nz_blob_list found;
    assert_ok(nz_blobs_find(blobs, rig_run(r, &image), &found));
    assert_true(found.count == 2 && found.total == 2 && found.flags == NZ_POINTS_TRUNCATED);
    nz_blobs_destroy(blobs);
    rig_close(r);
}

TEST(row_centroids_of_a_flipped_view)
{
    const int32_t pixels[] = {1, 9, 0, 9, 3, 9, 0, 9, 0, 9, 0, 9, 0, 9, -5, 9, 0, 9};
    nz_image image = image_of("int32", 3, 3, pixels + 12);
    image.strides[0] = -24;
    image.step = 8;
    double centroids[3], sums[3];
    assert_ok(nz_row_centroids_in_image(&image, centroids, sums));
    assert_true(centroids[0] == 1 && isnan(centroids[1]) && centroids[2] == 1.5);
    assert_true(sums[0] == -5 && sums[1] == 0 && sums[2] == 4);
}

TEST(bad_lists_are_refused)
{
    const struct {
        nz_xy xy[2];
        const char *words;
    } cases[] = {{{{1, 1}, {1, 1}}, "order"},
                 {{{1, 1}, {2, 0}}, "order"},
                 {{{3, 0}, {4, 0}}, "outside"},
                 {{{0, 0}, {0, 2}}, "outside"}};
    nz_blobs *blobs = finder_for(4, 2, "");
    nz_points list = {NULL, "ab", 2, 2, 4, 2, NZ_SAMPLE_UINT8, NZ_COORDS_XY};
    nz_blob_list found;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        list.coords = cases[i].xy;
        assert_refused(nz_blobs_find(blobs, &list, &found), NZ_ERROR_ARGUMENT, cases[i].words);
        assert_refused(nz_row_centroids(&list, (double[2]){0}, NULL), NZ_ERROR_ARGUMENT,
                       cases[i].words);
    }
    list.width = 5;
    assert_refused(nz_blobs_find(blobs, &list, &found), NZ_ERROR_ARGUMENT, "is for 4x2");
    list.coords_type = NZ_COORDS_NONE;
    assert_refused(nz_blobs_find(blobs, &list, &found), NZ_ERROR_ARGUMENT, "coords=xy");
    nz_image colour = image_of("RGB", 4, 2, (uint8_t[24]){0});
    assert_refused(nz_blobs_find_in_image(blobs, &colour, &found), NZ_ERROR_ARGUMENT,
                   "one channel");
    assert_refused(update(blobs, "min-area=2 max-area=1"), NZ_ERROR_ARGUMENT, "max-area");
    nz_blobs_destroy(blobs);
}

TEST(the_plan_is_known_and_limited)
{
    nz_plan plan;
    nz_blobs *blobs;
    nz_blob_list found;
    nz_settings *settings = settings_from("memory-limit=1M");
    assert_refused(nz_plan_blobs(1920, 1080, settings, &plan), NZ_ERROR_LIMIT, "runs");
    assert_refused(nz_blobs_create(65536, 1, NULL, &blobs), NZ_ERROR_LIMIT, "65535");
    assert_ok(nz_settings_set(settings, "capacity", "1"));
    assert_ok(nz_plan_blobs(3, 1, settings, &plan));
    assert_ok(nz_blobs_create(3, 1, settings, &blobs));
    assert_int_equal(nz_blobs_plan(blobs)->total_bytes, plan.total_bytes);
    nz_image image = image_of("GRAY8", 3, 1, (uint8_t[]){1, 0, 1});
    assert_refused(nz_blobs_find_in_image(blobs, &image, &found), NZ_ERROR_LIMIT, "raise capacity");
    nz_blobs_destroy(blobs);
    nz_settings_destroy(settings);
}

TEST(labels_are_of_the_last_search)
{
    nz_blobs *blobs = finder_for(4, 1, "");
    nz_image image = image_of("GRAY8", 4, 1, (uint8_t[]){1, 0, 1, 1});
    nz_blob_list found;
    int32_t labels[3];
    assert_ok(update(blobs, "min-area=2 max-area=2"));
    assert_ok(nz_blobs_find_in_image(blobs, &image, &found));
    assert_null(found.shapes);
    assert_ok(nz_blobs_label(blobs, labels, 3));
    assert_memory_equal(labels, ((int32_t[]){-1, 0, 0}), sizeof labels);
    assert_refused(nz_blobs_label(blobs, labels, 2), NZ_ERROR_ARGUMENT, "had 3 points");
    assert_refused(nz_blobs_label(blobs, NULL, 3), NZ_ERROR_ARGUMENT, "labels is NULL");
    image.shape.width = 3;
    assert_refused(nz_blobs_find_in_image(blobs, &image, &found), NZ_ERROR_ARGUMENT, "3x1");
    assert_refused(nz_blobs_label(blobs, labels, 3), NZ_ERROR_ARGUMENT, "had 0 points");
    nz_blobs_destroy(blobs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_frames_match_a_flood_fill),
        cmocka_unit_test(long_runs_of_a_list_equal_those_of_its_image),
        cmocka_unit_test(a_label_map_splits_by_any_whole_value),
        cmocka_unit_test(a_list_of_classes_goes_by_value_unless_told_not_to),
        cmocka_unit_test(a_chessboard_fills_the_plan),
        cmocka_unit_test(the_widest_frame_does_not_wrap),
        cmocka_unit_test(odd_weights_give_sensible_centroids),
        cmocka_unit_test(a_truncated_list_gives_truncated_blobs),
        cmocka_unit_test(row_centroids_of_a_flipped_view),
        cmocka_unit_test(bad_lists_are_refused),
        cmocka_unit_test(the_plan_is_known_and_limited),
        cmocka_unit_test(labels_are_of_the_last_search),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
