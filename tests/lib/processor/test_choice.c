/* What backend=auto takes, on the stand-in driver's devices. */
#include "driver/stand_in.h"
#include "tests/lib/harness.h"

#include <stdio.h>

#define WIDTH 70 /* so that the GPU pads the history's rows */
#define HEIGHT 9
#define OUT_OF_MEMORY 2

static int heal_driver(void **state)
{
    (void)state;
    stand_in_reset();
    stand_in_pretend("nano");
    return 0;
}

static nz_settings *auto_settings(const char *text)
{
    char words[256];
    (void)snprintf(words, sizeof words, "backend=auto %s", text);
    return settings_from(words);
}

static nz_processor *processor_for(nz_record_kind kind, const char *text)
{
    nz_settings *settings = auto_settings(text);
    nz_processor *processor;
    assert_ok(nz_processor_create(settings, kind, &processor));
    nz_settings_destroy(settings);
    return processor;
}

static void assert_fallback(nz_processor *processor, nz_fallback fallback, const char *words)
{
    nz_backend_report report;
    nz_processor_backend(processor, &report);
    assert_int_equal(report.fallback, fallback);
    assert_int_equal(report.uses_gpu, fallback == NZ_FALLBACK_NONE);
    assert_non_null(strstr(report.cause, words));
    bool is_fault = fallback == NZ_FALLBACK_FAULT;
    assert_int_equal(nz_processor_counter(processor, "gpu-fallbacks"), is_fault);
    assert_int_equal(nz_processor_take_hint(processor), is_fault ? NZ_HINT_LEFT_GPU : NZ_HINT_NONE);
}

