/* The plan, and the limits at set-up. */
#include "tests/lib/harness.h"

static nz_status try_plan(nz_shape shape, const char *settings, nz_plan *plan)
{
    nz_settings *parsed = settings_from(settings);
    nz_status status = nz_plan_compactor(&shape, parsed, plan);
    nz_settings_destroy(parsed);
    return status;
}

TEST(the_memory_taken_is_the_plan)
{
    enum {
        WIDTH = 3840,
        HEIGHT = 2160
    };
    nz_shape shape = {"GRAY8", WIDTH, HEIGHT};
    nz_plan plan;
    assert_ok(try_plan(shape, "capacity=1000", &plan));
    assert_string_equal(plan.backend, on_cuda() ? "cuda" : "cpu");
    uint64_t sum = 0;
    for (size_t i = 0; i < plan.item_count; i++) {
        sum += plan.items[i].count * plan.items[i].bytes_each;
        if (strcmp(plan.items[i].name, "list slots") == 0)
            assert_in_range(plan.items[i].bytes_each, 5000, 5500);
    }
    assert_int_equal(sum, plan.total_bytes);

    rig r = rig_for(shape, "capacity=1000");
    nz_frame *frame;
    assert_ok(nz_frame_acquire(r.compactor, &frame));
    uint8_t *pixels = nz_frame_data(frame, NULL);
    memset(pixels, 0, (size_t)WIDTH * HEIGHT);
    pixels[WIDTH * HEIGHT - 1] = 9;
    assert_points(rig_run(r, nz_frame_image(frame)), "(3839,2159,9)");
    assert_int_equal(rig_counter(r, "arena-bytes"), plan.total_bytes);
    assert_int_equal(rig_counter(r, "extra-bytes"), 0);
    nz_frame_release(frame);
    rig_close(r);
}

TEST(sizes_beyond_the_limits_name_them)
{
    assert_refused(try_create((nz_shape){"GRAY8", 65537, 1}, ""), NZ_ERROR_LIMIT, "65535 a side");
    assert_refused(try_create((nz_shape){"GRAY8", 65535, 65535}, ""), NZ_ERROR_LIMIT, "2147483647");
    assert_refused(try_create((nz_shape){"GRAY8", 1ULL << 32, 1ULL << 32}, ""), NZ_ERROR_LIMIT,
                   "2147483647");
    assert_refused(try_create((nz_shape){"GRAY8", 0, 4}, ""), NZ_ERROR_LIMIT, "at least 1");
    assert_ok(try_create((nz_shape){"GRAY8", 65537, 1}, "coords=index"));
}

TEST(a_huge_plan_is_a_sane_figure)
{
    const uint64_t pixels = 46340ULL * 46340;
    nz_plan plan;
    assert_ok(try_plan((nz_shape){"GRAY8", 46340, 46340}, "frame-slots=1 list-slots=1", &plan));
    assert_in_range(plan.total_bytes, 6 * pixels, 14 * pixels);
}

TEST(a_plan_above_the_limit_is_refused_with_its_items)
{
    nz_shape shape = {"GRAY8", 1920, 1080};
    nz_plan plan;
    assert_refused(try_plan(shape, "memory-limit=20M", &plan), NZ_ERROR_LIMIT, "list slots 3 x");
    assert_true(plan.total_bytes > 30000000);
    assert_refused(try_create(shape, "memory-limit=20M"), NZ_ERROR_LIMIT,
                   "memory-limit is 20971520");
    assert_ok(try_create(shape, "memory-limit=20M capacity=10000"));
    assert_refused(try_create((nz_shape){"int32", 46340, 46340}, "list-slots=1024"), NZ_ERROR_LIMIT,
                   "free");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_memory_taken_is_the_plan),
        cmocka_unit_test(sizes_beyond_the_limits_name_them),
        cmocka_unit_test(a_huge_plan_is_a_sane_figure),
        cmocka_unit_test(a_plan_above_the_limit_is_refused_with_its_items),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
