/* Every tuned path against the scalar reference. NZ_TEST_EFFORT=N runs N times the random jobs. */
#include "random_job.h"

#include "guarded.h"
#include "lib/cpu/passes.h"

#include <stdlib.h>

static uint32_t avx512; /* the level under test */

static uint32_t effort(void)
{
    const char *text = getenv("NZ_TEST_EFFORT");
    return text ? (uint32_t)strtoul(text, NULL, 10) : 1;
}

static void check(nz_job job, uint32_t threads, uint32_t seed)
{
    nz_cpu *cpu = start_cpu(&job, threads, avx512);
    bool is_tuned = !strstr(nz_cpu_backend.describe(cpu), "scalar");
    bool matches = matches_reference(cpu, job);
    /* Again, with more of the table filled, or from the last cut. */
    if (job.rule.keeps_strongest || (job.rule.class_count && !job.history))
        matches &= matches_reference(cpu, job);
    nz_cpu_destroy(cpu);
    guarded_free_all();
    if (!is_tuned)
        skip();
    if (!matches)
        fail_msg("seed %u: %ux%u, type %d, load %d, reference %d, %u threads", seed, job.rule.width,
                 job.rule.height, job.rule.type, job.rule.load, job.rule.reference, threads);
}

/* Rows of whole words have loops of their own. */
static void rows_of_whole_words(void **state)
{
    (void)state;
    for (uint32_t seed = 0; seed < 200; seed++) {
        seed_random(seed);
        uint32_t width = 64 * (1 + random_below(6));
        nz_job job = plain_job(width, 30, NZ_U8, random_below(1001) >> random_below(6));
        job.rule.range = (nz_range){random_below(128), random_below(129), seed & 1};
        job.rule.invert = seed >> 1 & 1;
        check(job, 1, seed);
        check(random_job(width, 1 + random_below(5)), 1, seed);
    }
}

/* Every width, because the ends of rows are where vector code breaks. */
static void every_small_width(void **state)
{
    (void)state;
    static const uint32_t densities[] = {10, 40, 500, 1000};
    for (uint32_t seed = 0; seed < 260 * 4; seed++) {
        seed_random(seed);
        uint32_t width = 1 + seed / 4;
        uint8_t type = (uint8_t)(1 + seed % 4);
        check(plain_job(width, 1 + random_below(5), type, densities[random_below(4)]), 1, seed);
        check(random_job(width, 1 + random_below(5)), 1, seed);
    }
}

static void every_density(void **state)
{
    (void)state;
    for (uint32_t per_mille = 0; per_mille <= 1000; per_mille += 1 + per_mille / 4)
        for (uint32_t type = NZ_U8; type <= NZ_F32; type++) {
            seed_random(per_mille + type);
            check(plain_job(1000, 20, (uint8_t)type, per_mille), 1, per_mille + type);
        }
}

static void check_random_jobs(uint32_t first_seed, uint32_t count, uint32_t pixels, bool threaded)
{
    for (uint32_t seed = first_seed; seed < first_seed + count * effort(); seed++) {
        seed_random(seed);
        /* From one column to one row, with every magnitude as likely. */
        uint32_t width = 1 + random_below(pixels >> random_below(15));
        uint32_t threads = threaded ? random_below(6) : 1;
        nz_job job = random_job(width, pixels / width);
        if (!avx512 || job.rule.type == NZ_U8) /* the others would take the same path again */
            check(job, threads, seed);
        guarded_free_all();
    }
}

static void random_jobs_of_several_strips(void **state)
{
    (void)state;
    check_random_jobs(1000000, 400, 20000, false);
}

static void random_jobs_on_threads(void **state)
{
    (void)state;
    check_random_jobs(2000000, 40, 280000, true);
}

/* Each frame starts from the cut of one with other samples, which often tie. */
static void strongest_points_of_changing_frames(void **state)
{
    (void)state;
    static const uint32_t edges[] = {0,          NZ_SIGN_BIT, 1,          NZ_SIGN_BIT + 1,
                                     0x7f800000, 0xff800000,  0x7fc00000, 0x7fffffff,
                                     0xfffffffe, 0xffffffff};
    for (uint32_t seed = 0; seed < 48 * effort(); seed++) {
        seed_random(seed);
        uint32_t width = 1 + random_below(600), pixels = 12000 / width * width;
        nz_job job = plain_job(width, pixels / width, (uint8_t)(1 + seed % 4), 1000);
        uint32_t size = nz_type_size(job.rule.type);
        job.rule.keeps_strongest = true;
        job.capacity = 1 + random_below(4000 >> random_below(10));
        nz_cpu *cpu = start_cpu(&job, 1, avx512);
        for (uint32_t frame = 0; frame < 8; frame++) {
            job.rule.invert = random_below(4) == 0;
            if (!matches_reference(cpu, job))
                fail_msg("seed %u, frame %u", seed, frame);
            uint32_t first = random_below(10), kinds = 1 + random_below(4);
            uint32_t spread = 1U << random_below(3) * random_below(8);
            for (uint32_t i = random_below(2) * random_below(pixels); i < pixels; i++)
                nz_write((uint8_t *)job.stored.first, i, size,
                         edges[(first + random_below(kinds)) % 10] + random_below(spread));
        }
        nz_cpu_destroy(cpu);
        guarded_free_all();
    }
}

