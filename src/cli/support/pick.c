#include "cli/support/pick.h"

#include "lib/base/format.h"
#include "lib/rule/pixel.h"

#define HUES 180
#define LEVELS 256
#define HUE_MARGIN 5
#define LEVEL_MARGIN 0.8
#define GREY_MARGIN 20
#define LEAST_CHROMA 24 /* Below it, a hue is mostly noise. */
#define KINDRED_HUES 15 /* A thing's own lie this near to its chief one. */

enum {
    HUE,
    SATURATION,
    VALUE,
    CHROMA,
    AXES = CHROMA, /* of a class */
};

typedef struct colour {
    uint8_t at[CHROMA + 1];
    float centrality; /**< Falls from 1 to 0 towards the edges of its rectangle. */
} colour;

typedef struct tally {
    double counts[LEVELS], total;
} tally;

bool cli_rectangle_parse(const char *text, cli_rectangle *rectangle)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    guint64 numbers[4] = {0};
    bool is_sound = g_strv_length(parts) == G_N_ELEMENTS(numbers);
    for (size_t i = 0; is_sound && parts[i]; i++)
        is_sound = g_ascii_string_to_unsigned(g_strstrip(parts[i]), 10, i / 2, INT32_MAX,
                                              &numbers[i], NULL);
    *rectangle = (cli_rectangle){numbers[0], numbers[1], numbers[2], numbers[3]};
    return is_sound;
}

static nz_rule rule_for(const cli_channels *frame)
{
    return (nz_rule){.depth = nz_format_find(frame->each[0].shape.format)->depth};
}

static nz_hsv hsv_at(const cli_channels *frame, const nz_rule *rule, size_t x, size_t y)
{
    nz_rgb rgb;
    for (int i = 0; i < 3; i++)
        rgb.channel[i] = (int32_t)frame->each[i].values[y * frame->each[0].shape.width + x];
    return nz_hsv_of(rule, rgb);
}

uint64_t cli_count_class(const cli_channels *frame, const nz_class *colours, cli_rectangle area)
{
    const nz_rule rule = rule_for(frame);
    const nz_color_range range = {colours->hue[0],        colours->hue[1],   colours->saturation[0],
                                  colours->saturation[1], colours->value[0], colours->value[1]};
    uint64_t count = 0;
    for (size_t y = area.y; y < area.y + area.height; y++)
        for (size_t x = area.x; x < area.x + area.width; x++)
            count += nz_class_holds(range, hsv_at(frame, &rule, x, y));
    return count;
}

static float centrality(size_t place, uint32_t length)
{
    return (float)(2 * MIN(place, length - 1 - place) + 1) / (float)length;
}

static bool add_colours(GArray *colours, const cli_channels *frame, cli_rectangle area,
                        GError **error)
{
    const nz_shape *shape = &frame->each[0].shape;
    const nz_rule rule = rule_for(frame);
    if (!area.width || !area.height || (uint64_t)area.x + area.width > shape->width ||
        (uint64_t)area.y + area.height > shape->height)
        return NZIO_FAIL(error, NZ_ERROR_ARGUMENT,
                         "the rectangle %u,%u,%u,%u does not lie within the frame, which is %ux%u",
                         area.x, area.y, area.width, area.height, (unsigned)shape->width,
                         (unsigned)shape->height);
    for (size_t y = area.y; y < area.y + area.height; y++)
        for (size_t x = area.x; x < area.x + area.width; x++) {
            nz_hsv hsv = hsv_at(frame, &rule, x, y);
            colour pixel = {
                {hsv.hue % HUES, hsv.saturation, hsv.value, hsv.saturation * hsv.value / UINT8_MAX},
                centrality(x - area.x, area.width) * centrality(y - area.y, area.height)};
            g_array_append_val(colours, pixel);
        }
    return true;
}

