#include "random_job.h"

#include "guarded.h"
#include "lib/cpu/passes.h"
#include "lib/cpu/stages.h"
#include "lib/rule/pixel.h"
#include "lib/rule/rule.h"

#include <stdlib.h>

#define PICK(...)                                                                                  \
    ((const int32_t[]){__VA_ARGS__}[random_below(sizeof((const int32_t[]){__VA_ARGS__}) / 4)])

static uint64_t state;

void seed_random(uint64_t seed)
{
    state = seed * 0x9e3779b97f4a7c15U + 1;
}

static uint32_t random_bits(void)
{
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return (uint32_t)(state >> 32);
}

uint32_t random_below(uint32_t limit)
{
    return (uint32_t)((uint64_t)random_bits() * limit >> 32);
}

static bool one_in(uint32_t count)
{
    return random_below(count) == 0;
}

static uint32_t largest_of(uint32_t type)
{
    return UINT32_MAX >> (32 - 8 * nz_type_size(type));
}

/* Often small, so that samples meet bounds and each other, and often at the type's edges. */
static uint32_t random_sample(uint32_t type)
{
    if (one_in(2))
        return random_bits() & largest_of(type);
    if (one_in(2))
        return type == NZ_F32 ? nz_as_bits((float)random_below(600) / 2) : random_below(256);
    if (type <= NZ_U16)
        return (uint32_t)PICK(1, 0x7f, 0x80, 0xff, 0x100, 0x7fff, 0x8000, -1) & largest_of(type);
    uint32_t edge = (uint32_t)PICK(0, 1, 0x1000001, 0x7f7fffff, 0x7f800000, 0x7fc00001, INT32_MAX);
    return edge | (one_in(2) ? NZ_SIGN_BIT : 0);
}

static void fill(const nz_plane *plane, uint32_t width, uint32_t height, uint32_t per_mille)
{
    uint32_t run = one_in(4) ? 1 + random_below(300) : 1, left = 0;
    bool is_set = false;
    for (int64_t y = 0; y < height; y++) {
        for (int64_t x = 0; x < width; x++, left--) {
            if (left == 0) {
                is_set = random_below(1000) < per_mille;
                left = run;
            }
            uint32_t sample = is_set ? random_sample(plane->type) : 0;
            sample += is_set && sample == 0;
            memcpy((uint8_t *)plane->first + y * plane->stride + x * plane->step, &sample,
                   nz_type_size(plane->type));
        }
    }
}

/* Gives the plane memory with not a byte to spare, and a stride of either sign. */
static void place(nz_plane *plane, uint32_t width, uint32_t height)
{
    int64_t reach = (int64_t)(width - 1) * abs(plane->step);
    int64_t row_bytes = reach + nz_type_size(plane->type);
    uint8_t *start;
    if (height <= 16 && one_in(4)) {
        start = guarded_rows((size_t)row_bytes, height, one_in(2), &plane->stride);
    } else {
        plane->stride =
            one_in(2) ? (int64_t)width * abs(plane->step) : row_bytes + random_below(70);
        plane->stride = plane->stride < row_bytes ? row_bytes : plane->stride;
        size_t bytes = (size_t)((height - 1) * plane->stride + row_bytes);
        start = guarded_bytes(bytes, one_in(2));
        memset(start, 0xa5, bytes);
    }
    plane->first = start + (plane->step < 0 ? reach : 0);
    if (one_in(4)) {
        plane->first += (height - 1) * plane->stride;
        plane->stride = -plane->stride;
    }
}

static nz_plane random_plane(const nz_rule *rule, uint8_t type, bool is_chroma, uint32_t per_mille)
{
    int32_t size = (int32_t)nz_type_size(type);
    nz_plane plane = {.type = type, .step = size, .big_endian = type == NZ_U16 && one_in(3)};
    if (one_in(2))
        plane.step = PICK(2 * size, 3 * size, 4 * size, size + 1, 7 * size, -size, -2 * size, 0);
    if (is_chroma) {
        plane.x_shift = (uint8_t)PICK(0, 1, 1, 2);
        plane.y_shift = (uint8_t)PICK(0, 1, 1, 2);
    }
    uint32_t width = ((rule->width - 1) >> plane.x_shift) + 1;
    uint32_t height = ((rule->height - 1) >> plane.y_shift) + 1;
    place(&plane, width, height);
    fill(&plane, width, height, per_mille);
    return plane;
}

