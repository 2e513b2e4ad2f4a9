#include "lib/rule/rule.h"

#include "lib/base/error.h"
#include "lib/rule/measure.h"

#include <math.h>

#define COLOR_COMPONENTS 7U
#define SIGMAS_PER_DEVIATION 1.4826 /* of normal noise, per median absolute deviation */

_Static_assert((int)NZ_U8 == NZ_SAMPLE_UINT8 && (int)NZ_U16 == NZ_SAMPLE_UINT16 &&
                   (int)NZ_I32 == NZ_SAMPLE_INT32 && (int)NZ_F32 == NZ_SAMPLE_FLOAT32,
               "plane.h restates nz_sample_type");
_Static_assert(NZ_MOST_CLASSES == NZ_MAX_CLASSES, "job.h restates the limit");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "lists are little-endian in memory");

void nz_luma_weights(uint32_t shape_flags, double *red, double *blue)
{
    *red = shape_flags & NZ_SHAPE_BT2020 ? 0.2627 : shape_flags & NZ_SHAPE_BT709 ? 0.2126 : 0.299;
    *blue = shape_flags & NZ_SHAPE_BT2020 ? 0.0593 : shape_flags & NZ_SHAPE_BT709 ? 0.0722 : 0.114;
}

static nz_yuv_matrix yuv_matrix(uint32_t shape_flags, unsigned depth)
{
    double red, blue;
    nz_luma_weights(shape_flags, &red, &blue);
    double green = 1 - red - blue;
    bool full = shape_flags & NZ_SHAPE_FULL_RANGE;
    int level = 1 << (depth - 8), white = (1 << depth) - 1;
    unsigned fraction_bits = 29 - depth; /* sums reach 2.3 times white, and must fit an int32 */
    double one = ldexp(1, (int)fraction_bits);
    double luma = full ? one : one * white / (219 * level);
    double chroma = 2 * (full ? one : one * white / (224 * level));
    return (nz_yuv_matrix){
        .black = full ? 0 : 16 * level,
        .middle = 128 * level,
        .y_gain = (int32_t)lround(luma),
        .red_v = (int32_t)lround(chroma * (1 - red)),
        .green_u = (int32_t)lround(chroma * (1 - blue) * blue / green),
        .green_v = (int32_t)lround(chroma * (1 - red) * red / green),
        .blue_u = (int32_t)lround(chroma * (1 - blue)),
        .fraction_bits = fraction_bits,
    };
}

static nz_status choose_load(const nz_format *format, nz_host_rule *host_rule)
{
    unsigned channel = host_rule->channel;
    bool is_rgb = format->family == NZ_FAMILY_RGB, is_grey = format->family == NZ_FAMILY_GREY;
    uint8_t *load = &host_rule->rule.load;
    *load = NZ_LOAD_STORED;
    if (channel == NZ_CHANNEL_LUMA) {
        *load = is_rgb ? NZ_LOAD_LUMA : NZ_LOAD_STORED;
    } else if (channel == NZ_CHANNEL_MAX) {
        *load = is_grey ? NZ_LOAD_STORED : NZ_LOAD_MAX;
    } else if (channel == NZ_CHANNEL_ALPHA ? !format->components[NZ_ALPHA].step : is_grey) {
        return nz_fail(NZ_ERROR_ARGUMENT, "channel is %s, but %s has no such channel; use auto",
                       nz_setting_of(NZ_KEY_CHANNEL)->choices[channel], format->name);
    } else if (channel == NZ_CHANNEL_ALPHA || is_rgb) {
        host_rule->component = (uint8_t)(channel - NZ_CHANNEL_RED);
    } else {
        *load = (uint8_t)(NZ_LOAD_RED + channel - NZ_CHANNEL_RED);
    }
    return NZ_OK;
}

/* The name of the one that is set, if either is. */
static const char *hue_or_saturation(const nz_settings *settings)
{
    return nz_settings_has(settings, NZ_KEY_HUE)          ? "hue"
           : nz_settings_has(settings, NZ_KEY_SATURATION) ? "saturation"
                                                          : NULL;
}

static unsigned auto_channel(const nz_format *format, const nz_settings *settings)
{
    bool is_value = format->family == NZ_FAMILY_RGB || hue_or_saturation(settings);
    return is_value ? NZ_CHANNEL_MAX : NZ_CHANNEL_LUMA;
}

