/* The caller's device memory: arrays, and compaction on the caller's stream. */
#include "lib/cuda/placement.h"
#include "tests/lib/harness.h"

#define SHAPE(...) LENGTH(((int64_t[]){__VA_ARGS__})), ((int64_t[]){__VA_ARGS__})

static nz_device_array *array_of(const char *type, int64_t count, const void *items)
{
    nz_device_array *array;
    assert_ok(nz_device_array_create(type, 1, &count, &array));
    if (items)
        assert_ok(nz_device_array_write(array, items, (size_t)count, NULL));
    return array;
}

static nz_image device_image(const char *format, uint64_t width, uint64_t height,
                             const nz_device_array *array)
{
    return (nz_image){{format, width, height, NZ_SHAPE_ON_DEVICE},
                      {nz_device_array_pointer(array)}};
}

/* Room for four points and their counts, in words that start as 77. */
enum {
    COORDS = 0,
    VALUES = 4,
    COUNT = 8,
    TOTAL = 9,
    WORDS = 10
};

static nz_device_points points_in(nz_device_array *words, uint32_t capacity)
{
    assert_ok(nz_device_array_fill(words, 77, NULL));
    uint32_t *first = nz_device_array_pointer(words);
    return (nz_device_points){first + COORDS, first + VALUES, first + COUNT, first + TOTAL,
                              capacity};
}

TEST(a_pitched_image_is_compacted_on_the_callers_stream)
{
    uint8_t pixels[256 + 3];
    memset(pixels, 255, sizeof pixels);
    memcpy(pixels, (uint8_t[]){0, 5, 0}, 3);
    memcpy(pixels + 256, (uint8_t[]){7, 0, 9}, 3);
    nz_device_array *frame = array_of("uint8", sizeof pixels, pixels);
    nz_device_array *words = array_of("uint32", WORDS, NULL);
    nz_image image = device_image("GRAY8", 3, 2, frame);
    image.strides[0] = 256;
    nz_gpu callers;
    assert_ok(nz_gpu_open(nz_compact_kernels, &callers));
    rig r = rig_for(image.shape, "");

    uint32_t found[WORDS];
    nz_device_points points = points_in(words, 4);
    assert_ok(nz_compact_on_stream(r.compactor, &image, &points, callers.stream));
    assert_ok(nz_device_array_read(words, found, WORDS, callers.stream));
    assert_memory_equal(found,
                        ((uint32_t[]){1, 1 << 16, 1 << 16 | 2, 77, 0x090705, 77, 77, 77, 3, 3}),
                        sizeof found);

    points = points_in(words, 2);
    assert_ok(nz_compact_on_stream(r.compactor, &image, &points, callers.stream));
    /* On the compactor's own stream, which must wait its turn. */
    assert_points(rig_run(r, &image), "(1,0,5) (0,1,7) (2,1,9)");
    assert_ok(nz_device_array_read(words, found, WORDS, NULL));
    assert_memory_equal(found, ((uint32_t[]){1, 1 << 16, 77, 77, 0x0705, 77, 77, 77, 2, 3}),
                        sizeof found);
    assert_int_equal(rig_counter(r, "frames-direct"), 3);
    rig_close(r);
    nz_gpu_close(&callers);
    nz_device_array_release(frame);
    nz_device_array_release(words);
}

/* gpusim runs work only when something waits for it, so a missing dependency shows. */
TEST(a_device_image_is_read_behind_the_default_stream)
{
    nz_device_array *frame = array_of("uint8", 4, (uint8_t[]){0, 0, 0, 0});
    nz_image image = device_image("GRAY8", 4, 1, frame);
    nz_gpu callers;
    assert_ok(nz_gpu_open(nz_compact_kernels, &callers));
    rig r = rig_for(image.shape, "");
    assert_true(nz_gpu_enter_quietly(&callers));
    assert_ok(nz_gpu_leave(NZ_CU(cuMemsetD8Async, nz_address_of(image.planes[0]) + 1, 9, 2, NULL)));
    assert_points(rig_run(r, &image), "(1,0,9) (2,0,9)");
    rig_close(r);
    nz_gpu_close(&callers);
    nz_device_array_release(frame);
}