TEST(ordinary_memory_goes_by_the_rule_the_threads_and_the_machine)
{
    static const struct {
        const char *device, *format, *settings, *backend;
    } cases[] = {
        {"nano", "GRAY8", "threads=1", "cpu"},
        {"orin", "NV12", "threads=1", "cpu"},
        {"discrete", "BGRx", "threads=1 reference=previous", "cpu"},
        {"nano", "GRAY8", "threads=1 reference=local sigma=5", "cuda"},
        {"nano", "GRAY8", "threads=4 reference=local sigma=5", "cpu"},
        {"nano", "GRAY8", "threads=1 reference=local sigma=5 roi=0,0,200,200", "cpu"},
        {"nano", "BGRx", "threads=1 reference=local sigma=5", "cpu"},
        {"discrete", "GRAY8", "threads=3 reference=local sigma=5", "cpu"},
        {"discrete", "RGB", "threads=1 reference=average", "cpu"},
        {"discrete", "GRAY8", "threads=1 reference=adaptive", "cuda"},
        {"nano", "NV12", "threads=1 classes=0:9/0:255/0:255", "cpu"},
        {"nano", "float32", "threads=1 reference=average", "cpu"},
        {"discrete", "GRAY16_LE", "threads=1 reference=local sigma=5", "cuda"},
        {"orin", "GRAY8", "simd=none", "cuda"},
        {"orin", "GRAY8", "memory=pinned", "cuda"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        nz_shape shape = {cases[i].format, 1920, 1080, NZ_SHAPE_ORDINARY_MEMORY};
        nz_settings *settings = auto_settings(cases[i].settings);
        nz_plan plan;
        stand_in_pretend(cases[i].device);
        stand_in_reset();
        assert_ok(nz_plan_compactor(&shape, settings, &plan));
        if (strcmp(plan.backend, cases[i].backend) != 0)
            fail_msg("%s takes %s for %s", cases[i].device, plan.backend, cases[i].settings);
        assert_int_equal(stand_in_calls("cuDevicePrimaryCtxRetain"),
                         strcmp(plan.backend, "cuda") == 0);

        shape.flags = 0;
        assert_ok(nz_plan_compactor(&shape, settings, &plan));
        assert_string_equal(plan.backend, "cuda");
        nz_settings_destroy(settings);
    }
}

TEST(a_limit_that_only_cuda_fits_is_no_error)
{
    nz_shape shape = {"BGRx", 320, 240};
    nz_settings *settings = auto_settings("reference=local");
    nz_compactor *compactor;
    nz_plan plan;
    stand_in_pretend("orin");
    assert_ok(nz_plan_compactor(&shape, settings, &plan));
    uint64_t on_gpu = plan.total_bytes;
    shape.flags = NZ_SHAPE_ORDINARY_MEMORY;
    assert_ok(nz_plan_compactor(&shape, settings, &plan));
    assert_true(plan.total_bytes > on_gpu);

    assert_ok(nz_settings_set_number(settings, "memory-limit", (double)on_gpu));
    assert_ok(nz_compactor_create(&shape, settings, &compactor));
    assert_true(nz_compactor_uses_gpu(compactor));
    assert_null(nz_compactor_fallback(compactor));
    nz_compactor_destroy(compactor);
    nz_settings_destroy(settings);
}

TEST(the_faster_cpu_is_no_fault_and_never_starts_cuda)
{
    nz_image image = {{"GRAY8", 2, 1, NZ_SHAPE_ORDINARY_MEMORY}, {(uint8_t[]){0, 7}}};
    rig r = rig_with(image.shape, auto_settings(""));
    assert_points(rig_run(r, &image), "(1,0,7)");
    assert_non_null(strstr(nz_compactor_fallback(r.compactor), "estimated to be faster"));
    assert_int_equal(rig_counter(r, "gpu-fallbacks"), 0);
    rig_close(r);

    nz_processor *processor = processor_for(NZ_RECORD_POINTS, "");
    const nz_record *record;
    image.shape.flags = 0;
    assert_ok(nz_process(processor, &image, NULL, &record));
    assert_fallback(processor, NZ_FALLBACK_SLOWER, "ordinary memory");
    nz_processor_destroy(processor);
    assert_int_equal(stand_in_calls(NULL), 0);
}

TEST(only_a_new_plan_chooses_again)
{
    nz_shape shape = {"GRAY8", 1920, 1080, NZ_SHAPE_ORDINARY_MEMORY};
    nz_processor *processor =
        processor_for(NZ_RECORD_POINTS, "threads=1 reference=local roi=0,0,9,9 capacity=9");
    assert_ok(nz_processor_prepare(processor, &shape));
    assert_ok(nz_processor_set(processor, "roi", NULL));
    assert_ok(nz_processor_set(processor, "sigma", "5"));
    assert_fallback(processor, NZ_FALLBACK_SLOWER, "");
    assert_ok(nz_processor_set(processor, "capacity", "10"));
    assert_fallback(processor, NZ_FALLBACK_NONE, "");
    assert_ok(nz_processor_set(processor, "sigma", "0"));
    assert_fallback(processor, NZ_FALLBACK_NONE, "");
    assert_ok(nz_processor_set(processor, "reference", "none"));
    assert_fallback(processor, NZ_FALLBACK_SLOWER, "");
    nz_processor_destroy(processor);
}

TEST(slots_that_were_asked_for_stay_on_the_gpu)
{
    static const char *const starts[] = {"", "simd=none", "backend=cpu"};
    for (size_t i = 0; i < LENGTH(starts); i++) {
        nz_shape shape = {"GRAY8", 640, 480, NZ_SHAPE_ORDINARY_MEMORY};
        nz_processor *processor = processor_for(NZ_RECORD_POINTS, starts[i]);
        nz_settings *plain = auto_settings("capacity=9");
        assert_ok(nz_processor_prepare(processor, &shape));
        shape.flags = 0;
        assert_ok(nz_processor_prepare(processor, &shape));
        assert_ok(nz_processor_update(processor, plain));
        assert_fallback(processor, NZ_FALLBACK_NONE, "");
        nz_settings_destroy(plain);
        nz_processor_destroy(processor);
    }
}

typedef enum cause {
    DEVICE_FRAME,
    DEVICE_MASK,
    SLOTS,
    SLOTS_ON_A_FULL_GPU,
} cause;

static nz_device_array *on_device(nz_image *image, size_t bytes)
{
    nz_device_array *array;
    assert_ok(nz_device_array_create("uint8", 1, (int64_t[]){(int64_t)bytes}, &array));
    assert_ok(nz_device_array_write(array, image->planes[0], bytes, NULL));
    image->planes[0] = nz_device_array_pointer(array);
    image->shape.flags = NZ_SHAPE_ON_DEVICE;
    return array;
}

TEST(a_frame_that_finds_the_gpu_full_says_so_and_may_come_again)
{
    nz_processor *processor = processor_for(NZ_RECORD_POINTS, "reference=previous");
    nz_image image = {{"GRAY8", 2, 1}, {(uint8_t[]){3, 7}}};
    const nz_record *record;
    assert_ok(nz_process(processor, &image, NULL, &record));
    image.planes[0] = (uint8_t[]){3, 9};
    nz_device_array *array = on_device(&image, 2);

    stand_in_fail("cuMemAlloc", 1, OUT_OF_MEMORY, false);
    assert_int_equal(nz_process(processor, &image, NULL, &record), NZ_ERROR_MEMORY);
    assert_non_null(strstr(nz_last_error(), "out of memory"));
    assert_ok(nz_process(processor, &image, NULL, &record));
    assert_points(&record->points, "(1,0,9)");
    assert_fallback(processor, NZ_FALLBACK_NONE, "");
    nz_device_array_release(array);
    nz_processor_destroy(processor);
}

static void compare_with_the_cpu_alone(const char *format, const char *rule, cause why)
{
    static uint32_t pixels[HEIGHT * WIDTH];
    nz_image mask = image_of("uint8", 2, 1, (uint8_t[]){1, 1});
    nz_shape shape = {format, WIDTH, HEIGHT, NZ_SHAPE_ORDINARY_MEMORY};
    nz_processor *moving = processor_for(NZ_RECORD_POINTS, rule);
    nz_processor *staying = processor_for(NZ_RECORD_POINTS, rule);
    assert_ok(nz_processor_set(staying, "backend", "cpu"));
    assert_ok(nz_processor_set(moving, "stretch-mask", "true"));
    assert_ok(nz_processor_set_table(moving, "mask", &mask));
    assert_ok(nz_processor_prepare(moving, &shape));
    shape.flags = 0;

    for (uint32_t frame = 0, seed = 1; frame < 6; frame++) {
        for (size_t i = 0; i < LENGTH(pixels); i++)
            pixels[i] = (seed = seed * 1664525 + 1013904223) >> 2;
        nz_image image = {shape, {pixels}};
        nz_device_array *array = NULL;
        const nz_record *wanted, *found;
        assert_ok(nz_process(staying, &image, NULL, &wanted));
        if (frame == 3) {
            assert_fallback(moving, NZ_FALLBACK_SLOWER, "");
            if (why == SLOTS_ON_A_FULL_GPU)
                stand_in_fail("cuMemAlloc", 1, OUT_OF_MEMORY, false);
            if (why <= DEVICE_MASK)
                array = why == DEVICE_MASK ? on_device(&mask, 2) : on_device(&image, sizeof pixels);
            if (why != DEVICE_FRAME)
                assert_ok(why == DEVICE_MASK ? nz_processor_set_table(moving, "mask", &mask)
                                             : nz_processor_prepare(moving, &shape));
        }
        assert_ok(nz_process(moving, &image, NULL, &found));
        assert_same_points(&wanted->points, &found->points);
        assert_int_equal(found->flags, 0);
        assert_true(frame == 0 || found->points.count > 0);
        nz_device_array_release(array);
    }
    bool has_failed = why == SLOTS_ON_A_FULL_GPU;
    assert_fallback(moving, has_failed ? NZ_FALLBACK_FAULT : NZ_FALLBACK_NONE,
                    has_failed ? "out of memory" : "");
    assert_int_equal(nz_processor_counter(moving, "frames"), 6);
    nz_processor_destroy(moving);
    nz_processor_destroy(staying);
    assert_int_equal(stand_in_live(), 0);
}

TEST(a_stream_moves_to_the_gpu_with_its_history)
{
    static const char *const jobs[][2] = {
        {"GRAY8", "reference=previous min=60 overflow=strongest capacity=99"},
        {"GRAY8", "reference=average min=60 value=signal"},
        {"GRAY8", "reference=adaptive min=60 follow-exposure=true"},
        {"GRAY16_LE", "reference=average min=9000 value=signal"},
        {"GRAY16_LE", "reference=adaptive min=9000"},
        {"int32", "reference=average min=2e8 value=signal"},
        {"float32", "reference=average min=1e-9 value=signal"},
    };
    for (size_t i = 0; i < LENGTH(jobs); i++)
        for (cause why = DEVICE_FRAME; why <= SLOTS_ON_A_FULL_GPU; why++)
            compare_with_the_cpu_alone(jobs[i][0], jobs[i][1], why);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(ordinary_memory_goes_by_the_rule_the_threads_and_the_machine,
                               heal_driver),
        cmocka_unit_test_setup(a_limit_that_only_cuda_fits_is_no_error, heal_driver),
        cmocka_unit_test_setup(the_faster_cpu_is_no_fault_and_never_starts_cuda, heal_driver),
        cmocka_unit_test_setup(only_a_new_plan_chooses_again, heal_driver),
        cmocka_unit_test_setup(slots_that_were_asked_for_stay_on_the_gpu, heal_driver),
        cmocka_unit_test_setup(a_frame_that_finds_the_gpu_full_says_so_and_may_come_again,
                               heal_driver),
        cmocka_unit_test_setup(a_stream_moves_to_the_gpu_with_its_history, heal_driver),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