nz_status nz_host_rule_of_channel(const nz_shape *shape, const nz_format *format, unsigned channel,
                                  nz_host_rule *host_rule)
{
    if (channel == NZ_CHANNEL_AUTO)
        channel = auto_channel(format, NULL);
    *host_rule = (nz_host_rule){
        .format = format,
        .channel = (uint8_t)channel,
        .rule = {.width = (uint32_t)shape->width,
                 .height = (uint32_t)shape->height,
                 .type = (uint8_t)format->type,
                 .is_yuv = format->family == NZ_FAMILY_YUV,
                 .depth = format->depth},
    };
    if (host_rule->rule.is_yuv)
        host_rule->rule.yuv = yuv_matrix(shape->flags, format->depth);
    return choose_load(format, host_rule);
}

static nz_status require_color(const nz_format *format, const char *setting)
{
    if (format->family != NZ_FAMILY_GREY)
        return NZ_OK;
    bool is_bayer = strspn(format->name, "rgb") == 4;
    return nz_fail(NZ_ERROR_ARGUMENT, "%s needs colour, but the format is %s, %s", setting,
                   format->name,
                   is_bayer ? "a Bayer mosaic; demosaic it first, as bayer2rgb does"
                            : "which is grey; give RGB or YUV");
}

static nz_status take_classes(const nz_settings *settings, nz_host_rule *host_rule)
{
    nz_rule *rule = &host_rule->rule;
    NZ_TRY(require_color(host_rule->format, "classes"));
    const char *clash = rule->reference != NZ_REFERENCE_NONE ? "reference"
                        : rule->shift                        ? "shift"
                        : !host_rule->is_channel_auto        ? "channel"
                                                             : hue_or_saturation(settings);
    if (clash)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "classes and %s are both set, but with classes a pixel's sample is its "
                       "class number, which %s cannot act on; unset one of them",
                       clash, clash);
    nz_class classes[NZ_MAX_CLASSES];
    rule->class_count = (uint8_t)nz_settings_get_classes(settings, classes);
    for (unsigned i = 0; i < rule->class_count; i++) {
        const nz_class *c = &classes[i];
        rule->classes[i] = (nz_color_range){c->hue[0],        c->hue[1],   c->saturation[0],
                                            c->saturation[1], c->value[0], c->value[1]};
    }
    rule->load = NZ_LOAD_CLASS;
    return NZ_OK;
}

static uint8_t high_end(nz_value value)
{
    return value.text ? (uint8_t)value.parts[1] : UINT8_MAX;
}

static nz_status take_hue_and_saturation(const nz_settings *settings, nz_host_rule *host_rule)
{
    nz_rule *rule = &host_rule->rule;
    NZ_TRY(require_color(host_rule->format, hue_or_saturation(settings)));
    nz_value hue = nz_settings_value(settings, NZ_KEY_HUE);
    nz_value saturation = nz_settings_value(settings, NZ_KEY_SATURATION);
    nz_color_range *range = rule->classes;
    *range = (nz_color_range){(uint8_t)hue.parts[0],
                              high_end(hue),
                              (uint8_t)saturation.parts[0],
                              high_end(saturation),
                              0,
                              UINT8_MAX};
    rule->tests_color = rule->class_count = 1;
    /* Bounds on V itself are the class's too, which lets back ends rule more pixels out by it. */
    if (rule->load == NZ_LOAD_MAX && rule->type == NZ_U8 && !rule->shift &&
        rule->reference == NZ_REFERENCE_NONE && !rule->range.outside) {
        range->value_low = (uint8_t)rule->range.low;
        range->value_high = (uint8_t)(rule->range.low + rule->range.span);
    }
    return NZ_OK;
}

