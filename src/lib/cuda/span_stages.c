#include "lib/cuda/span_stages.h"

#include "lib/gpu/gpu.h"

#include <stdlib.h>

/* Loads pass the end of a row, so the next must lie at least a row away. Offsets have 32 bits. */
static bool suits_spans(const nz_rule *rule, const nz_plane *plane)
{
    int64_t row_bytes = (int64_t)(rule->width >> plane->x_shift) * plane->step;
    int64_t apart = rule->height == 1 ? row_bytes : llabs(plane->stride);
    return plane->step > 0 && apart >= row_bytes && apart < INT32_MAX / rule->height;
}

static bool is_plain_table(const nz_rule *rule, const nz_plane *plane, uint32_t type)
{
    return plane->first && plane->type == type && plane->step == (int32_t)nz_type_size(type) &&
           !plane->big_endian && suits_spans(rule, plane);
}

/*
 * Sees planes whose bytes interleave, in groups of `group`, as one with a phase for each. It starts
 * at an aligned group if that holds them all, since aligned loads are cheaper.
 */
static bool interleave(const nz_plane *planes, unsigned count, uint32_t group, nz_plane *whole,
                       uint32_t *phases)
{
    uint64_t first = UINT64_MAX, last = 0;
    for (unsigned i = 0; i < count; i++) {
        uint64_t address = nz_address_of(planes[i].first);
        first = address < first ? address : first;
        last = address > last ? address : last;
        if (planes[i].stride != planes[0].stride)
            return false;
    }
    if (group != 3 && first / group == last / group)
        first -= first % group;
    *whole = planes[0];
    whole->first = nz_pointer_to(first);
    for (unsigned i = 0; i < count; i++)
        phases[i] = (uint32_t)(nz_address_of(planes[i].first) - first);
    return last - first < group;
}

static bool choose_stored_load(const nz_job *job, nz_span_load *load)
{
    const nz_plane *stored = &job->stored;
    if (!suits_spans(&job->rule, stored))
        return false;
    if (job->rule.type == NZ_U8)
        return stored->step <= 4 &&
               interleave(stored, 1, (uint32_t)stored->step, &load->pixels, load->phases);
    load->pixels = *stored;
    return stored->step == 2;
}

static bool choose_yuv_load(const nz_plane *color, nz_span_load *load)
{
    if (color[1].x_shift != 1 || color[1].y_shift > 1 || color[1].step != color[2].step)
        return false;
    if (color[0].step == 2) /* a luma's phase is within its own pixel, not the pair */
        return color[1].step == 4 && interleave(color, 3, 4, &load->pixels, load->phases) &&
               load->phases[0] < 2;
    load->pixels = color[0];
    load->chroma = color[1];
    return color[0].step == 1 &&
           (color[1].step == 1 ||
            (color[1].step == 2 && interleave(color + 1, 2, 2, &load->chroma, load->phases + 1)));
}

static bool choose_color_load(const nz_job *job, nz_span_load *load)
{
    const nz_plane *color = job->color;
    for (unsigned i = 0; i < 3; i++)
        if (color[i].type != NZ_U8 || !suits_spans(&job->rule, &color[i]))
            return false;
    if (job->rule.is_yuv)
        return choose_yuv_load(color, load);
    return (color[0].step == 3 || color[0].step == 4) &&
           interleave(color, 3, (uint32_t)color[0].step, &load->pixels, load->phases);
}

bool nz_span_load_choose(const nz_job *job, nz_span_load *load)
{
    return job->rule.load == NZ_LOAD_STORED ? choose_stored_load(job, load)
                                            : choose_color_load(job, load);
}

static bool range_holds(const nz_range *range, uint32_t first, uint32_t last)
{
    while (first <= last && nz_in_range(range, first))
        first++;
    return first > last;
}

/* Whether the pixels that have a class are just those whose sample passes too. */
static bool classes_settle(const nz_job *job)
{
    const nz_rule *rule = &job->rule;
    if (rule->invert || rule->sigma_gain || rule->shift || job->min_map.first)
        return false;
    if (rule->load == NZ_LOAD_CLASS)
        return !nz_in_range(&rule->range, 0) && range_holds(&rule->range, 1, rule->class_count);
    return rule->load == NZ_LOAD_MAX &&
           range_holds(&rule->range, rule->classes->value_low, rule->classes->value_high);
}

bool nz_span_stages_choose(const nz_job *job, bool classifies, nz_span_args *spans)
{
    const nz_rule *rule = &job->rule;
    if (nz_has_backdrop(rule) && !is_plain_table(rule, &job->backdrop, rule->type))
        return false;
    if (classifies && (!rule->class_count || job->color[1].stride != job->color[2].stride ||
                       !choose_color_load(job, &spans->colors)))
        return false;
    if (!nz_span_load_choose(job, &spans->samples))
        return false;
    /* Without a reference the kernel's samples stay unshifted. */
    bool has_signals = rule->shift == 0 || rule->reference != NZ_REFERENCE_NONE;
    spans->inversion = rule->invert ? ~0U : 0;
    spans->reads_mask = is_plain_table(rule, &job->mask, NZ_U8);
    spans->reads_min_map = has_signals && is_plain_table(rule, &job->min_map, rule->type);
    spans->refines = (rule->tests_color && !classifies) ||
                     (job->mask.first && !spans->reads_mask) ||
                     (job->min_map.first && !spans->reads_min_map);
    spans->tests_samples = !classes_settle(job);
    spans->confines_classes = !spans->tests_samples &&
                              (job->mask.first || (rule->roi.x | rule->roi.width) % NZ_SPAN_PIXELS);
    return true;
}
