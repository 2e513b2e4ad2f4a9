/* Rules that go by the frame itself, on frames small enough to work out by hand. */
#include "lib/base/error.h"
#include "lib/cuda/placement.h"
#include "tests/lib/harness.h"

#include <stdio.h>

TEST(a_local_mean_repeats_the_edges_and_looks_beyond_the_roi)
{
    /* The means are 60, 30, 0, 1 and 3. */
    nz_image image = image_of("uint8", 5, 1, U8(90, 0, 0, 0, 4));
    assert_compacts(image, "reference=local window=3 value=signal",
                    "(0,0,30) (1,0,30) (3,0,1) (4,0,1)");
    assert_compacts(image, "reference=local window=3 polarity=brighter", "(0,0,90) (4,0,4)");
    assert_compacts(image, "reference=local window=3 value=signal roi=1,0,2,1", "(1,0,30)");
}

TEST(an_adaptive_pixel_that_flickers_fades_out)
{
    rig r = rig_for((nz_shape){"uint8", 2, 1}, "reference=adaptive min=5 value=signal");
    nz_image low = image_of("uint8", 2, 1, U8(100, 100)),
             high = image_of("uint8", 2, 1, U8(110, 100));
    nz_image both = image_of("uint8", 2, 1, U8(110, 110));
    assert_points(rig_run(r, &low), "");
    assert_points(rig_run(r, &high), "(0,0,10)");
    /* Both pixels end 10 above their levels, but the first has been swinging twice as far. */
    nz_image swings[] = {image_of("uint8", 2, 1, U8(80, 100)),
                         image_of("uint8", 2, 1, U8(120, 100))};
    for (int i = 0; i < 41; i++)
        rig_run(r, &swings[i % 2]);
    assert_points(rig_run(r, &both), "(1,0,10)");
    nz_compactor_restart(r.compactor);
    assert_points(rig_run(r, &low), "");
    assert_points(rig_run(r, &both), "(0,0,10) (1,0,10)");
    rig_close(r);
}

/* The GPU cuts this frame of noise both ways. Its bands of white give the largest sums. */
static void assert_agrees_on_noise(const char *format, const char *rule)
{
    enum {
        WIDTH = 256,
        HEIGHT = 203
    };
    static _Alignas(16) uint8_t pixels[4 * WIDTH * HEIGHT];
    for (uint32_t i = 0; i < LENGTH(pixels); i++)
        pixels[i] =
            i / (20 * WIDTH) % 4 == 2 && i % 499 ? 255 : (uint8_t)(i * i * 0x9e3779b1U >> 24);
    nz_image image = image_of(format, WIDTH, HEIGHT, pixels);
    char plain[128];
    (void)snprintf(plain, sizeof plain, "%s backend=cpu simd=none", rule);
    rig reference = rig_for(image.shape, plain), subject = rig_for(image.shape, rule);
    const nz_points *expected = rig_run(reference, &image);
    assert_true(expected->count > 0);
    assert_same_points(expected, rig_run(subject, &image));
    rig_close(reference);
    rig_close(subject);
}

/* The GPU has a loop for each window up to 15, and one for the wider ones. */
TEST(every_loop_of_local_means_agrees_with_the_scalar_reference)
{
    for (unsigned window = 3; window <= 17; window += under_gpusim() && window == 3 ? 12 : 2) {
        char rule[64];
        (void)snprintf(rule, sizeof rule, "reference=local window=%u value=signal", window);
        assert_agrees_on_noise("GRAY8", rule);
        assert_agrees_on_noise("YUY2", rule);
    }
    assert_agrees_on_noise("GRAY16_BE", "reference=local window=63 value=signal");
}

/* The GPU counts each kind of sample by its own code, and these marks fill its staging room. */
TEST(the_strongest_of_a_dense_frame_agree_with_the_scalar_reference)
{
    assert_agrees_on_noise("GRAY16_BE", "capacity=30000 overflow=strongest");
    assert_agrees_on_noise("BGRx", "channel=luma capacity=30000 overflow=strongest");
}

TEST(impossible_windows_and_types_are_refused_by_name)
{
    assert_refused(try_create((nz_shape){"float32", 9, 9}, "reference=local"), NZ_ERROR_ARGUMENT,
                   "these are float32");
    assert_refused(try_create((nz_shape){"int32", 9, 9}, "reference=adaptive"), NZ_ERROR_ARGUMENT,
                   "these are int32");
    nz_settings *settings = settings_from("");
    assert_refused(nz_settings_set(settings, "window", "8"), NZ_ERROR_ARGUMENT, "use 7 or 9");
    assert_refused(nz_settings_set(settings, "window", "65"), NZ_ERROR_ARGUMENT, "63");
    assert_refused(nz_settings_set(settings, "sigma", "-1"), NZ_ERROR_ARGUMENT, "sigma");
    nz_settings_destroy(settings);
}

