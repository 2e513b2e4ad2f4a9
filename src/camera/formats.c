#include "camera/formats.h"

#include <glib.h>
#include <string.h>

#define BIG_ENDIAN_BIT (UINT32_C(1) << 31)
#define BIG_ENDIAN_SUFFIX "-BE"
#define LETTERS 4

// clang-format off
#define PACKED(code, name, family, bytes) {code, name, NZ_CAMERA_##family, bytes, 1}
#define PLANAR(code, name, planes, xs, ys) {code, name, NZ_CAMERA_YUV, 1, planes, xs, ys, false}
#define SEPARATE(code, name, planes, xs, ys) {code, name, NZ_CAMERA_YUV, 1, planes, xs, ys, true}
#define BAYER(order, code8, code10, code12, code14, code16) \
    PACKED(code8, order, BAYER, 1), \
    PACKED(code10, order "10le", BAYER, 2), PACKED(code12, order "12le", BAYER, 2), \
    PACKED(code14, order "14le", BAYER, 2), PACKED(code16, order "16le", BAYER, 2)

/* Codes are spelt out, since old kernel headers lack many. Earlier entries are preferred. */
static const nz_camera_format formats[] = {
    PACKED("GREY", "GRAY8", GREY, 1),
    PACKED("Y16", "GRAY16_LE", GREY, 2),
    PACKED("Z16", "GRAY16_LE", GREY, 2),
    PACKED("Y14", "GRAY16_LE", GREY, 2),
    PACKED("Y12", "GRAY16_LE", GREY, 2),
    PACKED("Y10", "GRAY16_LE", GREY, 2),
    PACKED("Y16-BE", "GRAY16_BE", GREY, 2),

    PLANAR("NV12", "NV12", 2, 1, 1), SEPARATE("NM12", "NV12", 2, 1, 1),
    PLANAR("NV21", "NV21", 2, 1, 1), SEPARATE("NM21", "NV21", 2, 1, 1),
    PLANAR("YU12", "I420", 3, 1, 1), SEPARATE("YM12", "I420", 3, 1, 1),
    PLANAR("YV12", "YV12", 3, 1, 1), SEPARATE("YM21", "YV12", 3, 1, 1),
    PLANAR("NV16", "NV16", 2, 1, 0), SEPARATE("NM16", "NV16", 2, 1, 0),
    PLANAR("NV61", "NV61", 2, 1, 0), SEPARATE("NM61", "NV61", 2, 1, 0),
    PLANAR("422P", "Y42B", 3, 1, 0), SEPARATE("YM16", "Y42B", 3, 1, 0),
    PLANAR("NV24", "NV24", 2, 0, 0), SEPARATE("YM24", "Y444", 3, 0, 0),
    PACKED("YUYV", "YUY2", YUV, 2), PACKED("YVYU", "YVYU", YUV, 2),
    PACKED("UYVY", "UYVY", YUV, 2), PACKED("VYUY", "VYUY", YUV, 2),

    PACKED("RGB3", "RGB", RGB, 3), PACKED("BGR3", "BGR", RGB, 3),
    PACKED("XR24", "BGRx", RGB, 4), PACKED("AR24", "BGRA", RGB, 4),
    PACKED("BX24", "xRGB", RGB, 4), PACKED("BA24", "ARGB", RGB, 4),
    PACKED("XB24", "RGBx", RGB, 4), PACKED("AB24", "RGBA", RGB, 4),
    PACKED("RX24", "xBGR", RGB, 4), PACKED("RA24", "ABGR", RGB, 4),
    PACKED("BGR4", "BGRx", RGB, 4), PACKED("RGB4", "xRGB", RGB, 4),

    BAYER("rggb", "RGGB", "RG10", "RG12", "RG14", "RG16"),
    BAYER("bggr", "BA81", "BG10", "BG12", "BG14", "BYR2"),
    BAYER("gbrg", "GBRG", "GB10", "GB12", "GB14", "GB16"),
    BAYER("grbg", "GRBG", "BA10", "BA12", "GR14", "GR16"),
};
// clang-format on

const nz_camera_format *nz_camera_format_at(size_t index)
{
    return index < G_N_ELEMENTS(formats) ? &formats[index] : NULL;
}

const nz_camera_format *nz_camera_format_find(const char *code)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_ascii_strcasecmp(formats[i].code, code) == 0)
            return &formats[i];
    return NULL;
}

uint32_t nz_camera_format_fourcc(const nz_camera_format *format)
{
    size_t length = strcspn(format->code, "-");
    uint32_t fourcc = format->code[length] ? BIG_ENDIAN_BIT : 0;

    for (size_t i = 0; i < LETTERS; i++)
        fourcc |= (uint32_t)(i < length ? format->code[i] : ' ') << (8 * i);
    return fourcc;
}

nz_camera_code nz_camera_code_of(uint32_t fourcc)
{
    nz_camera_code code = {{0}};

    for (size_t i = 0; i < LETTERS; i++) {
        char letter = (char)(fourcc >> (8 * i) & 0x7f);
        code.text[i] = g_ascii_isprint(letter) ? letter : '?';
    }
    g_strchomp(code.text);
    if (fourcc & BIG_ENDIAN_BIT)
        g_strlcat(code.text, BIG_ENDIAN_SUFFIX, sizeof code.text);
    return code;
}
