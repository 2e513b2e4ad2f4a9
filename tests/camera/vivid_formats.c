/* The values that reach a list, for each format, from vivid's 8x8 squares of pure colours. */
#include "vivid.h"

#include "camera/formats.h"

#include <string.h>

#define SQUARES 8
/* Scaling and chroma subsampling blur a square's edge by this many pixels. */
#define BLUR 2

/* Each row of squares starts one colour later. NULL near an edge. */
static const char *colour_at(int x, int y)
{
    static const char *const colours[SQUARES] = {"rgb", "rg", "gb", "g", "rb", "r", "b", ""};
    int column = (x + BLUR) * SQUARES / VIVID_WIDTH;
    int row = (y + BLUR) * SQUARES / VIVID_HEIGHT;

    if (column != MAX(x - BLUR, 0) * SQUARES / VIVID_WIDTH ||
        row != MAX(y - BLUR, 0) * SQUARES / VIVID_HEIGHT)
        return NULL;
    return colours[(column + row) % SQUARES];
}

/* Rules that tell each channel, and each chroma plane, from the others. */
static const char *const rules[] = {
    [NZ_CAMERA_GREY] = "min=0",
    [NZ_CAMERA_YUV] = "channel=luma hue=175:5 saturation=240:255",
    [NZ_CAMERA_RGB] = "channel=red",
    [NZ_CAMERA_BAYER] = "",
};

static unsigned expected_value(const nz_camera_format *format, const char *colour, int x, int y)
{
    static const unsigned red_luma = 62; /* 16 + 219 * 0.2126, rounded down. */

    if (format->family == NZ_CAMERA_YUV)
        return strcmp(colour, "r") == 0 ? red_luma : 0;
    if (format->family == NZ_CAMERA_RGB)
        return strchr(colour, 'r') ? UINT8_MAX : 0;
    unsigned depth = format->name[4] ? g_ascii_strtoull(format->name + 4, NULL, 10) : 8;
    return strchr(colour, format->name[y % 2 * 2 + x % 2]) ? (1U << depth) - 1 : 0;
}

static void check_squares(const nz_camera_format *format, const nz_points *points)
{
    g_autofree uint16_t *values = g_new0(uint16_t, VIVID_WIDTH * VIVID_HEIGHT);
    const uint16_t *xy = points->coords;

    for (size_t i = 0; i < points->count; i++)
        values[xy[2 * i + 1] * VIVID_WIDTH + xy[2 * i]] = point_value(points, i);
    for (int y = 0; y < VIVID_HEIGHT; y++) {
        for (int x = 0; x < VIVID_WIDTH; x++) {
            const char *colour = colour_at(x, y);
            unsigned value = values[y * VIVID_WIDTH + x];

            if (colour && value != expected_value(format, colour, x, y))
                fail_msg("%s: (%d, %d) is %u, not %u", format->code, x, y, value,
                         expected_value(format, colour, x, y));
        }
    }
}

/* Grey is compared with the frame that v4l2-ctl captures in the same mode. */
static void check_grey(int device, const nz_camera_format *format, const nz_points *points)
{
    bool big_endian = g_str_has_suffix(format->code, "-BE");
    g_autofree guint8 *bytes = NULL;
    gsize size = 0;

    gst_element_set_state(session_pipeline(), GST_STATE_NULL);
    VIVID_CONTROL(device, "--stream-mmap --stream-count=1 --stream-to=frame.raw");
    assert_true(g_file_get_contents("frame.raw", (char **)&bytes, &size, NULL));
    assert_int_equal(points->count, VIVID_WIDTH * VIVID_HEIGHT);
    for (size_t i = 0; i < points->count; i++) {
        /* It strips the padding of some formats only. */
        const guint8 *at =
            bytes + i / VIVID_WIDTH * (size / VIVID_HEIGHT) + i % VIVID_WIDTH * format->pixel_bytes;
        unsigned value = format->pixel_bytes == 1 ? *at : at[big_endian] | at[!big_endian] << 8;

        if (point_value(points, i) != value)
            fail_msg("%s: sample %zu is %u, not %u", format->code, i, point_value(points, i),
                     value);
    }
}

static void check_format(int device, const nz_camera_format *format, bool copying)
{
    session_play("nzv4l2src name=camera device=/dev/video%d pixel-format=%s io-mode=%s ! "
                 "video/x-%s," VIVID_SIZE COMPACT "%s" SINK,
                 device, format->code, copying ? "mmap" : "userptr",
                 format->family == NZ_CAMERA_BAYER ? "bayer" : "raw", rules[format->family]);
    const nz_points *points = &session_pull()->points;

    assert_int_equal(session_counter("camera", "frames-copied") > 0, copying);
    assert_int_equal(session_counter("compact", "frames-copied"), 0);
    if (format->family == NZ_CAMERA_GREY)
        check_grey(device, format, points);
    else
        check_squares(format, points);
    session_stop();
}

void every_format_has_the_right_values(G_GNUC_UNUSED void **state)
{
    const nz_camera_format *format = NULL;

    for (size_t i = 0; (format = nz_camera_format_at(i)); i++) {
        /* vivid has neither depth nor 14 bits. */
        if (strcmp(format->code, "Z16") == 0 || strstr(format->code, "14"))
            continue;
        if (!format->separate)
            check_format(SINGLE_PLANAR, format, false);
        if (format->planes > 1)
            check_format(MULTI_PLANAR, format, !format->separate);
    }
}

void padded_rows_have_the_right_values(G_GNUC_UNUSED void **state)
{
    static const char *const codes[] = {"GREY", "Y10 ", "RG10", "YUYV",
                                        "NV12", "YU12", "NM12", "NM16"};

    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++) {
        g_autofree char *code = g_strchomp(g_strdup(codes[i]));
        const nz_camera_format *format = nz_camera_format_find(code);
        int device = format->separate ? MULTI_PLANAR : SINGLE_PLANAR;

        VIVID_CONTROL(device, "-v '" VIVID_SIZE ",pixelformat=%s,bytesperline=768'", codes[i]);
        check_format(device, format, false);
        check_format(device, format, true);
        g_autofree char *after = vivid_run(0, "v4l2-ctl -d %d -V", device);
        expect_words(after, ": 768\n");
    }
}