static nz_record sealed(rig r, const nz_image *image)
{
    size_t size;
    nz_record record;
    rig_run(r, image);
    assert_ok(nz_list_seal(r.list, &(nz_stamp){0}, 0, &size));
    assert_ok(nz_record_read(nz_list_data(r.list, NULL), size, &record));
    return record;
}

TEST(sigma_is_live_and_its_bound_is_in_the_record)
{
    /* The median is 20 and the median deviation 10, so a sigma is 14.8. */
    nz_image image = image_of("uint8", 5, 1, U8(10, 20, 15, 49, 50));
    rig r = rig_for(image.shape, "");
    static const struct {
        const char *live;
        float bound;
        uint32_t count;
    } cases[] = {{"sigma=2", 50, 1},
                 {"sigma=1", 35, 2},
                 {"sigma=1 min=50", 50, 1},
                 {"sigma=20", 317, 0},
                 {"sigma=1 max=30", 35, 0}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        rig_update(r, cases[i].live);
        nz_points points = sealed(r, &image).points;
        assert_true(points.flags == NZ_POINTS_BOUND && points.bound == cases[i].bound);
        assert_int_equal(points.count, cases[i].count);
    }
    const uint8_t *bytes = nz_list_data(r.list, NULL);
    assert_int_equal(bytes[12], 1 << 3);
    assert_memory_equal(bytes + 92, F32(35), 4);
    rig_update(r, "");
    assert_int_equal(sealed(r, &image).points.flags, 0);
    assert_memory_equal(bytes + 91, (uint8_t[29]){0}, 29);
    rig_close(r);
}

TEST(sigma_keeps_nothing_of_a_flat_frame)
{
    assert_compacts(image_of("uint8", 3, 1, U8(7, 7, 7)), "sigma=0.001", "");
    assert_compacts(image_of("float32", 4, 1, F32(-2, -2, NAN, -2)), "sigma=3", "");
}

TEST(a_full_list_holds_the_strongest_in_order)
{
    nz_image image = image_of("uint8", 4, 2, U8(5, 1, 5, 0, 9, 5, 2, 7));
    rig r = rig_for(image.shape, "capacity=4 overflow=strongest");
    const nz_points *points = rig_run(r, &image);
    assert_points(points, "(0,0,5) (2,0,5) (0,1,9) (3,1,7)");
    assert_int_equal(points->total, 7);
    assert_int_equal(points->flags, NZ_POINTS_TRUNCATED);
    rig_close(r);
    assert_compacts(image, "capacity=0 overflow=strongest", "");
    assert_compacts(image_of("float32", 4, 1, F32(NAN, -INFINITY, -1, NAN)),
                    "capacity=2 overflow=strongest coords=none", "-inf -1");
}

/* More than one launch of each kernel, and an index of four bytes. */
TEST(the_strongest_of_a_very_large_frame)
{
    if (under_gpusim())
        skip();
    const uint32_t width = 4608, height = 4000, last = width * height - 1;
    uint8_t *pixels = calloc(width, height);
    pixels[5000] = pixels[last - 9] = pixels[last - 7] = pixels[last - 5000] = 40;
    pixels[last - 3] = 90;
    pixels[7] = 20;
    assert_compacts(image_of("uint8", width, height, pixels),
                    "sigma=4 capacity=4 overflow=strongest coords=index frame-slots=0",
                    "(5000,40) (18426999,40) (18431990,40) (18431996,90)");
    free(pixels);
}

static void assert_follows(const char *settings, const uint8_t *first, const uint8_t *second,
                           const char *expected)
{
    rig r = rig_for((nz_shape){"uint8", 5, 1}, settings);
    nz_image before = image_of("uint8", 5, 1, first), after = image_of("uint8", 5, 1, second);
    assert_points(rig_run(r, &before), "");
    assert_points(rig_run(r, &after), expected);
    rig_close(r);
}