/* These widths fill a tile with the most words, or the most rows, that it can have. */
static void full_frames_fit_the_scratch(void **state)
{
    (void)state;
    static const uint32_t widths[] = {1, 127, 128, 129, 4097, 8193, 65537};
    for (uint32_t i = 0; i < 4 * sizeof widths / sizeof *widths; i++) {
        seed_random(i);
        uint32_t width = widths[i / 4];
        nz_job job = plain_job(width, 140000 / width, NZ_U8, 1000);
        if (i & 2)
            job.mask = job.stored;
        check(job, 1 + i % 2, i);
    }
}

/* The vector code divides in floats: try each chroma against each value, in each sector. */
static void every_saturation_and_hue_divisor(void **state)
{
    (void)state;
    for (uint32_t seed = 0; seed < 24; seed++) {
        seed_random(seed);
        nz_job job = plain_job(256, 256, NZ_U8, 1000);
        uint8_t *ramp = guarded_bytes(256, true);
        for (int i = 0; i < 256; i++)
            ramp[i] = (uint8_t)i;
        job.color[seed % 3] = (nz_plane){ramp, 0, 1, NZ_U8};
        job.color[(seed + 1) % 3] = (nz_plane){ramp, 1, 0, NZ_U8};
        job.color[(seed + 2) % 3] = job.stored;
        choose_color_rule(&job, false);
        check(job, 1, seed);
    }
}

static void every_mix_of_tables(void **state)
{
    (void)state;
    for (uint32_t seed = 0; seed < 32 * 16 * effort(); seed++) {
        seed_random(seed);
        check(table_job(128 + random_below(400), 4, seed % 32), 1, seed);
    }
}

static void colour_in_every_format_of_bytes(void **state)
{
    (void)state;
    for (uint32_t seed = 0; nz_format_name(seed / 8 / effort()); seed++) {
        const nz_format *format = nz_format_find(nz_format_name(seed / 8 / effort()));
        if (format->family == NZ_FAMILY_GREY || format->type != NZ_SAMPLE_UINT8)
            continue;
        seed_random(seed);
        uint32_t width =
            seed % 8 ? 60 + random_below(seed % 2 ? 80 : 2200) : 8190 + random_below(140);
        uint32_t height = seed % 25 ? 1 + random_below(20000 / width) : 150000 / width;
        check(color_job(format, width, height), seed % 25 ? 1 : 3, seed);
    }
}

static void channels_of_every_format_of_bytes(void **state)
{
    (void)state;
    for (uint32_t seed = 0; nz_format_name(seed / 12 / effort()); seed++) {
        const nz_format *format = nz_format_find(nz_format_name(seed / 12 / effort()));
        if (format->family == NZ_FAMILY_GREY || format->type != NZ_SAMPLE_UINT8)
            continue;
        seed_random(seed);
        uint32_t width = 1 + random_below(seed % 3 ? 140 : 2200);
        check(channel_job(format, width, 1 + (seed % 6 ? random_below(4) : 24000 / width)), 1,
              seed);
    }
}

/* Luma's weights are split up, in another way for each instruction set. */
static void luma_of_every_colour(void **state)
{
    (void)state;
    static uint8_t pixels[65536][3], lumas[65536];
    nz_job job = {.rule = {65536, 1, {0, 0, 65536, 1}, {0, 255}, NZ_U8, NZ_LOAD_LUMA, .depth = 8},
                  .values = lumas,
                  .capacity = 65536};
    for (size_t i = 0; i < 3; i++)
        job.color[i] = (nz_plane){&pixels[0][i], sizeof pixels, 3, NZ_U8};
    nz_cpu *cpu = start_cpu(&job, 1, avx512);
    for (int32_t blue = 0; blue<256; blue += effort()> 1 ? 1 : 15) {
        for (int32_t i = 0; i < 65536; i++)
            memcpy(pixels[i], (uint8_t[]){(uint8_t)i, (uint8_t)(i >> 8), (uint8_t)blue}, 3);
        assert_int_equal(nz_cpu_run(cpu, &job).total, 65536);
        for (int32_t i = 0; i < 65536; i++)
            if (lumas[i] != nz_channel_of(NZ_LOAD_LUMA, (nz_rgb){{i & 255, i >> 8, blue}}))
                fail_msg("red %d, green %d, blue %d", i & 255, i >> 8, blue);
    }
    nz_cpu_destroy(cpu);
    guarded_free_all();
}

/* Wide enough for several bands, and tall enough for sigma to space its probes. */
static void local_means_in_bands(void **state)
{
    (void)state;
    for (uint32_t seed = 0; seed < 32 * effort(); seed++) {
        seed_random(seed);
        uint32_t width = 1900 + random_below(400);
        check(local_job(width, seed % 8 ? 12 : 70), seed % 8 ? 1 : 2, seed);
    }
}