/* Hues are counted from `origin`, so that a range of them does not wrap. */
static int level_of(colour pixel, int axis, int origin)
{
    return axis == HUE ? (pixel.at[HUE] - origin + 2 * HUES) % HUES : pixel.at[axis];
}

static tally tally_of(const GArray *colours, int axis, int origin)
{
    tally found = {.total = colours->len};
    for (guint i = 0; i < colours->len; i++)
        found.counts[level_of(g_array_index(colours, colour, i), axis, origin)]++;
    return found;
}

static int percentile(const GArray *colours, int axis, int origin, double percent)
{
    tally found = tally_of(colours, axis, origin);
    int level = 0;
    for (double below = found.counts[0]; below < found.total * percent / 100;)
        below += found.counts[++level];
    return level;
}

static void keep_between(GArray *colours, int axis, int origin, int low, int high)
{
    for (guint i = colours->len; i-- > 0;) {
        int level = level_of(g_array_index(colours, colour, i), axis, origin);
        if (level < low || level > high)
            g_array_remove_index_fast(colours, i);
    }
}

/* People aim at the middle of a rectangle, and at what is vivid. */
static int chief_hue(const GArray *colours)
{
    double votes[HUES] = {0}, most = 0;
    int best = 0;
    for (guint i = 0; i < colours->len; i++) {
        colour pixel = g_array_index(colours, colour, i);
        votes[pixel.at[HUE]] += (double)pixel.centrality * pixel.at[CHROMA] * pixel.at[CHROMA];
    }
    for (int hue = 0; hue < HUES; hue++) {
        double near = 0;
        for (int step = -HUE_MARGIN; step <= HUE_MARGIN; step++)
            near += votes[(hue + step + HUES) % HUES] * (HUE_MARGIN + 1 - ABS(step));
        best = near > most ? hue : best;
        most = MAX(most, near);
    }
    return best;
}

/** What the samples so far call for. */
typedef struct draft {
    bool hues[HUES];
    int origin;
    int bounds[AXES][2]; /**< The hue's are counted from `origin`. */
} draft;

/* Leaves in `colours` only those of the thing that they show. */
static void widen(draft *range, GArray *colours)
{
    int chroma = percentile(colours, CHROMA, 0, 97), from = 0, to = HUES - 1, origin = 0;
    bool is_grey = chroma < LEAST_CHROMA;
    if (!is_grey) {
        keep_between(colours, CHROMA, 0, chroma / 3, UINT8_MAX);
        origin = chief_hue(colours) - HUES / 2;
        keep_between(colours, HUE, origin, HUES / 2 - KINDRED_HUES, HUES / 2 + KINDRED_HUES);
        from = percentile(colours, HUE, origin, 5) - HUE_MARGIN;
        to = percentile(colours, HUE, origin, 95) + HUE_MARGIN;
    }
    for (int hue = from; hue <= to; hue++)
        range->hues[(origin + hue + HUES) % HUES] = true;
    for (int axis = SATURATION; axis < AXES; axis++) {
        int *bounds = range->bounds[axis];
        int low = (int)(LEVEL_MARGIN * percentile(colours, axis, 0, 5));
        int high = (int)(percentile(colours, axis, 0, 95) / LEVEL_MARGIN) + GREY_MARGIN;
        bounds[0] = MIN(bounds[0], is_grey && axis == SATURATION ? 0 : low);
        bounds[1] = MAX(bounds[1], is_grey ? MIN(high, UINT8_MAX) : UINT8_MAX);
    }
}

/* The class takes the whole circle but for the widest gap. */
static void close_hues(draft *range)
{
    int widest = 0;
    for (int i = 0, gap = 0; i < 2 * HUES; i++) {
        gap = range->hues[i % HUES] ? 0 : gap + 1;
        range->origin = gap > widest ? (i + 1) % HUES : range->origin;
        widest = MAX(widest, gap);
    }
    range->bounds[HUE][1] = HUES - 1 - widest;
}

