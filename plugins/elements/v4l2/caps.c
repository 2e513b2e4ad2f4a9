#include "plugins/elements/v4l2/caps.h"

#include <gst/video/video.h>

static GstStructure *structure_of_format(const nz_camera_format *format)
{
    if (format->family == NZ_CAMERA_BAYER)
        return gst_structure_new("video/x-bayer", "format", G_TYPE_STRING, format->name, NULL);
    return gst_structure_new("video/x-raw", "format", G_TYPE_STRING, format->name, "interlace-mode",
                             G_TYPE_STRING, "progressive", NULL);
}

static void set_side(GstStructure *structure, const char *name, uint32_t least, uint32_t most)
{
    if (least < most)
        gst_structure_set(structure, name, GST_TYPE_INT_RANGE, (int)least, (int)most, NULL);
    else
        gst_structure_set(structure, name, G_TYPE_INT, (int)least, NULL);
}

static GstCaps *caps_at_any_rate(const nz_camera_offer *offer)
{
    GstStructure *structure = structure_of_format(offer->format);

    set_side(structure, "width", offer->min_width, offer->max_width);
    set_side(structure, "height", offer->min_height, offer->max_height);
    gst_structure_set(structure, "framerate", GST_TYPE_FRACTION_RANGE, 0, 1, G_MAXINT, 1, NULL);
    return gst_caps_new_full(structure, NULL);
}

GstCaps *gst_nz_camera_template_caps(void)
{
    GstCaps *caps = gst_caps_new_empty();

    for (size_t i = 0; nz_camera_format_at(i); i++) {
        nz_camera_offer any = {nz_camera_format_at(i), 1, G_MAXINT, 1, G_MAXINT};
        caps = gst_caps_merge(caps, caps_at_any_rate(&any));
    }
    return gst_caps_simplify(caps);
}

static nz_camera_rate read_rate(const GstStructure *structure)
{
    int frames = 0;
    int seconds = 0;

    gst_structure_get_fraction(structure, "framerate", &frames, &seconds);
    return frames > 0 ? (nz_camera_rate){frames, seconds} : (nz_camera_rate){0};
}

static gboolean offers_rate(const nz_camera_offer *offer, nz_camera_rate rate)
{
    double value = nz_camera_rate_value(rate);

    return !offer->fastest.frames || nz_camera_rates_match(offer->slowest, rate) ||
           nz_camera_rates_match(offer->fastest, rate) ||
           (nz_camera_rate_value(offer->slowest) < value &&
            value < nz_camera_rate_value(offer->fastest));
}

/* Narrows `allowed`, which has the offer's format and sizes, to one mode. */
static nz_camera_mode narrow(GstStructure *allowed, const nz_camera_offer *offer,
                             const nz_camera_mode *current)
{
    nz_camera_rate aim = offer->fastest.frames ? offer->fastest : current->rate;
    int width = 0;
    int height = 0;

    gst_structure_fixate_field_nearest_int(allowed, "width", (int)current->width);
    gst_structure_fixate_field_nearest_int(allowed, "height", (int)current->height);
    gst_structure_fixate_field_nearest_fraction(allowed, "framerate", (int)aim.frames,
                                                (int)MAX(aim.seconds, 1));
    gst_structure_get_int(allowed, "width", &width);
    gst_structure_get_int(allowed, "height", &height);
    return (nz_camera_mode){offer->format, width, height, read_rate(allowed)};
}

static int64_t size_distance(const nz_camera_mode *a, const nz_camera_mode *b)
{
    return ABS((int64_t)a->width - b->width) + ABS((int64_t)a->height - b->height);
}

static gboolean is_better(const nz_camera_mode *mode, const nz_camera_mode *best,
                          const nz_camera_mode *current)
{
    if (!best->format)
        return TRUE;
    if ((mode->format == current->format) != (best->format == current->format))
        return mode->format == current->format;
    if (size_distance(mode, current) != size_distance(best, current))
        return size_distance(mode, current) < size_distance(best, current);
    return nz_camera_rate_value(mode->rate) > nz_camera_rate_value(best->rate);
}

