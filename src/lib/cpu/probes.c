/* The counts from which sigma finds a frame's noise, and follow-exposure its gain. */
#include "lib/cpu/grid.h"
#include "lib/cpu/routes.h"
#include "lib/cpu/simd.h"
#include "lib/cpu/stages.h"

#define RUN_PROBES 512
/* Noise fills few bins, and a count waits for the one before it in its bin. So there are several.
 */
#define TALLIES 4
/*
 * The first pass over 16 bits counts a number under 256 by its low byte, and others by their high
 * byte in the bins after those. Most noise is that small, and then needs no second pass.
 */
#define WIDE_BINS (2 * NZ_BINS)
#define UNCOUNTED (WIDE_BINS - 1)

typedef struct probe_run {
    const uint8_t *samples, *references; /* which may be NULL */
    size_t count;
} probe_run;

/* What makes a probe's bin, the same for the whole pass. */
typedef struct binning {
    uint16_t middle; /* without references: 0 while the median is sought */
    uint16_t sought;
    bool is_wide;
} binning;

static nz_plane history_plane(const nz_job *job)
{
    int32_t size = (int32_t)nz_type_size(job->rule.type);
    return (nz_plane){job->history, (int64_t)job->rule.width * size, size, job->rule.type};
}

/* The probes of one row, side by side. `run.width` counts probes. */
static const uint8_t *load_probes(const nz_plane *plane, nz_rect run, uint32_t spacing,
                                  uint32_t shift, uint8_t *buffer)
{
    nz_plane probes = *plane;
    probes.first = nz_plane_address(plane, run.x, run.y);
    probes.step *= (int32_t)spacing;
    probes.stride *= spacing; /* so that the next row of probes is what gets prefetched */
    nz_rect row = {0, 0, run.width, 1};
    return nz_load(&probes, row, shift, buffer);
}

NZ_INLINE void find_bins(uint16_t *restrict bins, probe_run r, binning how, uint32_t size)
{
    for (size_t i = 0; i < r.count; i++) {
        uint16_t sample = (uint16_t)nz_read(r.samples + i * size, size);
        uint16_t middle =
            r.references ? (uint16_t)nz_read(r.references + i * size, size) : how.middle;
        uint16_t distance = (uint16_t)(sample < middle ? middle - sample : sample - middle);
        uint16_t bin = size == 1 ? distance : distance ^ how.sought;
        uint16_t beyond = how.is_wide ? NZ_BINS - 1 + (bin >> 8) : UNCOUNTED;
        bins[i] = bin < NZ_BINS ? bin : beyond;
    }
}

/* Whether nz_load() can take every fourth sample. */
static bool can_space(const nz_plane *plane)
{
    return plane->step <= INT32_MAX / 4 && plane->step >= -INT32_MAX / 4;
}

/* Local probes are always loaded, since the means that the reference would read are not kept. */
static bool can_load_probes(const nz_job *job)
{
    return job->rule.reference == NZ_REFERENCE_LOCAL ||
           (can_space(&job->stored) && can_space(&job->backdrop) &&
            nz_has_features(NZ_LOADED_PROBES_HAVE, nz_features_of(job)));
}

/* Colours are converted for the whole row, which is quicker than picking their bytes out. */
static const uint8_t *load_probe_samples(const nz_job *job, nz_rect run, uint32_t spacing,
                                         nz_strip_buffer *buffers)
{
    const nz_rule *rule = &job->rule;
    if (rule->load == NZ_LOAD_STORED)
        return load_probes(&job->stored, run, spacing, rule->shift, buffers[0].bytes);
    nz_rect row = {run.x, run.y, (run.width - 1) * spacing + 1, 1};
    nz_plane samples = {
        nz_load_samples(job, row, &(nz_colors){.buffers = buffers + 4}, buffers[2].bytes), 0,
        (int32_t)nz_type_size(rule->type), rule->type};
    return load_probes(&samples, (nz_rect){0, 0, run.width, 1}, spacing, 0, buffers[0].bytes);
}

