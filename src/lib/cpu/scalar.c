/* The plain reference. It defines the answer that every other route must match. */
#include "lib/cpu/passes.h"

#define BAND_COLUMNS 256

static uint32_t sample_near(const nz_job *job, int64_t x, int64_t y)
{
    return nz_sample_at(job, nz_clamped(x, job->rule.width), nz_clamped(y, job->rule.height));
}

/* `columns` holds the sums down the window's rows, which move down with it. */
static void find_means_in_band(const nz_job *job, int64_t left, uint32_t width)
{
    const nz_rule *rule = &job->rule;
    uint32_t window = rule->window, area = window * window, reach = window / 2;
    uint32_t columns[BAND_COLUMNS + NZ_MOST_WINDOW] = {0};
    int64_t top = rule->roi.y;
    for (int64_t y = top - window + 1; y < top + rule->roi.height; y++) {
        for (uint32_t i = 0; i < width + window - 1; i++) {
            columns[i] += sample_near(job, left - reach + i, y + reach);
            if (y > top)
                columns[i] -= sample_near(job, left - reach + i, y - reach - 1);
        }
        for (uint32_t i = 0, sum = 0; y >= top && i < width + window - 1; i++) {
            sum += columns[i];
            if (i < window - 1)
                continue;
            nz_write(job->means, (uint64_t)(y * rule->width + left) + i + 1 - window,
                     nz_type_size(rule->type), (sum + area / 2) / area << rule->shift);
            sum -= columns[i + 1 - window];
        }
    }
}

static void find_means_plainly(NZ_UNUSED void *self, const nz_job *job)
{
    nz_rect roi = job->rule.roi;
    for (uint32_t done = 0; done < roi.width; done += BAND_COLUMNS)
        find_means_in_band(job, roi.x + done,
                           roi.width - done < BAND_COLUMNS ? roi.width - done : BAND_COLUMNS);
}

static void count_ratios_plainly(NZ_UNUSED void *self, const nz_job *job, const nz_gauge *gauge,
                                 nz_pass pass, uint32_t *bins)
{
    const nz_rule *rule = &job->rule;
    uint32_t spacing = 1U << nz_gain_probe_shift(rule);
    nz_exposure levels = nz_levels_of(rule, gauge);
    for (uint32_t y = 0; y < rule->height; y += spacing)
        for (uint32_t x = 0; x < rule->width; x += spacing) {
            uint32_t sample = nz_sample_at(job, x, y), reference = nz_reference_at(job, x, y);
            bins[nz_gain_bin(rule, gauge, pass, sample, reference)] +=
                nz_gain_weight(rule, levels, pass, sample, reference);
        }
}

static void count_probes_plainly(NZ_UNUSED void *self, const nz_job *job, const nz_gauge *gauge,
                                 nz_pass pass, uint32_t *bins)
{
    nz_rect roi = job->rule.roi;
    uint32_t spacing = 1U << nz_probe_shift(&job->rule);
    for (uint32_t y = roi.y; y < roi.y + roi.height; y += spacing)
        for (uint32_t x = roi.x; x < roi.x + roi.width; x += spacing)
            bins[nz_probe_bin(job, gauge, pass, x, y)]++;
}

static void count_points_plainly(NZ_UNUSED void *self, const nz_job *job, const nz_gauge *gauge,
                                 nz_pass pass, uint32_t *bins)
{
    const nz_rule *rule = &job->rule;
    for (uint32_t y = rule->roi.y; y < rule->roi.y + rule->roi.height; y++) {
        for (uint32_t x = rule->roi.x; x < rule->roi.x + rule->roi.width; x++) {
            uint32_t signal = nz_signal_at(job, x, y, nz_sample_at(job, x, y));
            if (nz_keeps(job, &rule->range, x, y, signal))
                bins[nz_point_bin(gauge, pass, nz_weakness(rule->type, signal),
                                  y * rule->width + x)]++;
        }
    }
}

static bool is_cut_off(const nz_job *job, uint32_t x, uint32_t y, uint32_t signal)
{
    return job->cutoff && !nz_makes_the_cut(*job->cutoff, nz_weakness(job->rule.type, signal),
                                            y * job->rule.width + x);
}

static void emit(const nz_job *job, uint32_t position, uint32_t x, uint32_t y, uint32_t value)
{
    if (position >= job->capacity)
        return;
    if (job->coords)
        job->coords[position] = y * job->row_weight + x;
    nz_write(job->values, position, nz_type_size(job->rule.type), value);
}

static uint32_t compact_plainly(NZ_UNUSED void *self, const nz_job *job)
{
    const nz_rule *rule = &job->rule;
    nz_rect area = nz_scan_area(rule);
    uint32_t total = 0;
    for (uint32_t y = area.y; y < area.y + area.height; y++) {
        for (uint32_t x = area.x; x < area.x + area.width; x++) {
            uint32_t sample = nz_sample_at(job, x, y);
            if (!job->priming && nz_in_roi(rule, x, y)) {
                uint32_t signal = nz_signal_at(job, x, y, sample);
                if (nz_keeps(job, &rule->range, x, y, signal) && !is_cut_off(job, x, y, signal))
                    emit(job, total++, x, y, rule->emits_signal ? signal : sample);
            }
            if (nz_has_history(rule))
                nz_remember(job, x, y, sample);
        }
    }
    return total;
}

const nz_passes nz_scalar_passes = {find_means_plainly, count_ratios_plainly, count_probes_plainly,
                                    count_points_plainly, compact_plainly};