TEST(a_change_of_exposure_is_divided_out)
{
    const char *rules[] = {
        "follow-exposure=true min=2 value=signal reference=previous",
        "follow-exposure=true min=2 value=signal reference=average",
        "follow-exposure=true min=2 value=signal reference=adaptive",
    };
    for (size_t i = 0; i < LENGTH(rules); i++) {
        assert_follows(rules[i], U8(40, 80, 120, 160, 200), U8(20, 40, 60, 80, 70), "(4,0,60)");
        /* The last pixel would be 400, and has clipped. */
        assert_follows(rules[i], U8(20, 40, 60, 80, 200), U8(40, 80, 120, 100, 255), "(3,0,30)");
    }
    assert_follows("follow-exposure=true min=2 reference=previous", U8(40, 80, 120, 160, 200),
                   U8(20, 40, 60, 80, 70), "(4,0,70)");
    assert_refused(try_create((nz_shape){"float32", 5, 1}, rules[0]), NZ_ERROR_ARGUMENT,
                   "follow-exposure takes uint8 or uint16");
}

TEST(black_borders_do_not_hide_a_change_of_exposure)
{
    const char *rule = "follow-exposure=true min=10 value=signal reference=previous";
    assert_follows(rule, U8(0, 0, 120, 0, 0), U8(0, 0, 60, 0, 0), "");
    assert_follows(rule, U8(16, 17, 100, 16, 16), U8(16, 16, 125, 17, 16), "");
    assert_follows(rule, U8(16, 20, 180, 16, 0), U8(16, 20, 60, 16, 12), "(4,0,12)");
    assert_follows(rule, U8(16, 23, 60, 16, 20), U8(16, 23, 180, 16, 8), "(4,0,12)");
    /* What moves or appears on black is no change of exposure. */
    assert_follows(rule, U8(0, 200, 0, 0, 0), U8(0, 0, 200, 0, 0), "(1,0,200) (2,0,200)");
    assert_follows(rule, U8(9, 9, 9, 9, 9), U8(9, 9, 9, 99, 99), "(3,0,90) (4,0,90)");
}

TEST(black_is_found_at_any_depth)
{
    const struct {
        const char *format;
        unsigned step, black, lit, shift;
    } cases[] = {
        {"GRAY16_LE", 1, 0, 600, 0},    {"GRAY16_LE", 1, 0, 30000, 8},
        {"GRAY10_LE16", 1, 64, 600, 0}, {"rggb12le", 1, 256, 2400, 4},
        {"AYUV64", 4, 4096, 38400, 0},
    };
    for (size_t c = 0; c < LENGTH(cases); c++) {
        char settings[80];
        (void)snprintf(settings, sizeof settings,
                       "follow-exposure=true reference=previous shift=%u min=%u", cases[c].shift,
                       (cases[c].lit >> cases[c].shift) / 5);
        rig r = rig_for((nz_shape){cases[c].format, 10, 1}, settings);
        /* Of three lit pixels, the first alone stays as bright when the exposure halves. */
        for (unsigned frame = 0; frame < 2; frame++) {
            uint16_t samples[40];
            for (size_t i = 0; i < LENGTH(samples); i++) {
                size_t x = i / cases[c].step;
                samples[i] = (uint16_t)(x > 2 ? cases[c].black : cases[c].lit >> (x ? frame : 0));
            }
            nz_image image = image_of(cases[c].format, 10, 1, samples);
            assert_int_equal(rig_run(r, &image)->total, frame);
        }
        rig_close(r);
    }
}

TEST(clipping_is_found_at_each_usual_depth)
{
    const struct {
        const char *format;
        unsigned size, white, shift;
    } cases[] = {
        {"GRAY8", 1, 235, 0},       {"GRAY8", 1, 255, 2},      {"GRAY10_LE16", 2, 940, 0},
        {"GRAY16_LE", 2, 1023, 0},  {"GRAY16_LE", 2, 4095, 0}, {"GRAY16_LE", 2, 4095, 6},
        {"GRAY16_LE", 2, 65520, 8}, {"rggb12le", 2, 4095, 0},  {"rggb10le", 2, 65535, 0},
        {"rggb10le", 2, 65535, 6},
    };
    /* In hundredths of white. The last two clip in one frame and in both. One thing moves. */
    const unsigned light[2][7] = {{24, 30, 36, 40, 20, 80, 100}, {48, 60, 72, 80, 80, 100, 100}};
    for (size_t c = 0; c < LENGTH(cases); c++) {
        char settings[96];
        (void)snprintf(settings, sizeof settings,
                       "follow-exposure=true reference=previous coords=index shift=%u min=%u",
                       cases[c].shift, (cases[c].white >> cases[c].shift) / 16);
        rig r = rig_for((nz_shape){cases[c].format, 7, 1}, settings);
        for (unsigned frame = 0; frame < 3; frame++) {
            uint16_t words[7];
            uint8_t bytes[7];
            for (size_t x = 0; x < 7; x++)
                bytes[x] =
                    (uint8_t)(words[x] = (uint16_t)(light[frame % 2][x] * cases[c].white / 100));
            nz_image image =
                image_of(cases[c].format, 7, 1, cases[c].size == 1 ? (void *)bytes : words);
            const nz_points *list = rig_run(r, &image);
            assert_int_equal(list->total, frame > 0);
            if (frame > 0)
                assert_int_equal(*(const uint32_t *)list->coords, 4);
        }
        rig_close(r);
    }
}

