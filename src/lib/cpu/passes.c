#include "lib/cpu/passes.h"

static void measure(const nz_passes *passes, void *self, const nz_job *job, nz_pass pass,
                    nz_gauge *gauge)
{
    for (; pass.sought != NZ_SEEK_NOTHING; pass = nz_next_pass(&job->rule, pass)) {
        uint32_t bins[NZ_BINS + 1] = {0};
        nz_count *count = pass.sought <= NZ_SEEK_RATIO     ? passes->count_ratios
                          : pass.sought < NZ_SEEK_WEAKNESS ? passes->count_probes
                                                           : passes->count_points;
        count(self, job, gauge, pass, bins);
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
        measure(passes, self, job, nz_first_gain_pass(&job->rule), &gauge);
        measured.exposure = &gauge.exposure;
    }
    if (nz_measures_noise(job)) {
        measure(passes, self, &measured, nz_first_noise_pass(&job->rule), &gauge);
        measured.rule.range = gauge.range;
    }
    nz_outcome outcome = {passes->compact(self, &measured), gauge.bound};
    if (passes->count_points && nz_may_need_cutoff(job) && outcome.total > job->capacity) {
        measure(passes, self, &measured, nz_first_pass(&job->rule, NZ_SEEK_WEAKNESS), &gauge);
        nz_cutoff cutoff = nz_cutoff_of(&gauge);
        measured.cutoff = &cutoff;
        passes->compact(self, &measured);
    }
    return outcome;
}
