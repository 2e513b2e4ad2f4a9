#include "camera/modes.h"

#include "camera/tegra.h"

#include <string.h>

/* Some drivers ignore the index, and would answer for ever. */
#define MAX_ANSWERS 256
#define MAX_SIDE 65535

#define MJPEG_ADVICE "decode it with 'v4l2src ! image/jpeg ! jpegdec ! nzcompact'"

static void add_rates(const nz_camera *camera, nz_camera_offer offer, GArray *offers)
{
    struct v4l2_frmivalenum answer = {.pixel_format = nz_camera_format_fourcc(offer.format),
                                      .width = offer.min_width,
                                      .height = offer.min_height};
    guint before = offers->len;
    /* A CSI sensor lists only the most that a size allows. */
    nz_camera_rate least = camera->is_tegra
                               ? nz_tegra_nearest_rate(camera, (nz_camera_rate){1, UINT32_MAX})
                               : (nz_camera_rate){0};

    for (;
         answer.index < MAX_ANSWERS && nz_camera_call(camera, VIDIOC_ENUM_FRAMEINTERVALS, &answer);
         answer.index++) {
        bool discrete = answer.type == V4L2_FRMIVAL_TYPE_DISCRETE;

        offer.slowest = nz_camera_rate_of(discrete ? answer.discrete : answer.stepwise.max);
        offer.fastest = nz_camera_rate_of(discrete ? answer.discrete : answer.stepwise.min);
        if (least.frames && nz_camera_rate_value(least) < nz_camera_rate_value(offer.slowest))
            offer.slowest = least;
        g_array_append_val(offers, offer);
        if (!discrete)
            break;
    }
    if (offers->len == before)
        g_array_append_val(offers, offer);
}

static void add_sizes(const nz_camera *camera, const nz_camera_format *format, GArray *offers)
{
    struct v4l2_frmsizeenum answer = {.pixel_format = nz_camera_format_fourcc(format)};
    nz_camera_offer any_size = {format, 1, MAX_SIDE, 1, MAX_SIDE};

    for (; answer.index < MAX_ANSWERS && nz_camera_call(camera, VIDIOC_ENUM_FRAMESIZES, &answer);
         answer.index++) {
        if (answer.type != V4L2_FRMSIZE_TYPE_DISCRETE) {
            const struct v4l2_frmsize_stepwise *range = &answer.stepwise;
            any_size =
                (nz_camera_offer){format, MAX(range->min_width, 1), MIN(range->max_width, MAX_SIDE),
                                  MAX(range->min_height, 1), MIN(range->max_height, MAX_SIDE)};
            break;
        }
        const struct v4l2_frmsize_discrete *size = &answer.discrete;
        add_rates(camera,
                  (nz_camera_offer){format, size->width, size->width, size->height, size->height},
                  offers);
    }
    if (answer.index == 0)
        g_array_append_val(offers, any_size);
}

/* Formats lie in their table in order of preference. The sort is stable. */
static int compare_formats(gconstpointer a, gconstpointer b)
{
    return (int)(((const nz_camera_offer *)a)->format - ((const nz_camera_offer *)b)->format);
}

nz_camera_modes *nz_camera_modes_list(const nz_camera *camera)
{
    nz_camera_modes *modes = g_new0(nz_camera_modes, 1);
    struct v4l2_fmtdesc answer = {.type = camera->buffer_type};

    modes->offers = g_array_new(FALSE, FALSE, sizeof(nz_camera_offer));
    modes->others = g_string_new(NULL);
    for (; answer.index < MAX_ANSWERS && nz_camera_call(camera, VIDIOC_ENUM_FMT, &answer);
         answer.index++) {
        nz_camera_code code = nz_camera_code_of(answer.pixelformat);
        const nz_camera_format *format = nz_camera_format_find(code.text);

        if (format && nz_camera_format_fourcc(format) == answer.pixelformat &&
            (camera->multi_planar || !format->separate))
            add_sizes(camera, format, modes->offers);
        else
            g_string_append_printf(modes->others, "%s%s", modes->others->len ? ", " : "",
                                   code.text);
        modes->has_mjpeg |=
            answer.pixelformat == V4L2_PIX_FMT_MJPEG || answer.pixelformat == V4L2_PIX_FMT_JPEG;
    }
    g_array_sort(modes->offers, compare_formats);
    return modes;
}