/* The live colour settings decide the load too. The range is taken already. */
static nz_status take_color(const nz_settings *settings, nz_host_rule *host_rule)
{
    nz_rule *rule = &host_rule->rule;
    unsigned channel = host_rule->channel;
    if (host_rule->is_channel_auto)
        host_rule->channel = (uint8_t)auto_channel(host_rule->format, settings);
    NZ_TRY(choose_load(host_rule->format, host_rule));
    rule->tests_color = rule->class_count = 0;
    memset(rule->classes, 0, sizeof rule->classes);
    if (nz_settings_has(settings, NZ_KEY_CLASSES))
        return take_classes(settings, host_rule);
    if (hue_or_saturation(settings))
        NZ_TRY(take_hue_and_saturation(settings, host_rule));
    if (host_rule->channel != channel &&
        (nz_has_history(rule) || rule->reference == NZ_REFERENCE_IMAGE))
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "with channel=auto, hue and saturation turn a YUV pixel's sample from luma "
                       "to V, but the reference holds the other; name a channel, or create a new "
                       "compactor");
    return NZ_OK;
}

static nz_status take_shift(const nz_format *format, const nz_settings *settings, nz_rule *rule)
{
    rule->shift = (uint8_t)nz_settings_number(settings, NZ_KEY_SHIFT);
    unsigned most = rule->type == NZ_F32 ? 0 : nz_type_size(rule->type) * 8 - 1;
    if (rule->shift > most)
        return nz_fail(NZ_ERROR_ARGUMENT, "shift is %u, but %s samples allow at most %u",
                       rule->shift, nz_sample_name(format->type), most);
    return NZ_OK;
}

static nz_status take_reference(const nz_settings *settings, nz_host_rule *host_rule)
{
    nz_rule *rule = &host_rule->rule;
    double rate = nz_settings_number(settings, NZ_KEY_ADAPT_RATE);
    rule->reference = (uint8_t)nz_settings_number(settings, NZ_KEY_REFERENCE);
    rule->polarity = (uint8_t)nz_settings_number(settings, NZ_KEY_POLARITY);
    rule->window = (uint8_t)nz_settings_number(settings, NZ_KEY_WINDOW);
    host_rule->wants_signal = nz_settings_number(settings, NZ_KEY_VALUE) == NZ_VALUE_SIGNAL;
    rule->emits_signal = rule->reference != NZ_REFERENCE_NONE && host_rule->wants_signal;
    rule->adapt_rate = (float)rate;
    rule->adapt_fixed = (uint32_t)lround(ldexp(rate, NZ_AVERAGE_BITS));
    if (rule->type > NZ_U16 &&
        (rule->reference == NZ_REFERENCE_LOCAL || rule->reference == NZ_REFERENCE_ADAPTIVE))
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "reference=%s takes uint8 or uint16 samples, but these are %s; scale and "
                       "convert them, or use reference=%s",
                       nz_settings_value(settings, NZ_KEY_REFERENCE).text,
                       nz_sample_name(host_rule->format->type),
                       rule->reference == NZ_REFERENCE_LOCAL ? "image" : "average");
    rule->follows_exposure =
        nz_settings_number(settings, NZ_KEY_FOLLOW_EXPOSURE) && nz_has_history(rule);
    if (rule->type > NZ_U16 && rule->follows_exposure)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "follow-exposure takes uint8 or uint16 samples, but these are %s; scale and "
                       "convert them, or set follow-exposure=false",
                       nz_sample_name(host_rule->format->type));
    return NZ_OK;
}

nz_status nz_host_rule_make(const nz_shape *shape, const nz_format *format,
                            const nz_settings *settings, nz_host_rule *host_rule)
{
    unsigned channel = (unsigned)nz_settings_number(settings, NZ_KEY_CHANNEL);
    bool is_auto = channel == NZ_CHANNEL_AUTO;
    NZ_TRY(nz_host_rule_of_channel(shape, format,
                                   is_auto ? auto_channel(format, settings) : channel, host_rule));
    host_rule->is_channel_auto = is_auto;
    NZ_TRY(take_shift(format, settings, &host_rule->rule));
    NZ_TRY(take_reference(settings, host_rule));
    host_rule->rule.keeps_strongest =
        nz_settings_number(settings, NZ_KEY_OVERFLOW) == NZ_OVERFLOW_STRONGEST;
    host_rule->has_min_map = nz_settings_table(settings, NZ_TABLE_MIN_MAP) != NULL;
    return nz_host_rule_update(host_rule, settings);
}

static nz_range keys_between(uint32_t low, uint32_t high)
{
    return (nz_range){low, high - low};
}

