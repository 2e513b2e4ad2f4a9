/* Each back end against the scalar reference, on seeded random shapes, layouts and settings. */
#include "lib/base/format.h"
#include "tests/lib/harness.h"

#include <stdio.h>

static uint64_t random_state;

static uint32_t below(uint64_t limit)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((random_state >> 32) * limit >> 32);
}

static bool one_in(uint32_t cases)
{
    return below(cases) == 0;
}

#define ANY(...)                                                                                   \
    ((const char *const[]){__VA_ARGS__})[below(LENGTH(((const char *[]){__VA_ARGS__})))]

/* Values near zero, near the top bit and near the top meet the edges of packed arithmetic. */
static void fill(uint8_t *bytes, size_t count, size_t sample, uint32_t per_mille)
{
    static const uint8_t edges[] = {0, 1, 0x7e, 0x7f, 0x80, 0x81, 0xfe, 0xff};
    uint32_t dim = one_in(2) ? 0 : 1 + below(230); /* so that frames differ in gain */
    for (size_t i = 0; i < count; i += sample) {
        bool lit = below(1000) < per_mille;
        for (size_t j = i; j < i + sample && j < count; j++)
            bytes[j] = !lit        ? (uint8_t)(dim ? dim + below(20) : 0)
                       : one_in(2) ? edges[below(8)]
                                   : (uint8_t)below(256);
    }
}

typedef struct trial {
    const nz_format *format;
    nz_shape shape;
    bool is_hot;     /* one of the rules and layouts that have paths of their own */
    bool is_refined; /* such a layout, with the channels, colours and tables that refine it */
    bool is_aligned; /* to 16 bytes, as cameras and decoders give */
    bool has_classes;
    char fixed[256];
} trial;

#define ADD(text, ...)                                                                             \
    (void)snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

static void choose_shape(trial *t)
{
    size_t formats = 0;
    while (nz_format_name(formats))
        formats++;
    t->is_hot = !one_in(4);
    t->is_refined = t->is_hot && one_in(2);
    t->is_aligned = one_in(2);
    t->format = nz_format_find(
        t->is_refined && !one_in(3) ? ANY("NV12", "NV21", "NV16", "I420", "YUY2", "UYVY", "YVYU",
                                          "RGB", "BGR", "BGRx", "ARGB")
        : t->is_hot ? ANY("GRAY8", "GRAY8", "NV12", "GRAY16_LE", "GRAY16_BE", "YUY2", "UYVY",
                          "VUYA", "BGRx", "ARGB", "int32", "float32")
                    : nz_format_name(below(formats)));
    /* Now and then, enough for CPU threads and for a look-back beyond one warp of tiles. */
    uint32_t most = !t->is_hot ? 12000 : !t->is_refined && one_in(15) ? 1200000 : 60000;
    uint32_t width = 1 + below(one_in(8) ? 60000 / (t->is_hot ? 1 : 5) : one_in(3) ? 70 : 700);
    width = t->is_aligned ? (width + 15) / 16 * 16 : width;
    t->shape = (nz_shape){t->format->name, width,
                          1 + below(most / width > most / 200 ? most / 200 : most / width),
                          below(8) * NZ_SHAPE_FULL_RANGE};
}

static bool varies_color(const trial *t)
{
    return t->format->family != NZ_FAMILY_GREY && !t->has_classes && (t->is_refined || !t->is_hot);
}

static void choose_fixed_settings(trial *t)
{
    ADD(t->fixed, "coords=%s memory=%s threads=%u", ANY("xy", "index", "none"),
        ANY("auto", "auto", "managed", "pinned", "device"), below(4));
    if (one_in(3))
        ADD(t->fixed, " capacity=%u overflow=%s",
            below(t->shape.width * t->shape.height / 2 + 1) >> below(8), ANY("first", "strongest"));
    t->has_classes = t->format->family != NZ_FAMILY_GREY && one_in(5);
    if (t->has_classes)
        return;
    if (t->format->type != NZ_SAMPLE_FLOAT32 && one_in(t->is_aligned ? 10 : 4))
        ADD(t->fixed, " shift=%u", below(8 * nz_sample_size(t->format->type)));
    bool is_small = t->format->type <= NZ_SAMPLE_UINT16;
    if (one_in(t->is_aligned ? 2 : 3))
        ADD(t->fixed, " window=%u reference=%s polarity=%s value=%s adapt-rate=1/%u",
            3 + 2 * below(one_in(2) ? 8 : 31),
            is_small && one_in(2) ? ANY("local", "adaptive") : ANY("previous", "image", "average"),
            ANY("both", "brighter", "darker"), ANY("sample", "signal"), 1 + below(40));
    if (is_small && one_in(2))
        ADD(t->fixed, " follow-exposure=true");
    if (!varies_color(t))
        return;
    ADD(t->fixed, " channel=%s",
        t->format->components[NZ_ALPHA].step && one_in(4)
            ? "alpha"
            : ANY("luma", "max", "red", "green", "blue"));
    if (one_in(3))
        ADD(t->fixed, " hue=%u:%u saturation=%u:255", below(181), below(181), below(256));
}