static nz_range non_zero(uint32_t type)
{
    return type == NZ_F32 ? (nz_range){UINT32_MAX, 1, true} : (nz_range){0, 0, true};
}

static nz_range random_range(uint32_t type)
{
    if (one_in(3))
        return non_zero(type);
    int32_t a = (int32_t)nz_key(type, one_in(4) ? 0 : random_sample(type));
    int32_t b = (int32_t)nz_key(type, one_in(3) ? largest_of(type) : random_sample(type));
    uint32_t low = (uint32_t)nz_smaller(a, b);
    return (nz_range){low, (uint32_t)nz_larger(a, b) - low, one_in(8)};
}

static nz_job empty_job(uint32_t width, uint32_t height, uint8_t type)
{
    return (nz_job){
        .rule = {.width = width,
                 .height = height,
                 .roi = {0, 0, width, height},
                 .range = non_zero(type),
                 .type = type,
                 .load = NZ_LOAD_STORED,
                 .depth = (uint8_t)(8 * nz_type_size(type))},
        .row_weight = width > 65535 || height > 65535 || one_in(2) ? width : 65536,
    };
}

nz_job plain_job(uint32_t width, uint32_t height, uint8_t type, uint32_t per_mille)
{
    nz_job job = empty_job(width, height, type);
    int32_t size = (int32_t)nz_type_size(type);
    job.stored = (nz_plane){guarded_bytes((size_t)width * height * size, !one_in(4)),
                            (int64_t)width * size, size, type};
    fill(&job.stored, width, height, per_mille);
    return job;
}

static nz_color_range random_class(void)
{
    /* Often at or beside the hues where the channels change order. */
    uint32_t low = one_in(2) ? random_below(180) : 30 * random_below(6) + 179 + random_below(3);
    uint32_t width = one_in(2) ? random_below(180) : (uint32_t)PICK(0, 1, 29, 30, 88, 89, 90, 178);
    uint8_t ends[4];
    for (size_t i = 0; i < 4; i += 2) {
        ends[i] = (uint8_t)(one_in(2) ? random_below(256) : (uint32_t)PICK(0, 0, 1, 40, 255));
        ends[i + 1] = (uint8_t)(255 - random_below(one_in(2) ? 1 : 256U - ends[i]));
    }
    bool has_hue = !one_in(8);
    return (nz_color_range){(uint8_t)(has_hue ? low % 180 : 0),
                            (uint8_t)(has_hue ? (low + width) % 180 : 255),
                            ends[0],
                            ends[1],
                            ends[2],
                            ends[3]};
}

/* One for a test of colour, and otherwise any number. */
static void choose_classes(nz_rule *rule)
{
    rule->class_count = (uint8_t)(rule->tests_color             ? 1
                                  : rule->load == NZ_LOAD_CLASS ? PICK(1, 2, 5, 8, 8)
                                                                : 0);
    for (uint32_t i = 0; i < NZ_MOST_CLASSES; i++)
        rule->classes[i] = i < rule->class_count ? random_class() : (nz_color_range){0};
    if (rule->load != NZ_LOAD_CLASS)
        return;
    rule->shift = 0;
    rule->range = one_in(2) ? non_zero(NZ_U8) : (nz_range){random_below(4), random_below(8)};
}

static void add_color(nz_job *job, uint32_t per_mille)
{
    nz_rule *rule = &job->rule;
    rule->is_yuv = one_in(2);
    rule->depth = (uint8_t)(rule->type == NZ_U8 ? 8 : PICK(10, 12, 16));
    rule->load = (uint8_t)(one_in(4) ? NZ_LOAD_CLASS : random_below(NZ_LOAD_STORED + 1));
    rule->tests_color = rule->load == NZ_LOAD_STORED || (rule->load != NZ_LOAD_CLASS && one_in(2));
    choose_classes(rule);
    int32_t unit = 1 << (rule->depth - 8);
    rule->yuv = (nz_yuv_matrix){16 * unit, 128 * unit, 4769, 6537, 1605, 3330, 8263, 12};
    for (int i = 0; i < 3; i++)
        job->color[i] = random_plane(rule, rule->type, rule->is_yuv && i > 0, per_mille);
}

/* A history starts aligned to its samples, which an average's need not do if it ends at a guard. */
static uint8_t *guarded_history(const nz_rule *rule, size_t bytes)
{
    return guarded_bytes(bytes, one_in(2) && bytes % nz_type_size(rule->type) == 0);
}

