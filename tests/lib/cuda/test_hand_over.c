/* What a frame costs around its kernels, by the stand-in driver's counts. */
#include "driver/stand_in.h"
#include "tests/lib/harness.h"

#include <stdio.h>

enum {
    WIDTH = 640,
    HEIGHT = 660, /* more points than all the pieces hold at once */
    PIXELS = WIDTH * HEIGHT,
};

/* Lists grow and shrink, by a point past the short list's room and past a piece's. */
static const uint32_t counts[] = {9, 0, 13056, 100, 13057, 52416, 52417, 3, PIXELS, 1, 1};

static nz_image frame_with(uint32_t count)
{
    static uint8_t pixels[PIXELS];
    memset(pixels, 0, sizeof pixels);
    for (uint32_t i = 0; i < count; i++)
        pixels[(uint64_t)i * PIXELS / count] = (uint8_t)(1 + (i + count) % 251);
    return image_of("GRAY8", WIDTH, HEIGHT, pixels);
}

static void compare_stream(const char *device, const char *settings)
{
    char plain[128];
    (void)snprintf(plain, sizeof plain, "%s backend=cpu simd=none", settings);
    nz_shape shape = frame_with(0).shape;
    stand_in_pretend(device);
    rig reference = rig_for(shape, plain), subject = rig_for(shape, settings);
    for (size_t i = 0; i < LENGTH(counts); i++) {
        nz_image image = frame_with(counts[i]);
        stand_in_reset();
        assert_same_points(rig_run(reference, &image), rig_run(subject, &image));
        assert_int_equal(stand_in_cost().spinning_waits, 0);
    }
    rig_close(reference);
    rig_close(subject);
}

TEST(lists_of_any_size_come_back_whole_and_no_wait_spins)
{
    compare_stream("nano", "");
    compare_stream("nano", "coords=none reference=average value=signal");
    compare_stream("nano", "capacity=60000 overflow=strongest");
    compare_stream("nano", "capacity=13050 overflow=strongest");
    compare_stream("orin", "capacity=20000");
    compare_stream("discrete", "capacity=20000");
}

TEST(on_a_nano_a_list_costs_what_its_size_does)
{
    stand_in_pretend("nano");
    stand_in_reset();
    rig r = rig_for(frame_with(0).shape, "");
    /* So no frame can read more than this uncached. */
    assert_in_range(stand_in_cost().pinned_bytes, 1, 65536);
    for (size_t i = 0; i < LENGTH(counts); i++) {
        nz_image image = frame_with(counts[i]);
        stand_in_reset();
        assert_int_equal(rig_run(r, &image)->count, counts[i]);
        assert_in_range(stand_in_cost().attached_bytes, PIXELS,
                        PIXELS + 2 * 5 * counts[i] + 300000);
        bool outgrew = i > 0 && counts[i - 1] <= 100 && counts[i] > 13056;
        assert_int_equal(stand_in_calls("cuLaunchKernel"), 1 + outgrew);
    }
    assert_int_equal(stand_in_calls("cuMemcpyDtoHAsync"), 0); /* a short list after another */
    rig_close(r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_of_any_size_come_back_whole_and_no_wait_spins),
        cmocka_unit_test(on_a_nano_a_list_costs_what_its_size_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