static double any_bound(nz_sample_type type)
{
    if (type == NZ_SAMPLE_FLOAT32)
        return ldexp((double)below(9) - 4, (int)below(200) - 100);
    double top = ldexp(1, 8 * (int)nz_sample_size(type));
    double value = one_in(2) ? top / 2 * below(3) + below(3) - 1 : below((uint64_t)top) >> below(8);
    return type == NZ_SAMPLE_INT32 ? value - top / 2 : value;
}

#define LIVE_BYTES 512

/* They overlap often, and their hues may wrap. */
static void add_classes(char (*live)[LIVE_BYTES])
{
    for (uint32_t i = 0, count = one_in(2) ? 8 : 1 + below(8); i < count; i++) {
        uint32_t hue = below(181), lows[] = {below(256) >> below(4), below(256) >> below(4)};
        ADD(*live, "%s%u:%u", i ? "," : " classes=", hue, (hue + (below(181) >> below(4))) % 181);
        for (size_t j = 0; j < 2; j++)
            ADD(*live, "/%u:%u", lows[j], one_in(2) ? 255 : lows[j] + below(256 - lows[j]));
    }
}

static void update_both(const trial *t, rig reference, rig subject)
{
    char live[LIVE_BYTES] = "";
    double a = any_bound(t->format->type), b = any_bound(t->format->type);
    if (t->has_classes && !one_in(5)) {
        add_classes(&live);
        a = below(4);
        b = below(10);
    }
    if (one_in(2))
        ADD(live, " min=%.17g", fmin(a, b));
    if (one_in(3))
        ADD(live, " max=%.17g", fmax(a, b));
    if (one_in(4))
        ADD(live, " invert=true");
    if (one_in(4))
        ADD(live, " sigma=%u/16", 1 + below(40));
    if (varies_color(t) && one_in(4))
        ADD(live, " hue=%u:%u", below(181), below(181));
    if (varies_color(t) && one_in(6))
        ADD(live, " saturation=%u:%u", below(128), 127 + below(129));
    if (one_in(3)) {
        uint32_t x = below(t->shape.width), y = below(t->shape.height);
        ADD(live, " roi=%u,%u,%u,%u", x, y, 1 + below(t->shape.width - x),
            1 + below(t->shape.height - y));
    }
    rig_update(reference, live);
    rig_update(subject, live);
}

/* Random pixels in a frame of the subject's, with noise in the padding. */
static nz_frame *make_frame(const trial *t, rig subject, nz_image *image)
{
    size_t sample = nz_sample_size(t->format->type), offsets[NZ_MAX_PLANES] = {0};
    size_t unit = t->is_aligned ? 16 : one_in(8) ? 1 : sample;
    size_t size = one_in(2) ? 0 : unit * below(20);
    *image = (nz_image){t->shape, .flags = one_in(8) ? NZ_IMAGE_SHARED : 0};
    for (unsigned plane = 0; plane < NZ_MAX_PLANES; plane++) {
        size_t rows = nz_format_rows(t->format, plane, t->shape.height);
        size_t stride = nz_format_row_bytes(t->format, plane, t->shape.width);
        stride += one_in(2) ? 0 : unit * below(12);
        bool upside_down = rows && one_in(t->is_hot ? 30 : 4);
        offsets[plane] = size + (upside_down ? (rows - 1) * stride : 0);
        image->strides[plane] = upside_down ? -(ptrdiff_t)stride : (ptrdiff_t)stride;
        size += rows * stride;
    }
    nz_frame *frame;
    assert_ok(nz_frame_allocate(subject.compactor, size, &frame));
    uint8_t *memory = nz_frame_data(frame, NULL);
    fill(memory, size, sample, (const uint32_t[]){0, 2, 30, 300, 700, 1000}[below(6)]);
    for (unsigned plane = 0; plane < NZ_MAX_PLANES; plane++)
        image->planes[plane] = memory + offsets[plane];
    return frame;
}