static void add_reference_of(nz_job *job, uint32_t per_mille, uint32_t reference)
{
    nz_rule *rule = &job->rule;
    rule->reference = (uint8_t)reference;
    rule->polarity = (uint8_t)random_below(3);
    rule->emits_signal = one_in(2);
    rule->adapt_fixed = (uint32_t)PICK(0, 1, 2048, 12345, 32767, 32768, 32769, 43691, 65535, 65536);
    rule->adapt_rate = (float)rule->adapt_fixed / 65536;
    if (rule->reference == NZ_REFERENCE_IMAGE) {
        job->backdrop = random_plane(rule, rule->type, false, per_mille);
        return;
    }
    size_t pixels = (size_t)rule->width * rule->height;
    if (rule->reference == NZ_REFERENCE_LOCAL) {
        int32_t size = (int32_t)nz_type_size(rule->type);
        rule->window = (uint8_t)(3 + 2 * random_below(one_in(2) ? 8 : 31));
        job->means = guarded_bytes(pixels * size + nz_local_probes_bytes(rule), one_in(2));
        job->backdrop = (nz_plane){job->means, (int64_t)rule->width * size, size, rule->type};
        return;
    }
    job->history = job->next_history = guarded_history(rule, pixels * nz_history_size(rule));
    for (int frame = 0; frame < 2; frame++) {
        nz_job earlier = *job;
        earlier.rule.load = NZ_LOAD_STORED;
        earlier.rule.roi = (nz_rect){0};
        earlier.stored = plain_job(rule->width, rule->height, rule->type, per_mille).stored;
        earlier.priming = frame == 0;
        nz_scalar_passes.compact(NULL, &earlier);
    }
    job->priming = one_in(8);
    rule->follows_exposure = rule->type <= NZ_U16 && one_in(2);
}

static void add_reference(nz_job *job, uint32_t per_mille)
{
    add_reference_of(job, per_mille, 1 + random_below(job->rule.type <= NZ_U16 ? 5 : 3));
}

static nz_rect random_roi(uint32_t width, uint32_t height)
{
    nz_rect roi;
    roi.x = random_below(one_in(2) ? width : 1);
    roi.y = random_below(one_in(2) ? height : 1);
    roi.width = width - roi.x - random_below(one_in(2) ? width - roi.x : 1);
    roi.height = height - roi.y - random_below(one_in(2) ? height - roi.y : 1);
    return roi;
}

/* Often as the library holds a table, which is what the fastest paths take. */
static nz_plane random_table(const nz_rule *rule, uint8_t usual_type)
{
    if (one_in(3))
        return plain_job(rule->width, rule->height, usual_type, 700).stored;
    return random_plane(rule, one_in(3) ? usual_type : (uint8_t)(1 + random_below(4)), false, 700);
}

nz_job random_job(uint32_t width, uint32_t height)
{
    nz_job job = empty_job(width, height, (uint8_t)PICK(1, 1, 1, 2, 2, 3, 4));
    nz_rule *rule = &job.rule;
    uint32_t per_mille = (uint32_t)PICK(0, 1, 10, 30, 100, 500, 950, 1000, 1000);
    rule->range = random_range(rule->type);
    rule->invert = one_in(5);
    if (rule->type != NZ_F32 && one_in(5))
        rule->shift = (uint8_t)random_below(8 * nz_type_size(rule->type));
    if (one_in(3))
        rule->roi = random_roi(width, height);
    if (rule->type <= NZ_U16 && one_in(3))
        add_color(&job, per_mille);
    if (rule->load == NZ_LOAD_STORED)
        job.stored = random_plane(rule, rule->type, false, per_mille);
    if (one_in(2) && rule->load != NZ_LOAD_CLASS)
        add_reference(&job, per_mille);
    if (one_in(4))
        job.mask = random_table(rule, NZ_U8);
    if (one_in(4))
        job.min_map = random_table(rule, rule->type);
    rule->keeps_strongest = one_in(4);
    if (one_in(4)) { /* which, as any bound does, makes the range a plain one */
        rule->sigma_gain = rule->type == NZ_F32 ? nz_as_bits((float)(1 + random_below(64)) / 16)
                                                : 1 + random_below(12000);
        if (rule->range.outside && rule->type == NZ_F32)
            rule->range = (nz_range){nz_key(NZ_F32, NZ_FLOAT_INFINITY | NZ_SIGN_BIT),
                                     2 * NZ_FLOAT_INFINITY + 1};
        else if (rule->range.outside)
            rule->range =
                (nz_range){rule->type == NZ_I32 ? NZ_SIGN_BIT : 0, largest_of(rule->type)};
    }
    return job;
}