static nz_range float_range(double min, double max)
{
    /* A bound of either zero admits both. */
    float low = (float)min == 0 ? -0.0F : (float)min, high = (float)max == 0 ? 0.0F : (float)max;
    return keys_between(nz_key(NZ_F32, nz_as_bits(low)), nz_key(NZ_F32, nz_as_bits(high)));
}

static nz_range range_of(unsigned type, double min, double max)
{
    if (type == NZ_F32)
        return float_range(min, max);
    double least = type == NZ_I32 ? INT32_MIN : 0;
    double most = type == NZ_I32 ? INT32_MAX : type == NZ_U16 ? UINT16_MAX : UINT8_MAX;
    double low = fmax(ceil(min), least), high = fmin(floor(max), most);
    bool empty = low > high; /* which is to be outside the whole range */
    nz_range range = keys_between((uint32_t)(int32_t)(empty ? least : low),
                                  (uint32_t)(int32_t)(empty ? most : high));
    range.outside = empty;
    return range;
}

static nz_status find_roi(const nz_rule *rule, const nz_settings *settings, nz_rect *roi)
{
    nz_value value = nz_settings_value(settings, NZ_KEY_ROI);
    *roi = (nz_rect){0, 0, rule->width, rule->height};
    if (!value.text)
        return NZ_OK;
    const double *parts = value.parts;
    if (parts[0] + parts[2] > rule->width || parts[1] + parts[3] > rule->height)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "roi is %.80s (X,Y,W,H), but must lie inside the %ux%u frame", value.text,
                       rule->width, rule->height);
    *roi =
        (nz_rect){(uint32_t)parts[0], (uint32_t)parts[1], (uint32_t)parts[2], (uint32_t)parts[3]};
    return NZ_OK;
}

/* Never 0 for a sigma above 0. */
static uint32_t sigma_gain(unsigned type, double sigma)
{
    double gain = sigma * SIGMAS_PER_DEVIATION;
    uint32_t bits =
        type == NZ_F32 ? nz_as_bits((float)gain) : (uint32_t)lround(ldexp(gain, NZ_GAIN_BITS));
    return sigma == 0 ? 0 : bits + (bits == 0);
}

nz_status nz_host_rule_update(nz_host_rule *host_rule, const nz_settings *settings)
{
    nz_rule *rule = &host_rule->rule;
    NZ_TRY(nz_settings_check_bounds(settings));
    NZ_TRY(find_roi(rule, settings, &rule->roi));
    rule->sigma_gain = sigma_gain(rule->type, nz_settings_number(settings, NZ_KEY_SIGMA));

    double min = nz_settings_min(settings), max = nz_settings_max(settings);
    bool bounded = isfinite(min) || isfinite(max) || host_rule->has_min_map || rule->sigma_gain ||
                   rule->reference == NZ_REFERENCE_ADAPTIVE;
    rule->range = bounded ? range_of(rule->type, min, max) : range_of(rule->type, 0, 0);
    host_rule->bounds_admit_nothing =
        rule->range.outside ||
        (rule->type <= NZ_U16 && rule->range.low >> (8 * nz_type_size(rule->type) - rule->shift));
    rule->range.outside |= !bounded;
    NZ_TRY(take_color(settings, host_rule));
    host_rule->bounds_admit_nothing |= rule->load == NZ_LOAD_CLASS && min > rule->class_count;
    rule->invert = (uint8_t)nz_settings_number(settings, NZ_KEY_INVERT);
    host_rule->is_plain =
        !bounded && !rule->invert && !rule->class_count && rule->reference == NZ_REFERENCE_NONE;
    return NZ_OK;
}

unsigned nz_host_rule_components(const nz_host_rule *host_rule)
{
    return 1U << host_rule->component | (nz_reads_color(&host_rule->rule) ? COLOR_COMPONENTS : 0);
}

nz_job nz_host_rule_job(const nz_host_rule *host_rule, const nz_view *view)
{
    nz_extent extent = nz_view_extent(view);
    nz_job job = {.rule = host_rule->rule, .frame_begin = extent.begin, .frame_end = extent.end};
    if (job.rule.load == NZ_LOAD_STORED)
        job.stored = nz_view_plane(view, host_rule->component);
    for (unsigned i = 0; i < 3 && nz_reads_color(&job.rule); i++)
        job.color[i] = nz_view_plane(view, i);
    return job;
}
