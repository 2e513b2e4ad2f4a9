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

static bool choose_stored_load(const nz_job *job, nz_span_args *spans)
{
    const nz_plane *stored = &job->stored;
    if (!suits_spans(&job->rule, stored))
        return false;
    if (job->rule.type == NZ_U8)
        return stored->step <= 4 &&
               interleave(stored, 1, (uint32_t)stored->step, &spans->pixels, spans->phases);
    spans->pixels = *stored;
    return stored->step == 2;
}

static bool choose_yuv_load(const nz_plane *color, nz_span_args *spans)
{
    if (color[1].x_shift != 1 || color[1].y_shift > 1 || color[1].step != color[2].step)
        return false;
    if (color[0].step == 2) /* a luma's phase is within its own pixel, not the pair */
        return color[1].step == 4 && interleave(color, 3, 4, &spans->pixels, spans->phases) &&
               spans->phases[0] < 2;
    spans->pixels = color[0];
    spans->chroma = color[1];
    return color[0].step == 1 &&
           (color[1].step == 1 ||
            (color[1].step == 2 && interleave(color + 1, 2, 2, &spans->chroma, spans->phases + 1)));
}

static bool choose_color_load(const nz_job *job, nz_span_args *spans)
{
    const nz_plane *color = job->color;
    for (unsigned i = 0; i < 3; i++)
        if (color[i].type != NZ_U8 || !suits_spans(&job->rule, &color[i]))
            return false;
    if (job->rule.is_yuv)
        return choose_yuv_load(color, spans);
    return (color[0].step == 3 || color[0].step == 4) &&
           interleave(color, 3, (uint32_t)color[0].step, &spans->pixels, spans->phases);
}

bool nz_span_load_choose(const nz_job *job, nz_span_args *spans)
{
    return job->rule.load == NZ_LOAD_STORED ? choose_stored_load(job, spans)
                                            : choose_color_load(job, spans);
}

/* Which of the colours the stored channel is, or 3 for alpha. */
static unsigned stored_color(const nz_job *job)
{
    unsigned color = 0;
    while (color < 3 && job->color[color].first != job->stored.first)
        color++;
    return color;
}

static bool suits_screen(const nz_job *job)
{
    const nz_rule *rule = &job->rule;
    return rule->tests_color && job->color[1].stride == job->color[2].stride &&
           (rule->load != NZ_LOAD_STORED || stored_color(job) < (rule->is_yuv ? 1U : 3U));
}

bool nz_span_stages_choose(const nz_job *job, bool screens, nz_span_args *spans)
{
    const nz_rule *rule = &job->rule;
    if (nz_has_backdrop(rule) && !is_plain_table(rule, &job->backdrop, rule->type))
        return false;
    if (screens ? !suits_screen(job) || !choose_color_load(job, spans)
                : !nz_span_load_choose(job, spans))
        return false;
    /* Without a reference the kernel's samples stay unshifted, and a screen has none. */
    bool has_signals = !screens && (rule->shift == 0 || rule->reference != NZ_REFERENCE_NONE);
    spans->inversion = rule->invert ? ~0U : 0;
    spans->reads_mask = is_plain_table(rule, &job->mask, NZ_U8);
    spans->reads_min_map = has_signals && is_plain_table(rule, &job->min_map, rule->type);
    bool refines_tables =
        (job->mask.first && !spans->reads_mask) || (job->min_map.first && !spans->reads_min_map);
    spans->refines = rule->tests_color || refines_tables;
    spans->refines_color_alone = !refines_tables;
    return true;
}

nz_rule nz_screen_rule(const nz_job *job)
{
    nz_rule rule = job->rule;
    if (rule.load == NZ_LOAD_STORED && !rule.is_yuv)
        rule.load = (uint8_t)(NZ_LOAD_RED + stored_color(job));
    return rule;
}

/* Of one compactor's rules, only what is live can differ. */
bool nz_screens_are_alike(const nz_rule *a, const nz_rule *b)
{
    return a->tests_color == b->tests_color && a->load == b->load && a->range.low == b->range.low &&
           a->range.span == b->range.span && a->range.outside == b->range.outside &&
           a->hue_low == b->hue_low && a->hue_high == b->hue_high &&
           a->saturation_low == b->saturation_low && a->saturation_high == b->saturation_high;
}