nz_job table_job(uint32_t width, uint32_t height, uint32_t variant)
{
    nz_job job = plain_job(width, height, variant & 1 ? NZ_U16 : NZ_U8, 900);
    nz_rule *rule = &job.rule;
    rule->range = random_range(rule->type);
    rule->invert = variant >> 1 & 1;
    rule->roi = random_roi(width, height);
    if (variant & 4)
        job.mask = plain_job(width, height, NZ_U8, 700).stored;
    if (variant & 8)
        job.min_map = plain_job(width, height, rule->type, 700).stored;
    if (variant & 16)
        add_reference(&job, 900);
    return job;
}

void choose_color_rule(nz_job *job, bool is_yuv)
{
    nz_rule *rule = &job->rule;
    nz_shape shape = {.flags = (uint32_t)PICK(0, NZ_SHAPE_BT709, NZ_SHAPE_BT2020)};
    shape.flags |= one_in(2) ? NZ_SHAPE_FULL_RANGE : 0;
    nz_host_rule host_rule;
    assert_int_equal(
        nz_host_rule_of_channel(&shape, nz_format_find("NV12"), NZ_CHANNEL_MAX, &host_rule), NZ_OK);
    rule->yuv = host_rule.rule.yuv;
    rule->is_yuv = is_yuv;
    rule->depth = 8;
    rule->tests_color = one_in(3);
    rule->load = (uint8_t)(rule->tests_color ? PICK(NZ_LOAD_MAX, NZ_LOAD_STORED, NZ_LOAD_BLUE)
                                             : NZ_LOAD_CLASS);
    job->stored = rule->load == NZ_LOAD_STORED ? job->color[0] : (nz_plane){0};
    rule->range = random_range(NZ_U8);
    choose_classes(rule);
}

/* Memory that ends with the last byte that the planes read, or starts with the first. */
static void place_format(nz_job *job, const nz_format *format)
{
    for (unsigned index = 0; index < 3; index++) {
        size_t first = SIZE_MAX, end = 0, rows = nz_format_rows(format, index, job->rule.height);
        size_t stride =
            nz_format_row_bytes(format, index, job->rule.width) + (size_t)PICK(0, 0, 1, 2);
        for (const nz_component *c = format->components; c < format->components + 3; c++) {
            size_t last = c->offset + (size_t)((job->rule.width - 1) >> c->x_shift) * c->step;
            first = c->plane == index && c->offset < first ? c->offset : first;
            end = c->plane == index && last >= end ? last + 1 : end;
        }
        if (end == 0)
            continue;
        size_t bytes = (rows - 1) * stride + end - first;
        uint8_t *memory = guarded_bytes(bytes, one_in(2));
        /* Mostly few colours, as in a real scene, so that the table soon holds them. */
        const uint8_t usual[] = {(uint8_t)random_bits(), (uint8_t)random_bits(), 120, 128, 140};
        for (size_t i = 0; i < bytes; i++)
            memory[i] = one_in(30) ? (uint8_t)random_bits() : usual[random_below(index ? 5 : 2)];
        for (unsigned i = 0; i < 3; i++) {
            nz_component c = format->components[i];
            if (c.plane == index)
                job->color[i] = (nz_plane){memory + c.offset - first,
                                           (int64_t)stride,
                                           c.step,
                                           NZ_U8,
                                           false,
                                           c.x_shift,
                                           c.y_shift};
        }
    }
}

nz_job color_job(const nz_format *format, uint32_t width, uint32_t height)
{
    nz_job job = empty_job(width, height, NZ_U8);
    place_format(&job, format);
    choose_color_rule(&job, format->family == NZ_FAMILY_YUV);
    job.rule.roi = random_roi(width, height);
    job.rule.invert = one_in(6);
    job.rule.keeps_strongest = one_in(6);
    if (one_in(4))
        job.mask = random_table(&job.rule, NZ_U8);
    return job;
}