static void leave_out_masked(const nz_job *job, nz_rect run, uint32_t spacing, uint8_t *buffer,
                             uint16_t *bins)
{
    if (job->mask.type == NZ_U8 && can_space(&job->mask)) {
        const uint8_t *mask = load_probes(&job->mask, run, spacing, 0, buffer);
        for (size_t i = 0; i < run.width; i++)
            bins[i] = mask[i] ? bins[i] : UNCOUNTED;
    } else {
        for (uint32_t i = 0; i < run.width; i++)
            bins[i] = nz_is_masked_out(job, run.x + i * spacing, run.y) ? UNCOUNTED : bins[i];
    }
}

static void bin_loaded_run(const nz_job *job, binning how, nz_rect run, nz_strip_buffer *buffers,
                           uint16_t *bins)
{
    const nz_rule *rule = &job->rule;
    uint32_t spacing = 1U << nz_probe_shift(rule);
    bool is_local = rule->reference == NZ_REFERENCE_LOCAL, is_backdrop = nz_has_backdrop(rule);
    nz_plane references = is_backdrop ? job->backdrop : history_plane(job);
    probe_run r = {.count = run.width};
    r.samples = is_local ? nz_local_probe_address(job, run.x, run.y)
                         : load_probe_samples(job, run, spacing, buffers);
    if (references.first && !is_local)
        r.references =
            load_probes(&references, run, spacing, is_backdrop ? rule->shift : 0, buffers[1].bytes);
    if (rule->type == NZ_U8)
        find_bins(bins, r, how, 1);
    else
        find_bins(bins, r, how, 2);
    if (job->mask.first)
        leave_out_masked(job, run, spacing, buffers[0].bytes, bins);
}

static uint32_t count_below(const uint8_t *bytes, size_t count, uint32_t limit)
{
    uint32_t below = 0;
    size_t at = 0;
    while (at + NZ_LINE_BYTES <= count) {
        nz_vector lanes = {0};
        for (int line = 0; line < 255 / NZ_LINE_VECTORS && at + NZ_LINE_BYTES <= count;
             line++, at += NZ_LINE_BYTES)
            for (size_t i = 0; i < NZ_LINE_VECTORS; i++)
                lanes -= (nz_vector)(nz_vector_at(bytes + at, i) <= nz_splat(limit - 1, 1));
        for (size_t i = 0; i < NZ_VECTOR_BYTES; i++)
            below += lanes[i];
    }
    for (; at < count; at++)
        below += bytes[at] < limit;
    return below;
}

/*
 * Only the median's bin must be exact, so bytes on either side of it go to the end bins. Comparing
 * them eight times is quicker than tallying them once.
 */
static void bisect_bytes(const uint8_t *bytes, uint32_t count, uint32_t *bins)
{
    uint32_t median = 0, below = 0, up_to = count;
    for (uint32_t bit = NZ_BINS / 2; bit > 0; bit /= 2) {
        uint32_t found = count_below(bytes, count, median + bit);
        if (found > (count - 1) / 2) {
            up_to = found;
        } else {
            median += bit;
            below = found;
        }
    }
    bins[0] += below;
    bins[median] += up_to - below;
    bins[NZ_BINS - 1] += count - up_to;
}

