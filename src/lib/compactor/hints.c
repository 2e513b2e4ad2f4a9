#include "lib/compactor/hints.h"

enum {
    HINT_BLACK,
    HINT_BOUNDS,
    HINT_POLARITY,
    HINT_COUNT,
};

static const char *const texts[HINT_COUNT] = {
    [HINT_BLACK] = "nearly every pixel was kept, because black is 16, not 0, in limited-range "
                   "video; set min, such as min=32 for 8 bits",
    [HINT_BOUNDS] = "no sample of this type can lie between min and max; they apply after shift, "
                    "and 8-bit samples end at 255",
    [HINT_POLARITY] =
        "polarity has no effect without a reference; set reference, or use max to keep dark pixels",
};

void nz_hints_see_rule(nz_hints *hints, const nz_shape *shape, const nz_selection *selection)
{
    const nz_rule *rule = &selection->rule;
    if (selection->bounds_admit_nothing)
        hints->raised |= 1U << HINT_BOUNDS;
    if (rule->polarity != NZ_POLARITY_BOTH && rule->reference == NZ_REFERENCE_NONE)
        hints->raised |= 1U << HINT_POLARITY;

    bool keeps_black = selection->is_plain && rule->is_yuv &&
                       selection->channel == NZ_CHANNEL_LUMA &&
                       !(shape->flags & NZ_SHAPE_FULL_RANGE);
    uint64_t area = (uint64_t)rule->roi.width * rule->roi.height;
    hints->telling_total = keeps_black ? area - area / 100 : UINT64_MAX;
}

void nz_hints_see_total(nz_hints *hints, uint32_t total)
{
    if (total >= hints->telling_total)
        hints->raised |= 1U << HINT_BLACK;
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