TEST(each_frame_says_where_it_lies_and_which_stream_makes_it)
{
    for (uint32_t flags = 0; flags <= NZ_SHAPE_ON_DEVICE; flags += NZ_SHAPE_ON_DEVICE) {
        nz_device_array *frame = array_of("uint8", 4, (uint8_t[]){0, 0, 0, 0});
        nz_image on_device = device_image("GRAY8", 4, 1, frame);
        nz_image on_host = image_of("GRAY8", 4, 1, (uint8_t[]){3, 0, 0, 0});
        nz_gpu callers;
        assert_ok(nz_gpu_open(nz_compact_kernels, &callers));
        on_device.stream = callers.stream;
        rig r = rig_for((nz_shape){"GRAY8", 4, 1, flags}, "reference=previous");
        assert_points(rig_run(r, &on_host), "");
        assert_ok(NZ_IN_CONTEXT(&callers, NZ_CU(cuMemsetD8Async, nz_address_of(on_device.planes[0]),
                                                3, 2, callers.stream)));
        assert_points(rig_run(r, &on_device), "(1,0,3)");
        assert_points(rig_run(r, &on_host), "(1,0,0)");
        assert_int_equal(rig_counter(r, "extra-bytes") > 0, flags != 0);
        on_host.stream = callers.stream;
        assert_refused(nz_compact(r.compactor, &on_host, r.list), NZ_ERROR_ARGUMENT, "stream");
        rig_close(r);
        nz_gpu_close(&callers);
        nz_device_array_release(frame);
    }
}

static CUresult report_capture(CUstream stream, int *status)
{
    (void)stream;
    *status = 1;
    return CUDA_SUCCESS;
}

TEST(a_stream_under_capture_is_refused)
{
    nz_device_array *words = array_of("uint32", WORDS, NULL);
    nz_image image = device_image("int32", 1, 1, words);
    nz_device_points points = points_in(words, 1);
    rig r = rig_for(image.shape, "");
    nz_driver real = nz_cu;
    nz_cu.cuStreamIsCapturing = report_capture;
    nz_status status = nz_compact_on_stream(r.compactor, &image, &points, NULL);
    nz_cu = real;
    assert_refused(status, NZ_ERROR_ARGUMENT, "outside the capture");
    rig_close(r);
    nz_device_array_release(words);
}

TEST(a_device_job_plans_no_mirror)
{
    nz_settings *settings = settings_from("list-slots=0");
    nz_plan plan;
    assert_ok(nz_plan_compactor(
        &(nz_shape){"int32", 50000000, 1, NZ_SHAPE_ARRAY | NZ_SHAPE_ON_DEVICE}, settings, &plan));
    assert_in_range(plan.total_bytes, 1, 40000);
    nz_settings_destroy(settings);
}

/* The arrays are exact in size, so that the simulators see any byte read beyond either end. */
TEST(no_load_leaves_the_callers_allocation)
{
    static uint8_t pixels[4200];
    memset(pixels, 1, sizeof pixels);
    const int64_t sizes[] = {2, 15, 17, 33, 4095, 4097, 4113};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        nz_device_array *array = array_of("uint8", sizes[i], pixels);
        nz_image image = device_image("uint8", (uint64_t)sizes[i] - 1, 1, array);
        image.planes[0] = (const uint8_t *)image.planes[0] + 1;
        rig r = rig_for(image.shape, "");
        assert_int_equal(rig_run(r, &image)->count, sizes[i] - 1);
        rig_close(r);
        nz_device_array_release(array);
    }
}

