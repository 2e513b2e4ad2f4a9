#include "camera/mode_setup.h"

#include "camera/tegra.h"

/* DMA engines want whole cache lines, which are at most this long. */
#define BLOCK_ALIGNMENT 128

/* The single- and multi-planar structures name these fields alike. */
#define FIELD(format, name)                                                                        \
    (V4L2_TYPE_IS_MULTIPLANAR((format)->type) ? (format)->fmt.pix_mp.name : (format)->fmt.pix.name)
#define BLOCK_FIELD(format, block, name)                                                           \
    (V4L2_TYPE_IS_MULTIPLANAR((format)->type) ? (format)->fmt.pix_mp.plane_fmt[block].name         \
                                              : (format)->fmt.pix.name)

static nz_camera_rate current_rate(const nz_camera *camera)
{
    struct v4l2_streamparm answer = {.type = camera->buffer_type};

    nz_camera_call(camera, VIDIOC_G_PARM, &answer);
    return nz_camera_rate_of(answer.parm.capture.timeperframe);
}

/* Many drivers cannot set a rate. What counts is the one they report afterwards, if any. */
static nz_camera_rate set_rate(const nz_camera *camera, nz_camera_rate wanted)
{
    struct v4l2_streamparm request = {.type = camera->buffer_type};
    nz_camera_rate given =
        camera->is_tegra ? nz_tegra_nearest_rate(camera, wanted) : (nz_camera_rate){0};

    request.parm.capture.timeperframe = (struct v4l2_fract){wanted.seconds, wanted.frames};
    if (wanted.frames)
        nz_camera_call(camera, VIDIOC_S_PARM, &request);
    given = given.frames ? given : current_rate(camera);
    return (given.frames ? nz_camera_rates_match(wanted, given) : !camera->is_tegra) ? wanted
                                                                                     : given;
}

static nz_camera_mode mode_of(const struct v4l2_format *format)
{
    return (nz_camera_mode){
        .format = nz_camera_format_find(nz_camera_code_of(FIELD(format, pixelformat)).text),
        .width = FIELD(format, width),
        .height = FIELD(format, height)};
}

nz_camera_mode nz_camera_current_mode(const nz_camera *camera)
{
    struct v4l2_format format = {.type = camera->buffer_type};
    nz_camera_mode mode = {0};

    if (nz_camera_call(camera, VIDIOC_G_FMT, &format))
        mode = mode_of(&format);
    mode.rate = current_rate(camera);
    return mode;
}

/* A device already in this mode keeps the rest of its format, such as a stride that was chosen. */
static struct v4l2_format request_for(const nz_camera *camera, const nz_camera_mode *mode)
{
    struct v4l2_format format = {.type = camera->buffer_type};
    uint32_t fourcc = nz_camera_format_fourcc(mode->format);

    if (nz_camera_call(camera, VIDIOC_G_FMT, &format) && FIELD(&format, pixelformat) == fourcc &&
        FIELD(&format, width) == mode->width && FIELD(&format, height) == mode->height)
        return format;

    format = (struct v4l2_format){.type = camera->buffer_type};
    if (camera->multi_planar)
        format.fmt.pix_mp = (struct v4l2_pix_format_mplane){
            .width = mode->width,
            .height = mode->height,
            .pixelformat = fourcc,
            .field = V4L2_FIELD_NONE,
            .num_planes = mode->format->separate ? mode->format->planes : 1};
    else
        format.fmt.pix =
            (struct v4l2_pix_format){mode->width, mode->height, fourcc, .field = V4L2_FIELD_NONE};
    return format;
}

static bool set_tegra_format(const nz_camera *camera, const nz_camera_mode *mode,
                             struct v4l2_format *format)
{
    struct v4l2_pix_format *pixels = &format->fmt.pix;
    uint32_t stride = MAX(pixels->bytesperline, mode->width * mode->format->pixel_bytes);

    stride += -stride % NZ_TEGRA_ROW_ALIGNMENT;
    nz_tegra_choose_size(camera, pixels->pixelformat, mode->width, mode->height);
    for (int tries = 0; tries < 2; tries++) {
        pixels->bytesperline = stride;
        if (!nz_camera_call(camera, VIDIOC_S_FMT, format))
            return false;
        if (pixels->bytesperline % NZ_TEGRA_ROW_ALIGNMENT == 0)
            break;
        /* A stride that was left in this control overrules the one that is asked for. */
        nz_tegra_set(camera, "preferred_stride", 0);
    }
    /* This hands the sensor from the image processor back to V4L2. Otherwise no frame comes. */
    nz_tegra_set(camera, "bypass_mode", 0);
    return true;
}

static size_t subsampled(size_t length, unsigned shift)
{
    return (length + (1U << shift) - 1) >> shift;
}