static void run_trial(void)
{
    trial t = {0};
    choose_shape(&t);
    choose_fixed_settings(&t);
    nz_settings *settings = settings_from(t.fixed), *plain;
    size_t table_bytes = t.shape.width * t.shape.height * 4;
    uint8_t *noise = malloc(table_bytes);
    fill(noise, table_bytes, one_in(2) ? 4 : 1, 700);
    nz_image table = image_of(nz_sample_name(t.format->type), t.shape.width, t.shape.height, noise);
    if (strstr(t.fixed, "reference=image"))
        assert_ok(nz_settings_set_table(settings, "reference-image", &table));
    for (int i = 0; i < 2; i++) {
        table.shape.format = t.is_hot && !one_in(4) ? nz_sample_name(t.format->type)
                                                    : ANY("uint8", "uint16", "int32", "float32");
        if (one_in(t.is_hot && !t.is_refined ? (i ? 5 : 30) : 3))
            assert_ok(nz_settings_set_table(settings, i ? "mask" : "min-map", &table));
    }
    assert_ok(nz_settings_copy(settings, &plain));
    assert_ok(nz_settings_set(plain, "backend", "cpu"));
    assert_ok(nz_settings_set(plain, "simd", "none"));
    rig reference = rig_with(t.shape, plain), subject = rig_with(t.shape, settings);
    free(noise);

    for (int i = 0; i < 4; i++) {
        nz_image image;
        nz_frame *frame = make_frame(&t, subject, &image);
        update_both(&t, reference, subject);
        const nz_points *expected = rig_run(reference, &image);
        assert_same_points(expected, rig_run(subject, &image));
        nz_frame_release(frame);
    }
    rig_close(reference);
    rig_close(subject);
}

/* Tables that screen colours must let every passing one through, however the range's ends fall. */
static void run_color_trial(void)
{
    enum {
        WIDTH = 256
    };
    const uint32_t height = under_gpusim() ? 16 : 128;
    uint8_t *pixels = malloc((size_t)WIDTH * height * 4);
    for (size_t i = 0; i < (size_t)WIDTH * height * 4; i++)
        pixels[i] = (uint8_t)(below(256) >> (i / WIDTH / 16 % 3 * 2)); /* dim hues round worst */
    nz_image image =
        image_of(ANY("NV12", "I420", "YUY2", "UYVY", "RGB", "xBGR"), WIDTH, height, pixels);
    for (size_t plane = 1; plane < 3; plane++)
        image.planes[plane] = pixels + plane * WIDTH * height;
    image.shape.flags = below(8) * NZ_SHAPE_FULL_RANGE;
    char plain[128] = "", fixed[64] = "";
    bool has_classes = one_in(2);
    ADD(fixed, "channel=%s", has_classes ? "auto" : ANY("luma", "max", "red", "green", "blue"));
    ADD(plain, "%s backend=cpu simd=none", fixed);
    rig reference = rig_for(image.shape, plain), subject = rig_for(image.shape, fixed);
    for (int i = 0; i < 3; i++) {
        char live[LIVE_BYTES] = "";
        uint32_t hue = below(181), saturation = below(256) >> below(4);
        if (has_classes)
            add_classes(&live);
        else
            ADD(live, "min=%u hue=%u:%u saturation=%u:%u", below(256) >> below(8), hue,
                (hue + (below(181) >> below(6))) % 181, saturation,
                one_in(2) ? 255 : saturation + below(256 - saturation));
        rig_update(reference, live);
        rig_update(subject, live);
        const nz_points *expected = rig_run(reference, &image);
        for (int frame = 0; frame < 2; frame++) /* a table may grow with each */
            assert_same_points(expected, rig_run(subject, &image));
    }
    rig_close(reference);
    rig_close(subject);
    free(pixels);
}

static uint64_t seed, first_seed = 1, trials;

TEST(lists_equal_the_scalar_reference)
{
    for (seed = first_seed; seed < first_seed + trials; seed++) {
        random_state = seed * 0x9e3779b97f4a7c15U;
        run_trial();
        if (seed % (under_gpusim() ? 30 : 6) == 0)
            run_color_trial();
    }
}

/* Usage: unit_random [FIRST_SEED TRIALS] */
int main(int argc, char **argv)
{
    trials = under_gpusim() ? 60 : on_cuda() ? 600 : 800;
    const char *device = getenv("GPUSIM_DEVICE"); /* the simulator is slow: share the seeds out */
    first_seed += device ? (uint64_t)device[0] * trials : 0;
    if (argc == 3) {
        first_seed = strtoull(argv[1], NULL, 10);
        trials = strtoull(argv[2], NULL, 10);
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(lists_equal_the_scalar_reference)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    if (failures)
        print_error("The seed was %llu.\n", (unsigned long long)seed);
    return failures;
}