/* Moves the one bound that gains most, and returns whether there was any. */
static bool narrow(draft *range, GArray *wanted, GArray *unwanted, double unwanted_weight)
{
    int *best_bound = NULL, best_level = 0;
    double best_gain = 0;
    for (int axis = 0; axis < AXES; axis++) {
        keep_between(wanted, axis, range->origin, range->bounds[axis][0], range->bounds[axis][1]);
        keep_between(unwanted, axis, range->origin, range->bounds[axis][0], range->bounds[axis][1]);
    }
    for (int end = 0; end < 2 * AXES; end++) {
        int axis = end / 2, step = end % 2 ? -1 : 1, *bounds = range->bounds[axis];
        tally good = tally_of(wanted, axis, range->origin);
        tally bad = tally_of(unwanted, axis, range->origin);
        double gain = 0;
        for (int level = bounds[end % 2]; level != bounds[1 - end % 2]; level += step) {
            gain += bad.counts[level] * unwanted_weight - good.counts[level];
            if (gain > best_gain) {
                best_gain = gain;
                best_bound = &bounds[end % 2];
                best_level = level + step;
            }
        }
    }
    if (best_bound)
        *best_bound = best_level;
    return best_bound != NULL;
}

static draft draft_of(const nz_class *start)
{
    draft range = {.bounds = {[SATURATION] = {UINT8_MAX}, [VALUE] = {UINT8_MAX}}};
    for (int end = 0; start && end < 2; end++) {
        range.bounds[SATURATION][end] = start->saturation[end];
        range.bounds[VALUE][end] = start->value[end];
    }
    for (int hue = 0; start && hue < HUES; hue++)
        range.hues[hue] = nz_lies_between(hue, start->hue[0], start->hue[1]);
    return range;
}

bool cli_pick_from(const nz_class *start, const cli_channels *frame, const cli_rectangle *samples,
                   size_t sample_count, const cli_rectangle *backgrounds, size_t background_count,
                   nz_class *picked, GError **error)
{
    g_autoptr(GArray) wanted = g_array_new(FALSE, FALSE, sizeof(colour));
    g_autoptr(GArray) unwanted = g_array_new(FALSE, FALSE, sizeof(colour));
    draft range = draft_of(start);
    if (!frame->is_colour)
        return NZIO_FAIL(error, NZ_ERROR_ARGUMENT, "a colour cannot be picked from a frame of %s",
                         frame->each[0].shape.format);
    for (size_t i = 0; i < sample_count; i++) {
        g_autoptr(GArray) colours = g_array_new(FALSE, FALSE, sizeof(colour));
        if (!add_colours(colours, frame, samples[i], error))
            return false;
        widen(&range, colours);
        g_array_append_vals(wanted, colours->data, colours->len);
    }
    for (size_t i = 0; i < background_count; i++)
        if (!add_colours(unwanted, frame, backgrounds[i], error))
            return false;
    close_hues(&range);
    double weight = (double)wanted->len / MAX(unwanted->len, 1);
    while (narrow(&range, wanted, unwanted, weight))
        continue;
    *picked = (nz_class){{0}};
    for (int end = 0; end < 2; end++) {
        picked->hue[end] = (range.origin + range.bounds[HUE][end]) % HUES;
        picked->saturation[end] = range.bounds[SATURATION][end];
        picked->value[end] = range.bounds[VALUE][end];
    }
    return true;
}

bool cli_pick(const cli_channels *frame, const cli_rectangle *samples, size_t sample_count,
              const cli_rectangle *backgrounds, size_t background_count, nz_class *picked,
              GError **error)
{
    return cli_pick_from(NULL, frame, samples, sample_count, backgrounds, background_count, picked,
                         error);
}

cli_text cli_class_text(const nz_class *colours)
{
    cli_text text;
    g_snprintf(text.text, sizeof text.text, "%u:%u/%u:%u/%u:%u", colours->hue[0], colours->hue[1],
               colours->saturation[0], colours->saturation[1], colours->value[0],
               colours->value[1]);
    return text;
}