static nz_camera_plane place_plane(const struct v4l2_format *answer, const nz_camera_layout *layout,
                                   unsigned index)
{
    const nz_camera_mode *mode = &layout->mode;
    const nz_camera_format *format = mode->format;
    nz_camera_plane plane = {.row_bytes = (size_t)mode->width * format->pixel_bytes,
                             .rows = mode->height};
    size_t interleaved = format->planes == 2 ? 2 : 1;

    if (index > 0) {
        plane.row_bytes = subsampled(mode->width, format->x_shift) * interleaved;
        plane.rows = subsampled(mode->height, format->y_shift);
    }
    if (index == 0 || format->separate) {
        plane.block = index;
        plane.stride = BLOCK_FIELD(answer, index, bytesperline);
    } else {
        const nz_camera_plane *previous = &layout->planes[index - 1];
        plane.offset = previous->offset + previous->stride * previous->rows;
        plane.stride = layout->planes[0].stride * interleaved >> format->x_shift;
    }
    /* Some drivers leave the stride 0. */
    plane.stride = MAX(plane.stride, plane.row_bytes);
    return plane;
}

static bool place_pixels(const nz_camera *camera, const struct v4l2_format *answer,
                         nz_camera_layout *layout, GError **error)
{
    const nz_camera_mode *mode = &layout->mode;

    for (unsigned i = 0; i < mode->format->planes; i++) {
        const nz_camera_plane *plane = &layout->planes[i];

        layout->planes[i] = place_plane(answer, layout, i);
        layout->block_count = plane->block + 1;
        layout->blocks[plane->block].pixel_bytes =
            plane->offset + plane->stride * (plane->rows - 1) + plane->row_bytes;
    }
    for (unsigned i = 0; i < layout->block_count; i++) {
        nz_camera_block *block = &layout->blocks[i];

        block->offset = (layout->bytes + BLOCK_ALIGNMENT - 1) / BLOCK_ALIGNMENT * BLOCK_ALIGNMENT;
        block->bytes = BLOCK_FIELD(answer, i, sizeimage);
        layout->bytes = block->offset + block->bytes;
        if (block->bytes < block->pixel_bytes || layout->bytes > INT32_MAX)
            return NZ_CAMERA_FAIL(error, MODE,
                                  "the driver of %s gives %zu bytes for a %ux%u %s plane that "
                                  "takes %zu; choose another format",
                                  camera->path, block->bytes, mode->width, mode->height,
                                  mode->format->code, block->pixel_bytes);
    }
    return true;
}

static void read_colours(const struct v4l2_format *answer, nz_camera_layout *layout)
{
    uint32_t space = FIELD(answer, colorspace);

    layout->matrix = space == V4L2_COLORSPACE_REC709 ? "bt709" : "bt601";
    layout->full_range = space == V4L2_COLORSPACE_JPEG;
#ifdef V4L2_MAP_YCBCR_ENC_DEFAULT /* Since Linux 4.2. */
    uint32_t encoding = FIELD(answer, ycbcr_enc);
    uint32_t range = FIELD(answer, quantization);

    if (encoding == V4L2_YCBCR_ENC_DEFAULT)
        encoding = V4L2_MAP_YCBCR_ENC_DEFAULT(space);
    if (encoding == V4L2_YCBCR_ENC_709 || encoding == V4L2_YCBCR_ENC_XV709)
        layout->matrix = "bt709";
    else
        layout->matrix = encoding == V4L2_YCBCR_ENC_BT2020 ? "bt2020" : "bt601";
    if (range != V4L2_QUANTIZATION_DEFAULT)
        layout->full_range = range == V4L2_QUANTIZATION_FULL_RANGE;
#endif
}

bool nz_camera_set_mode(const nz_camera *camera, const nz_camera_mode *mode,
                        nz_camera_layout *layout, GError **error)
{
    struct v4l2_format format = request_for(camera, mode);

    if (!(camera->is_tegra ? set_tegra_format(camera, mode, &format)
                           : nz_camera_call(camera, VIDIOC_S_FMT, &format)))
        return nz_camera_explain(camera, "set its format", error);
    *layout = (nz_camera_layout){.mode = mode_of(&format)};
    if (layout->mode.format != mode->format || !layout->mode.width || !layout->mode.height)
        return NZ_CAMERA_FAIL(error, MODE, "%s gives %s %ux%u when asked for %s %ux%u",
                              camera->path, nz_camera_code_of(FIELD(&format, pixelformat)).text,
                              layout->mode.width, layout->mode.height, mode->format->code,
                              mode->width, mode->height);
    layout->mode.rate = set_rate(camera, mode->rate);
    read_colours(&format, layout);
    return place_pixels(camera, &format, layout, error);
}
