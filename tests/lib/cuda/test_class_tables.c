/* The GPU's class tables against the scalar reference, on every colour. */
#include "tests/lib/harness.h"

#include <stdio.h>

enum {
    WIDTH = 2048,
    HEIGHT = 1024,
    PIXELS = WIDTH * HEIGHT,
    FRAMES = (1 << 24) / PIXELS,
    FRAMES_TO_SCREEN = 4, /* of this size, after a change */
};

/* They overlap, wrap, end at grey and at both ends of V, and one is a single hue. */
static const char classes[] = "classes=170:8/100:255/60:255,5:18/110:200/100:254,40:40/0:255/0:255,"
                              "0:179/0:12/200:255,85:110/90:255/1:80,100:130/80:255/50:255,"
                              "125:175/30:255/60:255,26:60/80:255/40:255";

/* Each U and V has 8 by 4 pixels, so 32 lumas a frame. */
static nz_image fill_nv12(uint8_t *pixels, uint32_t frame)
{
    for (uint32_t y = 0; y < HEIGHT; y++)
        for (uint32_t x = 0; x < WIDTH; x++) {
            pixels[y * WIDTH + x] = (uint8_t)(frame * 32 + y % 4 * 8 + x % 8);
            pixels[PIXELS + y / 2 * WIDTH + x] = (uint8_t)(x % 2 ? y / 4 : x / 8);
        }
    nz_image image = image_of("NV12", WIDTH, HEIGHT, pixels);
    image.planes[1] = pixels + PIXELS;
    return image;
}

static nz_image fill_bgrx(uint8_t *pixels, uint32_t frame)
{
    for (uint32_t i = 0; i < PIXELS; i++)
        memcpy(pixels + (size_t)4 * i, &(uint32_t){frame * PIXELS + i}, 4);
    return image_of("BGRx", WIDTH, HEIGHT, pixels);
}

/* Neighbours are unlike, so that a span has few pixels of any one hue. */
static nz_image fill_shuffled(uint8_t *pixels, uint32_t frame)
{
    for (uint32_t i = 0; i < PIXELS; i++)
        memcpy(pixels + (size_t)4 * i, &(uint32_t){(frame * PIXELS + i) * 0x9e3779U}, 4);
    return image_of("BGRx", WIDTH, HEIGHT, pixels);
}

/* The last of the `lead` frames is the first to find every screen made. */
static void compare(nz_image (*fill)(uint8_t *, uint32_t), const char *rule, uint32_t lead)
{
    uint8_t *pixels = malloc((size_t)PIXELS * 4);
    nz_image image = fill(pixels, 0);
    char plain[512];
    (void)snprintf(plain, sizeof plain, "%s backend=cpu simd=none", rule);
    rig reference = rig_for(image.shape, plain), subject = rig_for(image.shape, "hue=60:90");
    rig_run(subject, &image);
    rig_update(subject, rule);
    for (uint32_t frame = 1; frame < lead + FRAMES; frame++) {
        image = fill(pixels, frame % FRAMES);
        const nz_points *expected = rig_run(reference, &image);
        assert_true(expected->count > 0);
        assert_same_points(expected, rig_run(subject, &image));
    }
    rig_close(reference);
    rig_close(subject);
    free(pixels);
}

TEST(every_yuv_colour_has_its_class_before_and_after_it_is_screened)
{
    compare(fill_nv12, classes, FRAMES_TO_SCREEN);
}

TEST(every_rgb_colour_has_its_class)
{
    compare(fill_bgrx, classes, 1);
}

TEST(the_hue_screen_loses_no_rgb_colour)
{
    compare(fill_shuffled, "hue=173:4 saturation=20:255", 1);
}

/* Some spans of such a frame have too many pixels of this hue to refine, and others have few. */
TEST(a_warp_that_gives_up_the_hue_screen_loses_nothing)
{
    uint8_t *pixels = malloc((size_t)PIXELS * 4);
    nz_image image = fill_shuffled(pixels, 0);
    rig reference = rig_for(image.shape, "hue=0:40 roi=0,0,256,64 backend=cpu simd=none");
    rig subject = rig_for(image.shape, "hue=0:40 roi=0,0,256,64");
    const nz_points *expected = rig_run(reference, &image);
    assert_true(expected->count > 0);
    assert_same_points(expected, rig_run(subject, &image));
    rig_close(reference);
    rig_close(subject);
    free(pixels);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_yuv_colour_has_its_class_before_and_after_it_is_screened),
        cmocka_unit_test(every_rgb_colour_has_its_class),
        cmocka_unit_test(the_hue_screen_loses_no_rgb_colour),
        cmocka_unit_test(a_warp_that_gives_up_the_hue_screen_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