/* A frame's four levels are of its first pixel, those up to `edge`, the rest, and the last. */
static void assert_only_the_last_changes(const char *format, size_t edge, const uint16_t *before,
                                         const uint16_t *after)
{
    rig r = rig_for((nz_shape){format, 100, 1}, "follow-exposure=true reference=previous min=200");
    for (unsigned frame = 0; frame < 2; frame++) {
        uint16_t samples[100];
        for (size_t x = 0; x < 100; x++)
            samples[x] = (frame ? after : before)[(x > 0) + (x >= edge) + (x == 99)];
        nz_image image = image_of(format, 100, 1, samples);
        char expected[32];
        (void)snprintf(expected, sizeof expected, "(99,0,%u)", samples[99]);
        assert_points(rig_run(r, &image), frame ? expected : "");
    }
    rig_close(r);
}

TEST(clipping_is_told_from_what_resembles_it)
{
    /* A frame that is nearly all lamp, a stamped first pixel, and a wall white only in 10 bits. */
    assert_only_the_last_changes("GRAY16_LE", 92, U16(65535, 65535, 9000, 9000),
                                 U16(65535, 65535, 18000, 40000));
    assert_only_the_last_changes("GRAY16_LE", 20, U16(65535, 4095, 900, 900),
                                 U16(65535, 4095, 1800, 3000));
    assert_only_the_last_changes("rggb12le", 20, U16(960, 960, 960, 960), U16(480, 480, 480, 900));
}

TEST(a_dark_first_frame_does_not_blind_the_reference)
{
    rig r = rig_for((nz_shape){"uint8", 5, 1}, "follow-exposure=true reference=adaptive min=30");
    nz_image dark = image_of("uint8", 5, 1, U8(4, 4, 4, 4, 4));
    nz_image lit = image_of("uint8", 5, 1, U8(40, 40, 40, 40, 40));
    nz_image visited = image_of("uint8", 5, 1, U8(40, 40, 75, 40, 40));
    rig_run(r, &dark);
    for (int i = 0; i < 36; i++)
        assert_points(rig_run(r, &lit), "");
    assert_points(rig_run(r, &visited), "(2,0,75)");
    rig_close(r);
}

static rig rig_with_mask(nz_shape shape, const char *text, nz_image mask)
{
    nz_settings *settings = settings_from(text);
    assert_ok(nz_settings_set_table(settings, "mask", &mask));
    return rig_with(shape, settings);
}

TEST(a_mask_of_any_size_is_stretched_when_asked)
{
    nz_image image = image_of("uint8", 5, 2, U8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9));
    nz_image left = image_of("uint8", 2, 1, U8(1, 0));
    nz_image larger = image_of("float32", 1, 6, F32(1, -0.0F, 1, 0, 0.5F, 0));
    rig r = rig_with_mask(image.shape, "stretch-mask=true min=0 coords=none", left);
    assert_points(rig_run(r, &image), "0 1 5 6");
    assert_ok(nz_compactor_set_table(r.compactor, "mask", &larger));
    assert_points(rig_run(r, &image), "5 6 7 8 9");
    larger.shape.width = 40000;
    assert_refused(nz_compactor_set_table(r.compactor, "mask", &larger), NZ_ERROR_LIMIT, "32768");
    assert_int_equal(rig_counter(r, "extra-bytes"), 0);
    rig_close(r);

    r = rig_with_mask(image.shape, "", image);
    assert_refused(nz_compactor_set_table(r.compactor, "mask", &left), NZ_ERROR_ARGUMENT,
                   "set stretch-mask");
    rig_close(r);
}