/* A low sigma keeps enough points to show a wrong signal or bound. */
static void add_sigma_and_mask(nz_job *job)
{
    job->rule.range = (nz_range){0, largest_of(job->rule.type)};
    job->rule.sigma_gain = one_in(3) ? 0 : 1 + random_below(6000);
    if (one_in(2))
        job->rule.roi = random_roi(job->rule.width, job->rule.height);
    if (one_in(3))
        job->mask = random_table(&job->rule, NZ_U8);
}

nz_job channel_job(const nz_format *format, uint32_t width, uint32_t height)
{
    nz_job job = empty_job(width, height, NZ_U8);
    place_format(&job, format);
    choose_color_rule(&job, format->family == NZ_FAMILY_YUV);
    job.rule.tests_color = false;
    job.rule.load = (uint8_t)(one_in(2) ? NZ_LOAD_MAX : one_in(4) ? random_below(3) : NZ_LOAD_LUMA);
    job.stored = (nz_plane){0};
    choose_classes(&job.rule);
    if (one_in(2))
        add_reference(&job, 1000);
    add_sigma_and_mask(&job);
    return job;
}

nz_job local_job(uint32_t width, uint32_t height)
{
    nz_job job = plain_job(width, height, one_in(2) ? NZ_U8 : NZ_U16, 1000);
    job.rule.shift = (uint8_t)PICK(0, 0, 1, 7);
    add_reference_of(&job, 1000, NZ_REFERENCE_LOCAL);
    add_sigma_and_mask(&job);
    return job;
}

nz_cpu *start_cpu(const nz_job *job, uint32_t threads, uint32_t avx512)
{
    const nz_rule *rule = &job->rule;
    uint32_t capacity = job->capacity ? job->capacity : rule->width * rule->height;
    nz_cpu_options options = {rule->width,
                              rule->height,
                              threads,
                              false,
                              rule->class_count > 0,
                              avx512,
                              rule->keeps_strongest ? capacity : 0,
                              rule->type};
    size_t bytes = nz_cpu_scratch_bytes(&options);
    assert_int_equal(bytes % 64, 0);
    nz_cpu *cpu = NULL;
    assert_int_equal(nz_cpu_create(&options, memset(guarded_bytes(bytes, true), 0xcd, bytes), &cpu),
                     NZ_OK);
    return cpu;
}

static void give_list(nz_job *job, uint32_t capacity, bool has_coords)
{
    job->capacity = capacity;
    job->coords = has_coords ? (void *)guarded_bytes((size_t)capacity * 4, true) : NULL;
    job->values = guarded_bytes((size_t)capacity * nz_type_size(job->rule.type), true);
}

/* Gives the job a history of its own to write, in which it also finds the old one if `in_place`. */
static void give_history(nz_job *job, size_t bytes, bool in_place)
{
    if (!job->history)
        return;
    job->next_history = guarded_history(&job->rule, bytes);
    if (in_place)
        job->history = memcpy(job->next_history, job->history, bytes);
}

bool matches_reference(nz_cpu *cpu, nz_job job)
{
    uint32_t pixels = job.rule.width * job.rule.height, size = nz_type_size(job.rule.type);
    size_t history_bytes = job.history ? (size_t)pixels * nz_history_size(&job.rule) : 0;
    nz_job reference = job;
    give_list(&reference, pixels, true);
    give_history(&reference, history_bytes, false);
    if (job.means)
        reference.backdrop.first = reference.means = guarded_bytes((size_t)pixels * size, true);
    nz_outcome expected = nz_passes_run(&nz_scalar_passes, NULL, &reference);

    uint32_t total = expected.total;
    uint32_t capacity = one_in(2) && !job.rule.keeps_strongest ? pixels
                        : one_in(3)                            ? total + random_below(10)
                                                               : random_below(total + 1);
    capacity = job.capacity ? job.capacity : capacity;
    reference.capacity = capacity;
    if (job.rule.keeps_strongest)
        nz_passes_run(&nz_scalar_passes, NULL, &reference);
    give_list(&job, capacity, !one_in(5));
    give_history(&job, history_bytes, !job.rule.keeps_strongest);
    size_t count = total < capacity ? total : capacity;
    nz_outcome found = nz_cpu_run(cpu, &job);
    return found.total == total && nz_as_bits(found.bound) == nz_as_bits(expected.bound) &&
           memcmp(job.values, reference.values, count * size) == 0 &&
           (!job.coords || memcmp(job.coords, reference.coords, count * 4) == 0) &&
           (!job.history || memcmp(job.next_history, reference.next_history, history_bytes) == 0);
}
