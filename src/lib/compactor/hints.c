#include "lib/compactor/hints.h"

#include "lib/rule/pixel.h"

/* In less than this, keeping every pixel says little about the settings. */
#define LEAST_TELLING_AREA 4096

static const char *const texts[] = {
    [NZ_HINT_LEFT_GPU] = "going on with the CPU",
    [NZ_HINT_BLACK_KEPT] =
        "nearly every pixel was kept, because black is 16, not 0, in limited-range "
        "video; set min, such as min=32 for 8 bits",
    [NZ_HINT_NONE_IN_RANGE] =
        "no sample of this type can lie between min and max; they apply after shift, "
        "8-bit samples end at 255, and with classes a sample is a class's number",
    [NZ_HINT_IDLE_POLARITY] =
        "polarity has no effect without a reference; set reference, or use max to keep dark pixels",
    [NZ_HINT_ALL_KEPT] = "nearly every pixel was kept; set min above the background, or sigma=5 to "
                         "measure a bound in each frame",
    [NZ_HINT_IDLE_SIGNAL] = "value=signal has no effect without a reference, so points carry their "
                            "samples; set reference, such as reference=local",
    [NZ_HINT_ONE_FRAME] =
        "the only frame gave no points, because this reference learns from earlier "
        "frames; give more, or use reference=local or reference=image",
    [NZ_HINT_BLOBS_LOST] = "a frame has more blobs than are kept; raise max-blobs or min-area",
    [NZ_HINT_UNCONFIRMED] = "frames are dropped so often that no new blob can get an id; lower "
                            "id-confirm, or the camera's frame rate",
    [NZ_HINT_IDLE_COLORIMETRY] =
        "colorimetry has no effect, because these frames are read as RGB or grey, and not as YUV",
};

const char *nz_hint_text(nz_hint hint)
{
    return (size_t)hint < sizeof texts / sizeof texts[0] ? texts[hint] : NULL;
}

static void raise_if(nz_hints *hints, bool condition, nz_hint hint)
{
    if (condition)
        nz_hint_raise(&hints->set, hint);
}

void nz_hints_see_rule(nz_hints *hints, const nz_spec *spec, const nz_host_rule *host_rule)
{
    const nz_rule *rule = &host_rule->rule;
    bool has_reference = rule->reference != NZ_REFERENCE_NONE;
    bool tests_y = rule->is_yuv && host_rule->channel == NZ_CHANNEL_LUMA;
    raise_if(hints, host_rule->bounds_admit_nothing, NZ_HINT_NONE_IN_RANGE);
    raise_if(hints, rule->polarity != NZ_POLARITY_BOTH && !has_reference, NZ_HINT_IDLE_POLARITY);
    raise_if(hints, host_rule->wants_signal && !has_reference, NZ_HINT_IDLE_SIGNAL);
    raise_if(hints, spec->sets_colorimetry && !rule->is_yuv, NZ_HINT_IDLE_COLORIMETRY);

    /* A dense array of values may well be meant, and so may the strongest of all pixels. */
    uint64_t area = (uint64_t)rule->roi.width * rule->roi.height;
    bool is_picture = spec->coords != NZ_COORDS_NONE && rule->height > 1;
    bool keeps_black = host_rule->is_plain && tests_y && !(spec->shape.flags & NZ_SHAPE_FULL_RANGE);
    bool is_telling = is_picture && area >= LEAST_TELLING_AREA;
    uint64_t nearly_all = area - area / 100;
    bool chooses = rule->keeps_strongest && spec->capacity < nearly_all;
    hints->telling_total = (keeps_black || is_telling) && !chooses ? nearly_all : UINT64_MAX;
    hints->hint_on_total = keeps_black ? NZ_HINT_BLACK_KEPT : NZ_HINT_ALL_KEPT;
}

void nz_hints_see_total(nz_hints *hints, uint32_t total)
{
    raise_if(hints, total >= hints->telling_total, hints->hint_on_total);
}

void nz_hints_see_end(nz_hints *hints, const nz_rule *rule, uint64_t frames)
{
    raise_if(hints, frames == 1 && nz_has_history(rule), NZ_HINT_ONE_FRAME);
}

nz_hint nz_hint_take(nz_hint_set *set)
{
    for (unsigned fresh; (fresh = set->raised & ~set->taken) != 0;) {
        unsigned hint = (unsigned)__builtin_ctz(fresh), bit = 1U << hint;
        if (!(atomic_fetch_or(&set->taken, bit) & bit))
            return (nz_hint)hint;
    }
    return NZ_HINT_NONE;
}
