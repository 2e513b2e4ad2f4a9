/* mask, min-map and reference-image. */
#include "tests/lib/harness.h"

static rig rig_with_table(nz_shape shape, const char *settings, const char *name, nz_image table)
{
    nz_settings *parsed = settings_from(settings);
    assert_ok(nz_settings_set_table(parsed, name, &table));
    return rig_with(shape, parsed);
}

static void assert_with_table(nz_image image, const char *settings, const char *name,
                              nz_image table, const char *expected)
{
    rig r = rig_with_table(image.shape, settings, name, table);
    assert_points(rig_run(r, &image), expected);
    rig_close(r);
}

static nz_status try_table(nz_shape shape, const char *settings, const char *name, nz_image table)
{
    nz_settings *parsed = settings_from(settings);
    assert_ok(nz_settings_set_table(parsed, name, &table));
    nz_compactor *compactor;
    nz_status status = nz_compactor_create(&shape, parsed, &compactor);
    nz_compactor_destroy(compactor);
    nz_settings_destroy(parsed);
    return status;
}

static const uint8_t pixels[] = {0, 5, 20, 255};
static const nz_image frame = {{"GRAY8", 4, 1}, {pixels}};

TEST(a_mask_of_any_type_applies_after_invert)
{
    nz_image floats = image_of("float32", 4, 1, (float[]){0.25F, -0.0F, NAN, 0});
    assert_with_table(frame, "", "mask", floats, "(2,0,20)");
    assert_with_table(frame, "invert=true", "mask", floats, "(0,0,0)");
    assert_with_table(frame, "", "mask", image_of("uint16", 4, 1, (uint16_t[]){0, 256, 0, 0}),
                      "(1,0,5)");
}

TEST(a_min_map_is_a_bound_compared_exactly)
{
    nz_image map = image_of("float32", 4, 1, (float[]){0, 5.001F, NAN, 255});
    assert_with_table(frame, "", "min-map", map, "(0,0,0) (3,0,255)");
    assert_with_table(frame, "min=1", "min-map", map, "(3,0,255)");
    assert_with_table(frame, "", "min-map", image_of("int32", 4, 1, (int32_t[]){1, -1, 20, 256}),
                      "(1,0,5) (2,0,20)");
    /* As a float, 16777219 would round up to the bound. */
    assert_with_table(image_of("int32", 2, 1, (int32_t[]){16777219, 16777220}), "", "min-map",
                      image_of("float32", 2, 1, (float[]){16777220, 16777220}), "(1,0,16777220)");
}

TEST(a_reference_image_gives_the_same_channel)
{
    nz_image on = image_of("RGB", 2, 1, (uint8_t[]){200, 0, 0, 50, 255, 255});
    nz_image off = image_of("BGRx", 2, 1, (uint8_t[]){0, 0, 100, 9, 0, 0, 50, 9});
    assert_with_table(on, "reference=image channel=red value=signal", "reference-image", off,
                      "(0,0,100)");
    assert_with_table(frame, "reference=image shift=2 value=signal", "reference-image",
                      image_of("float32", 4, 1, (float[]){3, 4, 8, 255}), "(2,0,3)");
}

TEST(a_picture_saved_from_a_video_cancels_that_video)
{
    nz_image video = image_of("YUY2", 2, 1, (uint8_t[]){16, 128, 235, 128});
    nz_image saved = image_of("RGB", 2, 1, (uint8_t[]){0, 0, 0, 255, 255, 255});
    assert_with_table(video, "reference=image", "reference-image", saved, "");
}

TEST(unfit_tables_are_refused_by_name)
{
    assert_refused(try_table(frame.shape, "", "mask", image_of("GRAY8", 2, 2, pixels)),
                   NZ_ERROR_ARGUMENT, "mask is 2x2 but the frame is 4x1");
    assert_refused(try_table(frame.shape, "reference=image", "reference-image",
                             image_of("uint16", 4, 1, (uint16_t[]){0, 0, 256, 0})),
                   NZ_ERROR_ARGUMENT, "256 at (2, 0)");
    assert_refused(try_table(frame.shape, "", "reference-image", frame), NZ_ERROR_ARGUMENT,
                   "set reference=image");
    assert_refused(try_create(frame.shape, "reference=image"), NZ_ERROR_ARGUMENT,
                   "reference-image");
    assert_refused(try_create(frame.shape, "mask=a.png"), NZ_ERROR_ARGUMENT,
                   "nz_settings_set_table");
}

TEST(a_large_table_is_one_line_of_the_plan_and_can_be_replaced)
{
    enum {
        WIDTH = 1100
    };
    const size_t height = under_gpusim() ? 40 : 1475, count = WIDTH * height;
    float *map = calloc(count, sizeof *map);
    uint16_t *samples = calloc(count, sizeof *samples);
    for (size_t i = 0; i < count; i++)
        map[i] = 10.5F;
    samples[7] = 10;
    samples[count - 1] = 11;
    nz_image image = image_of("uint16", WIDTH, height, samples);
    nz_image table = image_of("float32", WIDTH, height, map);
    rig r = rig_with_table(image.shape, "coords=none", "min-map", table);

    const nz_plan *plan = nz_compactor_plan(r.compactor);
    uint64_t planned = 0;
    for (size_t i = 0; i < plan->item_count; i++)
        if (strcmp(plan->items[i].name, "min-map") == 0)
            planned += plan->items[i].count * plan->items[i].bytes_each;
    assert_int_equal(planned, count * sizeof *map);

    map[7] = 10; /* the compactor has its own copy */
    assert_points(rig_run(r, &image), "11");
    assert_ok(nz_compactor_set_table(r.compactor, "min-map", &table));
    assert_points(rig_run(r, &image), "10 11");
    assert_refused(nz_compactor_set_table(r.compactor, "min-map", &image), NZ_ERROR_ARGUMENT,
                   "planned as float32");
    assert_refused(nz_compactor_set_table(r.compactor, "mask", &image), NZ_ERROR_ARGUMENT,
                   "no mask");
    assert_points(rig_run(r, &image), "10 11");
    assert_int_equal(rig_counter(r, "arena-bytes"), plan->total_bytes);
    rig_close(r);
    free(samples);
    free(map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mask_of_any_type_applies_after_invert),
        cmocka_unit_test(a_min_map_is_a_bound_compared_exactly),
        cmocka_unit_test(a_reference_image_gives_the_same_channel),
        cmocka_unit_test(a_picture_saved_from_a_video_cancels_that_video),
        cmocka_unit_test(unfit_tables_are_refused_by_name),
        cmocka_unit_test(a_large_table_is_one_line_of_the_plan_and_can_be_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
