#include "lib/cpu/passes.h"

/* Once a byte of the index is known, only a few rows can hold the rest. */
static nz_job narrowed(const nz_job *job, const nz_gauge *gauge, nz_pass pass)
{
    nz_job narrow = *job;
    if (pass.sought != NZ_SEEK_INDEX || pass.is_first)
        return narrow;
    nz_rect *roi = &narrow.rule.roi;
    uint32_t first = gauge->found[NZ_SEEK_INDEX], last = first | ((NZ_BINS << pass.shift) - 1);
    int32_t top = nz_larger((int32_t)roi->y, (int32_t)(first / job->rule.width));
    int32_t end =
        nz_smaller((int32_t)(roi->y + roi->height - 1), (int32_t)(last / job->rule.width));
    roi->y = (uint32_t)top;
    roi->height = (uint32_t)(end - top + 1);
    return narrow;
}

static void measure(const nz_passes *passes, void *self, const nz_job *job, nz_pass pass,
                    nz_gauge *gauge)
{
    for (; pass.sought != NZ_SEEK_NOTHING; pass = nz_next_pass(&job->rule, pass)) {
        uint32_t bins[NZ_BINS + 1] = {0};
        nz_job narrow = narrowed(job, gauge, pass);
        nz_count *count = pass.sought == NZ_SEEK_RATIO     ? passes->count_ratios
                          : pass.sought < NZ_SEEK_WEAKNESS ? passes->count_probes
                                                           : passes->count_points;
        count(self, &narrow, gauge, pass, bins);
        nz_gauge_advance(job, gauge, pass, bins);
    }
}

nz_outcome nz_passes_run(const nz_passes *passes, void *self, const nz_job *job)
{
    nz_job measured = *job;
    nz_gauge gauge = {{0}};
    if (job->rule.reference == NZ_REFERENCE_LOCAL)
        passes->find_means(self, job);
    if (nz_measures_gain(job)) {
        measure(passes, self, job, nz_first_pass(&job->rule, NZ_SEEK_RATIO), &gauge);
        measured.gain = &gauge.gain;
    }
    if (nz_measures_noise(job)) {
        measure(passes, self, &measured, nz_first_noise_pass(&job->rule), &gauge);
        measured.rule.range = gauge.range;
    }
    nz_outcome outcome = {passes->compact(self, &measured), gauge.bound};
    if (nz_may_need_cutoff(job) && outcome.total > job->capacity) {
        measure(passes, self, &measured, nz_first_pass(&job->rule, NZ_SEEK_WEAKNESS), &gauge);
        nz_cutoff cutoff = nz_cutoff_of(&gauge);
        measured.cutoff = &cutoff;
        passes->compact(self, &measured);
    }
    return outcome;
}
