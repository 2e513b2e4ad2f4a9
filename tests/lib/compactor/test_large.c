/* Tens of millions of samples: more than one launch, and more than 16 bits of anything. */
#include "tests/lib/harness.h"

#include <malloc.h>

static nz_image flat_array(const int32_t *samples, size_t count)
{
    return (nz_image){{"int32", count, 1, NZ_SHAPE_ARRAY}, {samples}};
}

static void assert_equals_a_plain_loop(const nz_points *points, const int32_t *samples,
                                       size_t count)
{
    const int32_t *values = points->values;
    const uint32_t *indices = points->coords;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!samples[i])
            continue;
        if (kept == points->count || values[kept] != samples[i] || indices[kept] != i)
            fail_msg("point %zu of %u should be sample %zu", kept, points->count, i);
        kept++;
    }
    assert_int_equal(points->total, kept);
}

static void check_array_of(size_t count)
{
    int32_t *samples = calloc(count, sizeof *samples);
    nz_image image = flat_array(samples, count);
    rig r = rig_for(image.shape, "coords=index");
    for (int32_t i = 32; i < 65000; i += 1024)
        samples[i] = i;
    assert_int_equal(rig_run(r, &image)->count, 64);
    assert_equals_a_plain_loop(nz_list_points(r.list), samples, count);

    const size_t few[] = {0, count / 2, count - 1};
    memset(samples, 0, 65000 * sizeof *samples);
    for (int i = 0; i < 3; i++)
        samples[few[i]] = i + 1;
    assert_equals_a_plain_loop(rig_run(r, &image), samples, count);

    for (size_t i = 0; i < count; i++)
        samples[i] = samples[i] ? 0 : (int32_t)i;
    assert_int_equal(rig_run(r, &image)->count, count - 3);
    assert_equals_a_plain_loop(nz_list_points(r.list), samples, count);
    rig_close(r);
    free(samples);
}

TEST(three_million)
{
    check_array_of(3000000);
}

TEST(ten_and_fifty_million)
{
    check_array_of(10000000);
    check_array_of(50000000);
}

static size_t heap_in_use(void)
{
#if __GLIBC_PREREQ(2, 33)
    struct mallinfo2 heap = mallinfo2();
#else
    struct mallinfo heap = mallinfo();
#endif
    return (size_t)heap.uordblks + (size_t)heap.hblkhd;
}

static void assert_flat_memory(size_t count, int frames)
{
    int32_t *empty = calloc(count, sizeof *empty), *full = malloc(count * sizeof *full);
    memset(full, 1, count * sizeof *full);
    nz_image images[] = {flat_array(empty, count), flat_array(full, count)};
    rig r = rig_for(images[0].shape, "");
    rig_run(r, &images[1]);
    size_t before = heap_in_use();
    for (int i = 0; i < frames; i++)
        assert_int_equal(rig_run(r, &images[i % 2])->count, i % 2 ? count : 0);
    size_t after = heap_in_use();
    rig_close(r);
    free(empty);
    free(full);
    if (before == 0) /* a sanitizer has the heap */
        skip();
    assert_in_range(after, 0, before);
}

TEST(a_thousand_frames_empty_and_full_by_turns_take_no_memory)
{
    assert_flat_memory(5000, 1000);
}

TEST(a_loop_over_three_million_takes_no_memory)
{
    assert_flat_memory(3000000, on_cuda() ? 20 : 200);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(three_million),
        cmocka_unit_test(ten_and_fifty_million),
        cmocka_unit_test(a_thousand_frames_empty_and_full_by_turns_take_no_memory),
        cmocka_unit_test(a_loop_over_three_million_takes_no_memory),
    };
    const struct CMUnitTest shortest[] = {cmocka_unit_test(three_million)};
    if (argc > 1 && strcmp(argv[1], "three_million") == 0)
        return cmocka_run_group_tests(shortest, NULL, NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