void nz_camera_modes_free(nz_camera_modes *modes)
{
    g_array_unref(modes->offers);
    g_string_free(modes->others, TRUE);
    g_free(modes);
}

static void append_offer(GString *text, const nz_camera_offer *offer, const nz_camera_offer *before)
{
    double slowest = nz_camera_rate_value(offer->slowest);
    double fastest = nz_camera_rate_value(offer->fastest);
    bool same_size =
        before && before->min_width == offer->min_width && before->min_height == offer->min_height;

    if (!same_size)
        g_string_append_printf(text, "%s%ux%u", before ? " or " : "", offer->min_width,
                               offer->min_height);
    if (offer->max_width > offer->min_width || offer->max_height > offer->min_height)
        g_string_append_printf(text, " to %ux%u", offer->max_width, offer->max_height);
    if (fastest > 0)
        g_string_append_printf(text, "%s%.4g", same_size ? ", " : " at ", slowest);
    if (fastest > slowest)
        g_string_append_printf(text, " to %.4g", fastest);
}

/* The sizes and rates of the format whose offers start at `*index`, which moves past them. */
static char *describe_sizes(const GArray *offers, guint *index)
{
    const nz_camera_offer *first = &g_array_index(offers, nz_camera_offer, *index);
    GString *text = g_string_new(NULL);

    for (const nz_camera_offer *offer = first;
         *index < offers->len && offer->format == first->format; offer++, ++*index)
        append_offer(text, offer, offer == first ? NULL : offer - 1);
    return g_string_free(text, FALSE);
}

char *nz_camera_modes_describe(const nz_camera_modes *modes, const char *separator)
{
    GString *text = g_string_new(NULL);
    g_autofree char *pending = NULL;

    for (guint i = 0; i < modes->offers->len;) {
        const nz_camera_format *format = g_array_index(modes->offers, nz_camera_offer, i).format;
        char *sizes = describe_sizes(modes->offers, &i);

        if (pending && strcmp(pending, sizes) != 0)
            g_string_append_printf(text, ": %s%s", pending, separator);
        else if (pending)
            g_string_append(text, ", ");
        g_string_append(text, format->name);
        if (strcmp(format->name, format->code) != 0)
            g_string_append_printf(text, " (%s)", format->code);
        g_free(pending);
        pending = sizes;
    }
    if (pending)
        g_string_append_printf(text, ": %s", pending);
    if (modes->others->len)
        g_string_append_printf(text, "%snot readable as pixels: %s", pending ? separator : "",
                               modes->others->str);
    return g_string_free(text, FALSE);
}

bool nz_camera_modes_check(const nz_camera *camera, const nz_camera_modes *modes, GError **error)
{
    if (modes->offers->len)
        return true;
    if (!modes->others->len)
        return NZ_CAMERA_FAIL(error, MODE, "%s (%s) offers no format", camera->path, camera->name);
    return NZ_CAMERA_FAIL(
        error, MODE, "%s (%s) offers only %s, which cannot be read as pixels; %s", camera->path,
        camera->name, modes->others->str,
        modes->has_mjpeg ? MJPEG_ADVICE : "try 'v4l2src ! decodebin ! videoconvert ! nzcompact'");
}

bool nz_camera_modes_refuse(const nz_camera *camera, const nz_camera_modes *modes,
                            const char *wanted, GError **error)
{
    g_autofree char *offered = nz_camera_modes_describe(modes, "; ");

    return NZ_CAMERA_FAIL(error, MODE, "%s cannot give %s. It offers %s%s", camera->path, wanted,
                          offered,
                          modes->has_mjpeg ? ". MJPEG may have more modes: " MJPEG_ADVICE : "");
}