/* Its format is NULL if there is none. */
static nz_camera_mode best_mode(const nz_camera *camera, const nz_camera_modes *modes,
                                const nz_camera_format *only, GstCaps *accepted)
{
    nz_camera_mode current = nz_camera_current_mode(camera);
    nz_camera_mode best = {0};

    for (guint i = 0; i < modes->offers->len; i++) {
        const nz_camera_offer *offer = &g_array_index(modes->offers, nz_camera_offer, i);
        if (only && offer->format != only)
            continue;
        g_autoptr(GstCaps) sizes = caps_at_any_rate(offer);
        g_autoptr(GstCaps) allowed = gst_caps_make_writable(gst_caps_intersect(sizes, accepted));

        for (guint j = 0; j < gst_caps_get_size(allowed); j++) {
            nz_camera_mode mode = narrow(gst_caps_get_structure(allowed, j), offer, &current);

            if (offers_rate(offer, mode.rate) && is_better(&mode, &best, &current))
                best = mode;
        }
    }
    return best;
}

static char *colorimetry_of(const nz_camera_layout *layout)
{
    GstVideoColorimetry colorimetry;

    gst_video_colorimetry_from_string(&colorimetry, layout->matrix);
    if (layout->full_range)
        colorimetry.range = GST_VIDEO_COLOR_RANGE_0_255;
    return gst_video_colorimetry_to_string(&colorimetry);
}

/* NULL if they are not accepted. A colorimetry that downstream names overrules the driver's. */
static GstCaps *caps_of_layout(const nz_camera_layout *layout, GstCaps *accepted)
{
    const nz_camera_mode *mode = &layout->mode;
    g_autoptr(GstCaps) given = caps_at_any_rate(
        &(nz_camera_offer){mode->format, mode->width, mode->width, mode->height, mode->height});

    gst_caps_set_simple(given, "framerate", GST_TYPE_FRACTION, (int)mode->rate.frames,
                        (int)MAX(mode->rate.seconds, 1), NULL);
    if (!gst_caps_can_intersect(given, accepted))
        return NULL;
    GstCaps *caps = gst_caps_make_writable(gst_caps_truncate(gst_caps_intersect(given, accepted)));
    GstStructure *structure = gst_caps_get_structure(caps, 0);

    if (gst_structure_has_field(structure, "pixel-aspect-ratio"))
        gst_structure_fixate_field_nearest_fraction(structure, "pixel-aspect-ratio", 1, 1);
    if (mode->format->family == NZ_CAMERA_YUV &&
        !gst_structure_get_string(structure, "colorimetry")) {
        g_autofree char *colorimetry = colorimetry_of(layout);
        gst_structure_set(structure, "colorimetry", G_TYPE_STRING, colorimetry, NULL);
    }
    return gst_caps_fixate(caps);
}

static void append_rate(GString *text, nz_camera_rate rate)
{
    if (rate.frames)
        g_string_append_printf(text, " at %.4g", nz_camera_rate_value(rate));
}

/* The parts of the request that are fixed, in the words of the list of modes. */
static GString *describe_request(const GstCaps *accepted, const nz_camera_format *only)
{
    if (gst_caps_get_size(accepted) == 0)
        return g_string_new(only ? only->code : "frames that the next element accepts");

    const GstStructure *first = gst_caps_get_structure(accepted, 0);
    const char *format = gst_structure_get_string(first, "format");
    GString *text = g_string_new(format ? format : "frames");
    int width = 0;
    int height = 0;

    if (only)
        g_string_append_printf(text, " (%s)", only->code);
    gst_structure_get_int(first, "width", &width);
    gst_structure_get_int(first, "height", &height);
    if (width && height)
        g_string_append_printf(text, " of %dx%d", width, height);
    else if (width || height)
        g_string_append_printf(text, " of %s %d", width ? "width" : "height", width + height);
    append_rate(text, read_rate(first));
    return text;
}

GstCaps *gst_nz_camera_choose_mode(const nz_camera *camera, const nz_camera_format *only,
                                   GstCaps *accepted, nz_camera_layout *layout, GError **error)
{
    g_autoptr(nz_camera_modes) modes = nz_camera_modes_list(camera);
    if (!nz_camera_modes_check(camera, modes, error))
        return NULL;

    nz_camera_mode mode = best_mode(camera, modes, only, accepted);
    if (mode.format && !nz_camera_set_mode(camera, &mode, layout, error))
        return NULL;
    GstCaps *caps = mode.format ? caps_of_layout(layout, accepted) : NULL;
    if (caps)
        return caps;

    g_autoptr(GString) wanted = describe_request(accepted, only);
    if (mode.format) {
        g_string_append_printf(wanted, "; its nearest is %ux%u", layout->mode.width,
                               layout->mode.height);
        append_rate(wanted, layout->mode.rate);
    }
    nz_camera_modes_refuse(camera, modes, wanted->str, error);
    return NULL;
}
