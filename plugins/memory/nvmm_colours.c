#include "plugins/memory/nvmm_colours.h"

#define NONE G_MAXUINT8

static const uint32_t variants[] = {0, NZ_SHAPE_FULL_RANGE, NZ_SHAPE_BT709,
                                    NZ_SHAPE_BT709 | NZ_SHAPE_FULL_RANGE, NZ_SHAPE_BT2020};

/* The code of each variant, in an NvBufSurface and in JetPack 4.6's NvBuffer. */
static const struct {
    GstVideoFormat format;
    guint8 by_surface[G_N_ELEMENTS(variants)], by_fd[G_N_ELEMENTS(variants)];
} codes[] = {
    {GST_VIDEO_FORMAT_NV12, {6, 7, 33, 34, 36}, {5, 6, 30, 31, 33}},
    {GST_VIDEO_FORMAT_I420, {2, 4, 31, 32, 35}, {0, 3, 28, 29, 32}},
    {GST_VIDEO_FORMAT_P010_10LE, {29, 37, 38, 39, 40}, {20, NONE, 21, 22, 23}},
    {GST_VIDEO_FORMAT_NV16, {50, 54, 56, 58, 94}, {38, 42, 44, 46, NONE}},
    {GST_VIDEO_FORMAT_NV24, {52, 55, 57, 59, 104}, {40, 43, 45, 47, NONE}},
    {GST_VIDEO_FORMAT_Y444, {18, 71, 72, 73, 74}, {34, NONE, NONE, NONE, NONE}},
    {GST_VIDEO_FORMAT_Y42B, {46, NONE, NONE, NONE, NONE}, {2, NONE, NONE, NONE, NONE}},
    {GST_VIDEO_FORMAT_UYVY, {10, 11, 89, 90, 91}, {9, 10, NONE, NONE, NONE}},
    {GST_VIDEO_FORMAT_YUY2, {14, 15, NONE, NONE, NONE}, {13, 14, NONE, NONE, NONE}},
    {GST_VIDEO_FORMAT_YVYU, {16, 17, NONE, NONE, NONE}, {15, 16, NONE, NONE, NONE}},
};

uint32_t gst_nz_nvmm_shape_flags(const GstNzFrameInfo *layout, const GstNzNvmmBuffer *buffer)
{
    const uint32_t colours = NZ_SHAPE_FULL_RANGE | NZ_SHAPE_BT709 | NZ_SHAPE_BT2020;
    GstVideoFormat format = GST_VIDEO_INFO_FORMAT(&layout->info);
    /*
     * Cameras and decoders choose among NV12's codes. But nvvidconv gives any other format its
     * plain code whatever it holds, so there that counts for less than the caps.
     */
    gsize first = format != GST_VIDEO_FORMAT_NV12 && layout->names_colorimetry;

    for (gsize i = 0; i < G_N_ELEMENTS(codes); i++)
        for (gsize j = first; codes[i].format == format && j < G_N_ELEMENTS(variants); j++)
            if ((buffer->surface ? codes[i].by_surface : codes[i].by_fd)[j] == buffer->color_format)
                return (layout->shape.flags & ~colours) | variants[j];
    return layout->shape.flags;
}