/* gpusim runs a stream's work only when something waits for it. */
TEST(a_device_mask_is_read_behind_its_stream)
{
    if (!on_cuda())
        skip();
    nz_gpu network;
    nz_device_array *flags;
    assert_ok(nz_gpu_open(nz_compact_kernels, &network));
    assert_ok(nz_device_array_create("uint8", 1, (int64_t[]){2}, &flags));
    assert_ok(nz_device_array_fill(flags, 0, NULL));
    uint8_t *first = nz_device_array_pointer(flags);
    nz_image image = image_of("uint8", 2, 1, U8(4, 6));
    nz_image mask = {{"uint8", 2, 1, NZ_SHAPE_ON_DEVICE}, {first}};
    for (int stretches = 0; stretches < 2; stretches++) {
        mask.stream = NULL;
        rig r = rig_with_mask(image.shape,
                              stretches ? "coords=none stretch-mask=true" : "coords=none", mask);
        assert_points(rig_run(r, &image), stretches ? "4" : "");
        assert_ok(NZ_IN_CONTEXT(&network, NZ_CU(cuMemsetD8Async, nz_address_of(first + stretches),
                                                1, 1, network.stream)));
        mask.stream = network.stream;
        assert_ok(nz_compactor_set_table(r.compactor, "mask", &mask));
        assert_points(rig_run(r, &image), stretches ? "4 6" : "4");
        rig_close(r);
    }
    nz_device_array_release(flags);
    nz_gpu_close(&network);
}

static void assert_hint(nz_image image, const char *settings, int frames, const char *words)
{
    rig r = rig_for(image.shape, settings);
    for (int i = 0; i < frames; i++)
        rig_run(r, &image);
    nz_compactor_end_input(r.compactor);
    const char *hint = nz_hint_text(nz_compactor_take_hint(r.compactor));
    if (words ? !hint || !strstr(hint, words) : hint != NULL)
        fail_msg("%s: the hint is: %s", settings, hint ? hint : "none");
    assert_null(nz_hint_text(nz_compactor_take_hint(r.compactor)));
    rig_close(r);
}

TEST(runs_that_cannot_be_what_was_meant_prompt_a_hint)
{
    static uint8_t pixels[64 * 64];
    memset(pixels, 50, sizeof pixels);
    nz_image grey = image_of("GRAY8", 64, 64, pixels);
    assert_hint(grey, "min=9", 2, "sigma=5");
    assert_hint(grey, "min=9 coords=none", 1, NULL);
    assert_hint(grey, "min=99", 1, NULL);
    assert_hint(grey, "min=99 value=signal", 1, "value=signal has no effect");
    assert_hint(grey, "min=99 colorimetry=bt709", 1, "colorimetry has no effect");
    assert_hint(image_of("RGB", 8, 8, pixels), "min=99 colorimetry=bt601", 1,
                "colorimetry has no effect");
    assert_hint(image_of("YUY2", 8, 8, pixels), "min=99 colorimetry=bt709", 1, NULL);
    assert_hint(grey, "reference=local value=signal", 1, NULL);
    assert_hint(grey, "reference=adaptive", 1, "the only frame");
    assert_hint(grey, "reference=previous", 2, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_local_mean_repeats_the_edges_and_looks_beyond_the_roi),
        cmocka_unit_test(an_adaptive_pixel_that_flickers_fades_out),
        cmocka_unit_test(a_change_of_exposure_is_divided_out),
        cmocka_unit_test(black_borders_do_not_hide_a_change_of_exposure),
        cmocka_unit_test(black_is_found_at_any_depth),
        cmocka_unit_test(clipping_is_found_at_each_usual_depth),
        cmocka_unit_test(clipping_is_told_from_what_resembles_it),
        cmocka_unit_test(a_dark_first_frame_does_not_blind_the_reference),
        cmocka_unit_test(every_loop_of_local_means_agrees_with_the_scalar_reference),
        cmocka_unit_test(the_strongest_of_a_dense_frame_agree_with_the_scalar_reference),
        cmocka_unit_test(impossible_windows_and_types_are_refused_by_name),
        cmocka_unit_test(sigma_is_live_and_its_bound_is_in_the_record),
        cmocka_unit_test(sigma_keeps_nothing_of_a_flat_frame),
        cmocka_unit_test(a_full_list_holds_the_strongest_in_order),
        cmocka_unit_test(the_strongest_of_a_very_large_frame),
        cmocka_unit_test(a_mask_of_any_size_is_stretched_when_asked),
        cmocka_unit_test(a_device_mask_is_read_behind_its_stream),
        cmocka_unit_test(runs_that_cannot_be_what_was_meant_prompt_a_hint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