TEST(a_device_table_is_used_in_place)
{
    nz_device_array *map = array_of("float32", 2, (float[]){5.5F, 5.5F});
    nz_image table = device_image("float32", 2, 1, map);
    nz_image image = image_of("GRAY8", 2, 1, (uint8_t[]){5, 6});
    nz_settings *settings = settings_from("");
    assert_ok(nz_settings_set_table(settings, "min-map", &table));
    rig r = rig_with(image.shape, settings);
    assert_points(rig_run(r, &image), "(1,0,6)");
    assert_ok(nz_device_array_fill(map, 5, NULL));
    assert_points(rig_run(r, &image), "(0,0,5) (1,0,6)");
    assert_int_equal(rig_counter(r, "arena-bytes"), nz_compactor_plan(r.compactor)->total_bytes);
    rig_close(r);
    nz_device_array_release(map);
}

/* Wide enough for whole chunks, and each table fills an allocation that ends unaligned. */
TEST(a_wide_device_table_may_be_rewritten_between_frames)
{
    enum {
        WIDTH = 333,
        HEIGHT = 41,
        PIXELS = WIDTH * HEIGHT
    };
    static uint8_t pixels[PIXELS];
    memset(pixels, 9, sizeof pixels);
    nz_image image = image_of("GRAY8", WIDTH, HEIGHT, pixels);
    for (int i = 0; i < 4; i++) {
        bool is_mask = i % 2;
        nz_device_array *array = array_of("uint8", PIXELS, pixels);
        nz_image table = device_image("uint8", WIDTH, HEIGHT, array);
        nz_settings *settings = settings_from(i < 2 ? "min=0" : "min=0 reference=local");
        assert_ok(nz_settings_set_table(settings, is_mask ? "mask" : "min-map", &table));
        rig r = rig_with(image.shape, settings);
        assert_ok(nz_device_array_fill(array, is_mask ? 10 : 0, NULL));
        assert_int_equal(rig_run(r, &image)->total, PIXELS);
        assert_ok(nz_device_array_fill(array, is_mask ? 0 : 10, NULL));
        assert_int_equal(rig_run(r, &image)->total, 0);
        rig_close(r);
        nz_device_array_release(array);
    }
}

TEST(memory_that_would_fault_is_refused)
{
    static uint16_t on_host[4];
    nz_device_array *array = array_of("uint16", 4, on_host),
                    *words = array_of("uint32", WORDS, NULL);
    nz_image image = device_image("uint16", 2, 1, array), bad = image;
    nz_device_points points = points_in(words, 2);
    rig r = rig_for(image.shape, "");
    bad.planes[0] = on_host;
    assert_refused(nz_compact(r.compactor, &bad, r.list), NZ_ERROR_ARGUMENT, "not device memory");
    bad.planes[0] = (const uint8_t *)image.planes[0] + 1;
    assert_refused(nz_compact(r.compactor, &bad, r.list), NZ_ERROR_ARGUMENT, "not aligned");
    points.values = on_host;
    assert_refused(nz_compact_on_stream(r.compactor, &image, &points, NULL), NZ_ERROR_ARGUMENT,
                   "values reaches");
    assert_refused(try_create(image.shape, "backend=cpu"), NZ_ERROR_ARGUMENT, "device memory");
    assert_points(rig_run(r, &image), "");
    rig_close(r);
    nz_device_array_release(array);
    nz_device_array_release(words);
}

