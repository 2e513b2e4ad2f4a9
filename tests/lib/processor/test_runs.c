/* Blobs that a processor takes from the mask's bits equal those of the scalar reference's list. */
#include "lib/cpu/cpu.h"
#include "lib/processor/processor.h"
#include "tests/lib/samples.h"

#include <stdio.h>

#define MOST_BYTES (600 * 300 * 4)
#define ONE_OF(...) (const char *[]){__VA_ARGS__}[below(LENGTH(((const char *[]){__VA_ARGS__})))]

static uint32_t below(size_t end)
{
    return (uint32_t)((double)end * uniform());
}

static nz_processor *processor_for(const char *words, const char *more)
{
    char text[400];
    (void)snprintf(text, sizeof text, "backend=cpu %s %s", words, more);
    nz_settings *settings = settings_from(text);
    nz_processor *processor;
    assert_ok(nz_processor_create(settings, NZ_RECORD_BLOBS, &processor));
    nz_settings_destroy(settings);
    return processor;
}

/* Stretches of any length, of a few values, which are often 0. */
static void paint(uint8_t *pixels, size_t count, size_t size)
{
    const double changes = pow(uniform(), 4), zeros = uniform();
    uint8_t pixel[4] = {0};
    for (size_t i = 0; i < count; i++) {
        for (size_t byte = 0, is_zero = uniform() < zeros, is_new = uniform() < changes;
             is_new && byte < size; byte++)
            pixel[byte] = is_zero ? 0 : (uint8_t)(60 * below(3));
        memcpy(pixels + i * size, pixel, size);
    }
}

static void assert_same_blobs(const nz_blob_list *expected, const nz_blob_list *found)
{
    assert_int_equal(found->total, expected->total);
    assert_int_equal(found->count, expected->count);
    assert_int_equal(found->flags, expected->flags);
    assert_int_equal(found->classes == NULL, expected->classes == NULL);
    assert_memory_equal(found->items, expected->items, found->count * sizeof *found->items);
    if (expected->shapes)
        assert_memory_equal(found->shapes, expected->shapes, found->count * sizeof *found->shapes);
}

/* Returns whether the blobs came from runs. */
static bool compare(nz_processor *reference, nz_processor *tested, const nz_image *frame)
{
    const nz_record *expected, *found;
    assert_ok(nz_process(reference, frame, NULL, &expected));
    assert_ok(nz_process(tested, frame, NULL, &found));
    assert_same_blobs(&expected->blobs, &found->blobs);
    assert_false(reference->blob_stages.runs.is_written);
    const bool had_runs = tested->blob_stages.runs.is_written;
    for (int asks = (int)below(3); asks > 0; asks--)
        assert_same_points(&nz_processor_list(reference)->points,
                           &nz_processor_list(tested)->points);
    return had_runs;
}

TEST(random_streams_give_the_reference_s_blobs_and_lists)
{
    static const struct {
        const char *format;
        size_t size;
        const char *rule;
    } kinds[] = {
        {"GRAY8", 1, ""},
        {"GRAY8", 1, "by-value=true"},
        {"GRAY8", 1, "reference=previous value=signal"},
        {"GRAY8", 1, "reference=local min=3 by-value=true"},
        {"GRAY8", 1, "invert=true"},
        {"GRAY16_LE", 2, ""},
        {"GRAY16_LE", 2, "by-value=true"},
        {"float32", 4, ""},
        {"BGRx", 4, "hue=20:100"},
        {"BGRx", 4, "classes=0:50/9:255/9:255,51:100/9:255/9:255,101:179/9:255/9:255"},
        {"RGB", 3, "classes=0:80/9:255/9:255,81:179/9:255/9:255 by-value=false"},
    };
    static uint8_t pixels[MOST_BYTES];
    unsigned from_runs = 0, frames = 0;
    for (unsigned trial = 0; trial < 10 * LENGTH(kinds); trial++) {
        const size_t size = kinds[trial % LENGTH(kinds)].size;
        /* The first are wider than a tile, and the next large enough for a team. */
        const unsigned round = trial / LENGTH(kinds);
        const uint32_t width = round == 0 ? 8200 : 128 + 64 * below(4) + below(2) * below(64);
        const uint32_t height = round == 0 ? 3 : round == 1 ? 450 : 1 + below(40);
        const uint32_t left = below(2) * below(20), most = width * height;
        char words[300];
        (void)snprintf(words, sizeof words, "%s roi=%u,0,%u,%u capacity=%u %s %s",
                       kinds[trial % LENGTH(kinds)].rule, left, width - left, height,
                       below(3) ? most : below(most / 4), ONE_OF("coords=xy", "coords=index"),
                       ONE_OF("", "gap=2", "connectivity=4", "rows=true", "min-area=4 shapes=true",
                              "order=largest max-blobs=9", "overflow=strongest"));
        nz_processor *reference = processor_for(words, "simd=none");
        nz_processor *tested = processor_for(words, round == 1 ? "threads=3" : "threads=1");
        const nz_image frame = image_of(kinds[trial % LENGTH(kinds)].format, width, height, pixels);
        for (int i = 0; i < 2; i++, frames++) {
            paint(pixels, most, size);
            from_runs += compare(reference, tested, &frame);
        }
        nz_processor_destroy(reference);
        nz_processor_destroy(tested);
    }
    if (!nz_cpu_simd())
        skip();
    assert_in_range(from_runs, frames * 2 / 3, frames - 1);
}

TEST(a_list_that_the_caller_gives_has_its_coordinates_unasked)
{
    const uint8_t pixels[200] = {[150] = 7, 8};
    const nz_image frame = image_of("GRAY8", 200, 1, pixels);
    nz_processor *processor = processor_for("", "");
    assert_ok(nz_processor_prepare(processor, &frame.shape));
    nz_compactor *compactor = nz_processor_compactor(processor);
    nz_list *list;
    const nz_record *record;
    assert_ok(nz_list_acquire(compactor, &list));
    assert_ok(nz_process(processor, &frame, NULL, &record));
    assert_ok(nz_process_into(processor, &frame, NULL, list, &record));
    assert_points(nz_list_points(list), "(150,0,7) (151,0,8)");
    nz_list_release(list);
    nz_compactor_destroy(compactor);
    nz_processor_destroy(processor);
}

TEST(the_list_can_be_asked_for_after_a_change_but_not_after_a_failed_frame)
{
    const uint8_t pixels[2][200] = {{[150] = 7, 8}};
    nz_image frame = image_of("GRAY8", 200, 2, pixels);
    nz_processor *processor = processor_for("", "");
    const nz_record *record;
    assert_ok(nz_process(processor, &frame, NULL, &record));
    assert_ok(nz_processor_set(processor, "capacity", "1"));
    assert_points(&nz_processor_list(processor)->points, "(150,0,7) (151,0,8)");
    assert_ok(nz_process(processor, &frame, NULL, &record));
    frame.planes[0] = NULL;
    assert_int_equal(nz_process(processor, &frame, NULL, &record), NZ_ERROR_ARGUMENT);
    assert_int_equal(nz_processor_list(processor)->points.count, 0);
    nz_processor_destroy(processor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_streams_give_the_reference_s_blobs_and_lists),
        cmocka_unit_test(a_list_that_the_caller_gives_has_its_coordinates_unasked),
        cmocka_unit_test(the_list_can_be_asked_for_after_a_change_but_not_after_a_failed_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
