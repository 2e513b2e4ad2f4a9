/* Fills the class table, between frames. */
#include "lib/cpu/class_table.h"

#define LEVELS 256
#define SEGMENTS 5
/* An entry costs 256 colours, so this holds the filling to a quarter of a frame by arithmetic. */
#define PIXELS_PER_FILL 1024
/* New classes are first filled for every so many pixels, of every so many rows. */
#define SAMPLE_SPACING 8

void nz_classify_keys(const nz_job *job, const uint8_t *levels, const uint16_t *keys, size_t count,
                      uint8_t *labels)
{
    uint8_t firsts[NZ_BATCH_PIXELS], seconds[NZ_BATCH_PIXELS];
    bool is_yuv = job->rule.is_yuv;
    for (size_t i = 0; i < count; i++) {
        uint8_t base = levels[i] & (is_yuv ? 0 : 0xff);
        firsts[i] = (uint8_t)(keys[i] + base);
        seconds[i] = (uint8_t)((keys[i] >> 8) + base);
    }
    nz_colors colors = {true, {is_yuv ? levels : firsts, is_yuv ? firsts : levels, seconds}};
    nz_classify(job, (nz_rect){0, 0, (uint32_t)count, 1}, &colors, NULL, labels);
}

/* Makes the longest runs sure, for as long as they and the gaps between them fit an entry. */
static void choose_runs(const uint16_t *starts, size_t count, bool *is_sure)
{
    for (size_t segments = 1;;) {
        size_t best = 0, best_length = 0, best_segments = 0;
        for (size_t i = 0; i < count; i++) {
            size_t length = is_sure[i] ? 0 : (size_t)(starts[i + 1] - starts[i]);
            size_t then =
                segments + (i > 0 && !is_sure[i - 1]) + (i + 1 < count && !is_sure[i + 1]);
            if (length > best_length && then <= SEGMENTS) {
                best = i;
                best_length = length;
                best_segments = then;
            }
        }
        if (best_length == 0)
            return;
        is_sure[best] = true;
        segments = best_segments;
    }
}

/* Returns how many there are. The last start is followed by the end. */
static size_t find_runs(const uint8_t *labels, uint16_t *starts)
{
    size_t count = 1;
    starts[0] = 0;
    for (uint16_t level = 1; level < LEVELS; level++) {
        starts[count] = level;
        count += labels[level] != labels[level - 1];
    }
    starts[count] = LEVELS;
    return count;
}

static size_t start_of_longest_run(const uint8_t *labels)
{
    uint16_t starts[LEVELS + 1];
    size_t count = find_runs(labels, starts), best = 0;
    if (labels[0] == labels[LEVELS - 1])
        starts[count] += starts[1];
    for (size_t i = 1; i < count; i++)
        best = starts[i + 1] - starts[i] > starts[best + 1] - starts[best] ? i : best;
    return starts[best];
}

/* `labels` go twice round the circle. */
static nz_class_entry entry_of(const uint8_t *labels)
{
    size_t origin = start_of_longest_run(labels);
    uint16_t starts[LEVELS + 1];
    size_t count = find_runs(labels + origin, starts);
    bool is_sure[LEVELS] = {false};
    choose_runs(starts, count, is_sure);

    uint8_t lasts[SEGMENTS], kinds[SEGMENTS] = {0};
    memset(lasts, INT8_MAX, sizeof lasts);
    for (size_t i = 0, segment = 0; i < count; i++) {
        if (i > 0 && (is_sure[i] || is_sure[i - 1]))
            lasts[segment++] = (uint8_t)(starts[i] - 1) ^ 0x80;
        kinds[segment] = is_sure[i] ? labels[origin + starts[i]] : NZ_UNSURE;
    }
    uint8_t changes[2];
    for (size_t i = 0; i < 2; i++)
        changes[i] =
            (uint8_t)((kinds[0] ^ kinds[2 * i + 1]) | (kinds[2 * i + 1] ^ kinds[2 * i + 2]) << 4);
    return (nz_class_entry){(uint8_t)origin ^ 0x80,
                            kinds[0],
                            lasts[0],
                            lasts[2],
                            {lasts[1], lasts[1] ^ lasts[3]},
                            {changes[0], changes[0] ^ changes[1]}};
}

/* Returns whether it had to. */
static bool fill(nz_class_table *table, const nz_job *job, uint16_t key)
{
    if (table->entries[key].label != NZ_UNFILLED)
        return false;
    uint8_t levels[LEVELS], labels[2 * LEVELS];
    uint16_t keys[LEVELS];
    for (size_t level = 0; level < LEVELS; level++) {
        levels[level] = (uint8_t)level;
        keys[level] = key;
    }
    nz_classify_keys(job, levels, keys, LEVELS, labels);
    memcpy(labels + LEVELS, labels, LEVELS);
    table->entries[key] = entry_of(labels);
    return true;
}

static void fill_wanted(nz_class_table *table, const nz_job *job, size_t most)
{
    for (size_t high = 0; high < 256 && most > 0; high++) {
        for (size_t key = high << 8; table->has_wanted[high] && key >> 8 == high && most > 0; key++)
            most -= table->is_wanted[key] && fill(table, job, (uint16_t)key);
        if (table->has_wanted[high])
            table->has_wanted[high] = most == 0;
    }
}

/* Rows are taken in a scattered order, so that common colours come first wherever they lie. */
static void fill_sampled(nz_class_table *table, const nz_job *job, size_t most)
{
    nz_rect roi = job->rule.roi;
    for (uint32_t i = 0; i <= roi.height / SAMPLE_SPACING; i++) {
        uint32_t golden_turn = i * 0x9e3779b9U;
        uint32_t y = roi.y + (uint32_t)((uint64_t)golden_turn * roi.height >> 32);
        for (uint32_t x = roi.x; x < roi.x + roi.width && most > 0; x += SAMPLE_SPACING) {
            uint32_t base = job->rule.is_yuv ? 0 : nz_plane_at(&job->color[1], x, y);
            uint8_t first = (uint8_t)(nz_plane_at(&job->color[job->rule.is_yuv], x, y) - base);
            uint8_t second = (uint8_t)(nz_plane_at(&job->color[2], x, y) - base);
            most -= fill(table, job, (uint16_t)(first | second << 8));
        }
    }
}

nz_class_table *nz_class_table_init(void *memory, bool gathers)
{
    nz_class_table *table = memory;
    table->rule = (nz_rule){0};
    table->gathers = gathers;
    return table;
}

void nz_class_table_prepare(nz_class_table *table, const nz_job *job)
{
    const nz_rule *rule = &job->rule, *held = &table->rule;
    size_t most = nz_pixels_in(rule->roi) / PIXELS_PER_FILL + 1;
    if (rule->class_count == held->class_count && rule->is_yuv == held->is_yuv &&
        memcmp(rule->classes, held->classes, sizeof rule->classes) == 0 &&
        memcmp(&rule->yuv, &held->yuv, sizeof rule->yuv) == 0) {
        fill_wanted(table, job, most);
        return;
    }
    memset(table, 0, offsetof(nz_class_table, rule));
    for (size_t key = 0; key < NZ_KEYS; key++)
        table->entries[key].label = NZ_UNFILLED;
    table->rule = *rule;
    fill_sampled(table, job, most);
}