TEST(random_arrays_follow_their_seed_range_and_density)
{
    enum {
        ITEMS = 20000
    };
    static int32_t items[3][ITEMS];
    nz_device_array *array = array_of("int32", ITEMS, NULL);
    for (int i = 0; i < 3; i++) {
        assert_ok(nz_device_array_randomize(array, i / 2, -4, -1, 0.25, NULL));
        assert_ok(nz_device_array_read(array, items[i], ITEMS, NULL));
    }
    assert_memory_equal(items[0], items[1], sizeof items[0]);
    assert_memory_not_equal(items[0], items[2], sizeof items[0]);
    int seen[5] = {0};
    for (int i = 0; i < ITEMS; i++) {
        assert_in_range(-items[0][i], 0, 4);
        seen[-items[0][i]]++;
    }
    for (int value = 1; value <= 4; value++)
        assert_in_range(seen[value], 1100, 1400);
    assert_refused(nz_device_array_fill(array, 0.5, NULL), NZ_ERROR_ARGUMENT, "int32 cannot hold");
    nz_device_array_release(array);

    float floats[1000], sum = 0;
    array = array_of("float32", 1000, NULL);
    assert_ok(nz_device_array_randomize(array, 1, 2, 3, 1, NULL));
    assert_ok(nz_device_array_read(array, floats, 1000, NULL));
    for (int i = 0; i < 1000; i++) {
        assert_true(floats[i] >= 2 && floats[i] <= 3);
        sum += floats[i];
    }
    assert_in_range(sum, 2450, 2550);
    nz_device_array_release(array);
}

static void count_release(void *releases)
{
    ++*(int *)releases;
}

TEST(a_strided_view_is_an_image_or_can_be_copied_to_one)
{
    int32_t items[24];
    for (int i = 0; i < 24; i++)
        items[i] = i;
    nz_device_array *whole = array_of("int32", 24, items), *view, *packed;
    int32_t *first = nz_device_array_pointer(whole);
    int releases = 0;

    assert_ok(nz_device_array_wrap(first + 3, "int32", SHAPE(2, 2), (int64_t[]){48, -8},
                                   count_release, &releases, &view));
    assert_compacts((nz_image){{"int32", 2, 2, NZ_SHAPE_ARRAY | NZ_SHAPE_ON_DEVICE},
                               {nz_device_array_pointer(view)},
                               {48},
                               -8},
                    "", "3 1 15 13");
    nz_device_array_release(nz_device_array_retain(view));
    assert_int_equal(releases, 0);
    nz_device_array_release(view);
    assert_int_equal(releases, 1);

    assert_ok(nz_device_array_wrap(first + 1, "int32", SHAPE(2, 2, 2), (int64_t[]){48, 16, 4}, NULL,
                                   NULL, &view));
    assert_refused(nz_device_array_read(view, items, 8, NULL), NZ_ERROR_ARGUMENT, "C order");
    assert_ok(nz_device_array_create("int32", SHAPE(2, 2, 2), &packed));
    assert_ok(nz_device_array_copy(packed, view, NULL));
    assert_ok(nz_device_array_read(packed, items, 8, NULL));
    assert_memory_equal(items, ((int32_t[]){1, 2, 5, 6, 13, 14, 17, 18}), 8 * sizeof *items);
    nz_device_array_release(packed);
    nz_device_array_release(view);

    assert_refused(
        nz_device_array_wrap(items, "int32", SHAPE(24), NULL, count_release, &releases, &view),
        NZ_ERROR_ARGUMENT, "not device memory");
    assert_int_equal(releases, 1);
    assert_refused(nz_device_array_create("int32", SHAPE(1LL << 40, 1LL << 40), &view),
                   NZ_ERROR_LIMIT, "no memory could hold");
    nz_device_array_release(whole);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pitched_image_is_compacted_on_the_callers_stream),
        cmocka_unit_test(a_device_image_is_read_behind_the_default_stream),
        cmocka_unit_test(each_frame_says_where_it_lies_and_which_stream_makes_it),
        cmocka_unit_test(a_stream_under_capture_is_refused),
        cmocka_unit_test(a_device_job_plans_no_mirror),
        cmocka_unit_test(no_load_leaves_the_callers_allocation),
        cmocka_unit_test(a_device_table_is_used_in_place),
        cmocka_unit_test(a_wide_device_table_may_be_rewritten_between_frames),
        cmocka_unit_test(memory_that_would_fault_is_refused),
        cmocka_unit_test(random_arrays_follow_their_seed_range_and_density),
        cmocka_unit_test(a_strided_view_is_an_image_or_can_be_copied_to_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
