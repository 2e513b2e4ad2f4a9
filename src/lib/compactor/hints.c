#include "lib/compactor/hints.h"

#include "lib/rule/pixel.h"

/* In less than this, keeping every pixel says little about the settings. */
#define LEAST_TELLING_AREA 4096

enum {
    HINT_BLACK,
    HINT_BOUNDS,
    HINT_POLARITY,
    HINT_ALL_KEPT,
    HINT_SIGNAL,
    HINT_LUMA_MIN,
    HINT_ONE_FRAME,
    HINT_COUNT,
};

static const char *const texts[HINT_COUNT] = {
    [HINT_BLACK] = "nearly every pixel was kept, because black is 16, not 0, in limited-range "
                   "video; set min, such as min=32 for 8 bits",
    [HINT_BOUNDS] = "no sample of this type can lie between min and max; they apply after shift, "
                    "and 8-bit samples end at 255",
    [HINT_POLARITY] =
        "polarity has no effect without a reference; set reference, or use max to keep dark pixels",
    [HINT_ALL_KEPT] = "nearly every pixel was kept; set min above the background, or sigma=5 to "
                      "measure a bound in each frame",
    [HINT_SIGNAL] = "value=signal has no effect without a reference, so points carry their "
                    "samples; set reference, such as reference=local",
    [HINT_LUMA_MIN] =
        "min tests luma in this YUV frame, where in RGB it would test the max of R, G "
        "and B; beside hue or saturation, set channel=max for HSV's value, or "
        "channel=luma if luma was meant",
    [HINT_ONE_FRAME] = "the only frame gave no points, because this reference learns from earlier "
                       "frames; give more, or use reference=local or reference=image",
};

static void raise_if(nz_hints *hints, bool condition, unsigned hint)
{
    if (condition)
        hints->raised |= 1U << hint;
}

void nz_hints_see_rule(nz_hints *hints, const nz_spec *spec, const nz_host_rule *host_rule)
{
    const nz_rule *rule = &host_rule->rule;
    bool has_reference = rule->reference != NZ_REFERENCE_NONE;
    bool tests_y = rule->is_yuv && host_rule->channel == NZ_CHANNEL_LUMA;
    raise_if(hints, host_rule->bounds_admit_nothing, HINT_BOUNDS);
    raise_if(hints, rule->polarity != NZ_POLARITY_BOTH && !has_reference, HINT_POLARITY);
    raise_if(hints, host_rule->wants_signal && !has_reference, HINT_SIGNAL);

    /* A dense array of values may well be meant. */
    uint64_t area = (uint64_t)rule->roi.width * rule->roi.height;
    bool is_picture = spec->coords != NZ_COORDS_NONE && rule->height > 1;
    bool keeps_black = host_rule->is_plain && tests_y && !(spec->shape.flags & NZ_SHAPE_FULL_RANGE);
    bool is_telling = is_picture && area >= LEAST_TELLING_AREA;
    hints->telling_total = keeps_black || is_telling ? area - area / 100 : UINT64_MAX;
    hints->hint_on_total = keeps_black ? HINT_BLACK : HINT_ALL_KEPT;
}

void nz_hints_see_total(nz_hints *hints, uint32_t total)
{
    raise_if(hints, total >= hints->telling_total, hints->hint_on_total);
}

void nz_hints_see_end(nz_hints *hints, const nz_rule *rule, uint64_t frames)
{
    raise_if(hints, frames == 1 && nz_has_history(rule), HINT_ONE_FRAME);
}

const char *nz_hints_take(nz_hints *hints)
{
    for (unsigned hint = 0; hint < HINT_COUNT; hint++) {
        unsigned bit = 1U << hint;
        if (hints->raised & bit && !(atomic_fetch_or(&hints->taken, bit) & bit))
            return texts[hint];
    }
    return NULL;
}