/*
 * Every level of one key at a time, by arithmetic and then by its entry. From an effort of 64,
 * that is all 2^24 colours under each rule.
 */
static void every_level_of_an_entry(void **state)
{
    (void)state;
    static uint8_t planes[3][256];
    uint32_t key_step = effort() < 64 ? 64 / effort() * 2 + 1 : 1;
    for (uint32_t seed = 0; seed < 16; seed++) {
        seed_random(seed);
        nz_job job = {.rule = {.width = 256, .height = 1, .roi = {0, 0, 256, 1}, .type = NZ_U8}};
        for (size_t i = 0; i < 3; i++)
            job.color[i] = (nz_plane){planes[i], 256, 1, NZ_U8, .x_shift = i && seed % 4 == 1};
        bool is_yuv = seed % 2;
        choose_color_rule(&job, is_yuv);
        nz_cpu *cpu = start_cpu(&job, 1, avx512);
        for (uint32_t key = seed % key_step; key < 65536; key += key_step) {
            for (uint32_t level = 0; level < 256; level++) {
                planes[!is_yuv][level] = (uint8_t)level;
                planes[is_yuv][level] = (uint8_t)(key + (is_yuv ? 0 : level));
                planes[2][level] = (uint8_t)((key >> 8) + (is_yuv ? 0 : level));
            }
            uint8_t expected[256], found[256];
            job.capacity = 256;
            job.values = expected;
            uint32_t total = nz_scalar_passes.compact(NULL, &job);
            job.values = found;
            for (int frame = 0; frame < 2; frame++) { /* the first asks for the entry */
                assert_int_equal(nz_cpu_run(cpu, &job).total, total);
                assert_memory_equal(found, expected, total);
            }
        }
        nz_cpu_destroy(cpu);
        guarded_free_all();
    }
}

/* To the reference, a kind that it does not know is a history that never changes. */
static void a_new_feature_is_left_to_the_reference(void **state)
{
    (void)state;
    seed_random(0);
    nz_job job = plain_job(256, 4, NZ_U8, 1000);
    static const uint8_t zeros[2 * 256 * 4];
    static uint8_t history[sizeof zeros];
    job.rule.reference = NZ_REFERENCE_ADAPTIVE + 1;
    job.history = job.next_history = history;
    nz_cpu *cpu = start_cpu(&job, 1, avx512);
    assert_int_equal(nz_cpu_run(cpu, &job).total, 256 * 4);
    assert_memory_equal(history, zeros, sizeof zeros);
    nz_cpu_destroy(cpu);
    guarded_free_all();
}

/* 8 GiB of int32, mapped but never written except at the ends. */
static void the_longest_array(void **state)
{
    (void)state;
    seed_random(0);
    nz_job job = plain_job(1, 1, NZ_I32, 0);
    const uint32_t length = INT32_MAX, tail = 200000;
    int32_t *array = (void *)guarded_bytes((size_t)length * 4, true);
    array[length - tail] = 7;
    array[length - 1] = -9;
    job.stored = (nz_plane){(uint8_t *)array, (int64_t)length * 4, 4, NZ_I32};
    job.rule.width = job.row_weight = length;
    job.rule.roi = (nz_rect){length - tail, 0, tail, 1};

    for (uint32_t threads = 1; threads <= 2; threads++) {
        uint32_t indices[2] = {0};
        int32_t values[2] = {0};
        job.coords = indices;
        job.values = (uint8_t *)values;
        job.capacity = 2;
        nz_cpu *cpu = start_cpu(&job, threads, avx512);
        assert_int_equal(nz_cpu_run(cpu, &job).total, 2);
        nz_cpu_destroy(cpu);
        assert_memory_equal(indices, ((uint32_t[]){length - tail, length - 1}), sizeof indices);
        assert_memory_equal(values, ((int32_t[]){7, -9}), sizeof values);
    }
    guarded_free_all();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_small_width),
        cmocka_unit_test(rows_of_whole_words),
        cmocka_unit_test(every_density),
        cmocka_unit_test(random_jobs_of_several_strips),
        cmocka_unit_test(random_jobs_on_threads),
        cmocka_unit_test(strongest_points_of_changing_frames),
        cmocka_unit_test(full_frames_fit_the_scratch),
        cmocka_unit_test(every_saturation_and_hue_divisor),
        cmocka_unit_test(every_mix_of_tables),
        cmocka_unit_test(colour_in_every_format_of_bytes),
        cmocka_unit_test(channels_of_every_format_of_bytes),
        cmocka_unit_test(luma_of_every_colour),
        cmocka_unit_test(local_means_in_bands),
        cmocka_unit_test(every_level_of_an_entry),
        cmocka_unit_test(a_new_feature_is_left_to_the_reference),
        cmocka_unit_test(the_longest_array),
    };
    int failures = cmocka_run_group_tests_name("without AVX-512", tests, NULL, NULL);
    avx512 = nz_cpu_avx512();
    return failures + (avx512 ? cmocka_run_group_tests_name("with AVX-512", tests, NULL, NULL) : 0);
}