void nz_count_probes(const nz_job *job, const nz_gauge *gauge, nz_pass pass,
                     nz_strip_buffer *buffers, uint32_t *bins)
{
    nz_rect roi = job->rule.roi;
    uint32_t shift = nz_probe_shift(&job->rule), across = ((roi.width - 1) >> shift) + 1;
    if (job->rule.reference == NZ_REFERENCE_LOCAL && job->rule.type == NZ_U8 && !job->mask.first) {
        bisect_bytes(nz_local_probe_address(job, roi.x, roi.y),
                     across * (((roi.height - 1) >> shift) + 1), bins);
        return;
    }
    bool can_load = can_load_probes(job);
    binning how = {
        .middle = (uint16_t)(pass.sought == NZ_SEEK_MEDIAN ? 0 : gauge->found[NZ_SEEK_MEDIAN]),
        .sought = (uint16_t)(pass.is_first ? 0 : gauge->found[pass.sought]),
        .is_wide = can_load && pass.shift > 0,
    };
    uint32_t *small = (void *)buffers[3].bytes; /* counts by low byte, from pass to pass */
    if (can_load && !pass.is_first && how.sought == 0) {
        for (size_t bin = 0; bin < NZ_BINS; bin++)
            bins[bin] += small[bin];
        return;
    }
    uint32_t tallies[TALLIES][WIDE_BINS + 1] = {{0}};
    uint16_t found[RUN_PROBES + TALLIES];
    for (uint32_t y = roi.y; y < roi.y + roi.height; y += 1U << shift) {
        for (uint32_t done = 0; done < across; done += RUN_PROBES) {
            nz_rect run = {roi.x + (done << shift), y, nz_least(across - done, RUN_PROBES), 1};
            if (can_load)
                bin_loaded_run(job, how, run, buffers, found);
            for (uint32_t i = 0; !can_load && i < run.width; i++)
                found[i] = (uint16_t)nz_probe_bin(job, gauge, pass, run.x + (i << shift), y);
            for (uint32_t i = 0; i < TALLIES; i++)
                found[run.width + i] = UNCOUNTED;
            for (size_t i = 0; i < run.width; i += TALLIES)
                for (size_t tally = 0; tally < TALLIES; tally++)
                    tallies[tally][found[i + tally]]++;
        }
    }
    for (size_t tally = 1; tally < TALLIES; tally++)
        for (size_t bin = 0; bin < UNCOUNTED; bin++)
            tallies[0][bin] += tallies[tally][bin];
    for (size_t bin = 0; bin < (how.is_wide ? UNCOUNTED : NZ_BINS); bin++)
        bins[!how.is_wide ? bin : bin < NZ_BINS ? 0 : bin - (NZ_BINS - 1)] += tallies[0][bin];
    memcpy(small, tallies[0], NZ_BINS * sizeof *small);
}

bool nz_count_byte_ratios(const nz_job *job, const nz_gauge *gauge, nz_pass pass, uint32_t *bins)
{
    const nz_rule *rule = &job->rule;
    if (!nz_has_features(NZ_BYTE_RATIOS_HAVE, nz_features_of(job)))
        return false;
    const nz_exposure levels = nz_levels_of(rule, gauge);
    const uint32_t shift = nz_gain_probe_shift(rule), across = ((rule->width - 1) >> shift) + 1;
    const bool is_stored = rule->load == NZ_LOAD_STORED;
    const nz_plane planes[2] = {is_stored ? job->stored : job->color[0], history_plane(job)};
    uint8_t probes[2][RUN_PROBES];
    uint16_t found[RUN_PROBES];
    for (uint32_t y = 0; y < rule->height; y += 1U << shift) {
        for (uint32_t done = 0; done < across; done += RUN_PROBES) {
            size_t count = nz_least(across - done, RUN_PROBES);
            for (size_t p = 0; p < 2; p++) {
                const uint8_t *at = nz_plane_address(&planes[p], done << shift, y);
                ptrdiff_t step = planes[p].step * ((ptrdiff_t)1 << shift);
                ptrdiff_t next_row = planes[p].stride * ((ptrdiff_t)1 << shift);
                for (size_t i = 0; i < count; i++, at += step) {
                    __builtin_prefetch(at + next_row);
                    probes[p][i] = *at;
                }
            }
            for (uint32_t i = 0; !is_stored && i < count; i++)
                probes[0][i] = (uint8_t)nz_sample_at(job, (done + i) << shift, y);
            for (size_t i = 0; i < count; i++)
                found[i] = (uint16_t)nz_ratio_of(NZ_U8, probes[0][i], probes[1][i]);
            for (size_t i = 0; i < count; i++)
                bins[found[i]] += nz_gain_weight(rule, levels, pass, probes[0][i], probes[1][i]);
        }
    }
    return true;
}
