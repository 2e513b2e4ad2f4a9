#include "lib/cpu/scalar.h"

#include "lib/rule/pixel.h"

static void emit(const nz_job *job, uint32_t position, uint32_t x, uint32_t y, uint32_t value)
{
    if (position >= job->capacity)
        return;
    if (job->coords)
        job->coords[position] = y * job->row_weight + x;
    nz_write(job->values, position, nz_type_size(job->rule.type), value);
}

uint32_t nz_scalar_run(const nz_job *job)
{
    const nz_rule *rule = &job->rule;
    nz_rect area = nz_scan_area(rule);
    uint32_t total = 0;
    for (uint32_t y = area.y; y < area.y + area.height; y++) {
        for (uint32_t x = area.x; x < area.x + area.width; x++) {
            uint32_t sample = nz_sample_at(job, x, y);
            if (!job->priming && nz_in_roi(rule, x, y)) {
                uint32_t signal = nz_signal_at(job, x, y, sample);
                if (nz_keeps(job, x, y, signal))
                    emit(job, total++, x, y, rule->emits_signal ? signal : sample);
            }
            if (nz_has_history(rule))
                nz_remember(job, x, y, sample);
        }
    }
    return total;
}
