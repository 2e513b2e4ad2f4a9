#include "lib/rule/table.h"

#include "lib/base/error.h"
#include "lib/rule/pixel.h"
#include "lib/rule/stretch.h"

#include <math.h>

/* A picture saved from a video has been through RGB, or through another range or matrix. */
static bool needs_frame_luma(const nz_spec *spec, const nz_shape *shape, const nz_format *format)
{
    if (spec->format->family != NZ_FAMILY_YUV || spec->host_rule.channel != NZ_CHANNEL_LUMA)
        return false;
    return format->family == NZ_FAMILY_RGB ||
           (format->family == NZ_FAMILY_YUV &&
            ((shape->flags ^ spec->shape.flags) & NZ_SHAPE_COLORIMETRY));
}

static void prepare_luma(const nz_spec *spec, const nz_format *format, nz_table_reader *reader)
{
    bool full = spec->shape.flags & NZ_SHAPE_FULL_RANGE;
    double level = ldexp(1, spec->format->depth - 8);
    double gain = (full ? 256 * level - 1 : 219 * level) / (ldexp(1, format->depth) - 1);
    double red, blue;
    nz_luma_weights(spec->shape.flags, &red, &blue);
    reader->weights[0] = gain * red;
    reader->weights[1] = gain * (1 - red - blue);
    reader->weights[2] = gain * blue;
    reader->black = full ? 0 : 16 * level;
}

static double value_at(const nz_table_reader *reader, uint32_t x, uint32_t y)
{
    if (!reader->converts_luma)
        return nz_as_double(reader->source.rule.type, nz_sample_at(&reader->source, x, y));
    nz_rgb rgb = nz_color_at(&reader->source, x, y);
    double luma = reader->black;
    for (int i = 0; i < 3; i++)
        luma += reader->weights[i] * rgb.channel[i];
    return round(luma);
}

static bool fits(double value, nz_sample_type type)
{
    if (type == NZ_SAMPLE_FLOAT32)
        return isnan(value) || (double)(float)value == value;
    double least = type == NZ_SAMPLE_INT32 ? INT32_MIN : 0;
    return value == floor(value) && value >= least &&
           value < least + ldexp(1, 8 * (int)nz_sample_size(type));
}

static nz_status check_values(const nz_table_reader *reader)
{
    const nz_rule *rule = &reader->source.rule;
    for (uint32_t y = 0; y < rule->height; y++) {
        for (uint32_t x = 0; x < rule->width; x++) {
            if (fits(value_at(reader, x, y), reader->type))
                continue;
            char text[NZ_NUMBER_TEXT_BYTES];
            nz_number_text(value_at(reader, x, y), text);
            return nz_fail(NZ_ERROR_ARGUMENT,
                           "it has %s at (%u, %u), which the frame's %s samples cannot hold; "
                           "save it in the frame's type",
                           text, x, y, nz_sample_name(reader->type));
        }
    }
    return NZ_OK;
}

static nz_status open_reader(const nz_spec *spec, const nz_image *image, nz_table_reader *reader)
{
    const nz_format *format = nz_format_find(image->shape.format);
    bool is_backdrop = reader->id == NZ_TABLE_BACKDROP;
    unsigned channel = NZ_CHANNEL_AUTO;
    if (is_backdrop && format->family != NZ_FAMILY_GREY)
        channel = spec->host_rule.channel;
    /* A background that says what the frames say is taken for one of them. */
    nz_shape shape = image->shape;
    if (is_backdrop && (shape.flags & NZ_SHAPE_COLORIMETRY) == spec->stated_colorimetry)
        shape.flags = spec->shape.flags;
    reader->converts_luma = is_backdrop && needs_frame_luma(spec, &shape, format);
    if (reader->converts_luma) {
        prepare_luma(spec, format, reader);
        channel = NZ_CHANNEL_MAX; /* any that reads all three colours */
    }

    nz_host_rule host_rule;
    nz_view view;
    NZ_TRY(nz_host_rule_of_channel(&shape, format, channel, &host_rule));
    NZ_TRY(nz_view_of(image, format, nz_host_rule_components(&host_rule), &view));
    reader->source = nz_host_rule_job(&host_rule, &view);
    return is_backdrop && format->type != reader->type ? check_values(reader) : NZ_OK;
}

nz_status nz_table_open(const nz_spec *spec, nz_table_id id, const nz_image *image,
                        nz_table_reader *reader)
{
    *reader = (nz_table_reader){
        .id = id,
        .type = spec->tables[id].type,
        .width = (uint32_t)spec->shape.width,
        .height = (uint32_t)spec->shape.height,
    };
    nz_status status = open_reader(spec, image, reader);
    return status == NZ_OK ? NZ_OK : nz_fail(status, "%s: %s", nz_table_name(id), nz_last_error());
}

static bool needs_stretching(const nz_table_reader *reader)
{
    const nz_rule *source = &reader->source.rule;
    return source->width != reader->width || source->height != reader->height;
}

/* Whether the rows are already as they are to be held. Any non-zero byte will do in a mask. */
static bool is_verbatim(const nz_table_reader *reader)
{
    const nz_plane *plane = &reader->source.stored;
    return reader->source.rule.load == NZ_LOAD_STORED && plane->type == reader->type &&
           plane->step == (int32_t)nz_type_size(plane->type) && !plane->big_endian &&
           !needs_stretching(reader);
}

const uint8_t *nz_table_as_held(const nz_table_reader *reader)
{
    const nz_plane *plane = &reader->source.stored;
    bool has_no_padding = plane->stride == (int64_t)reader->width * plane->step;
    return is_verbatim(reader) && has_no_padding ? plane->first : NULL;
}

static uint32_t source_of(uint32_t place, uint32_t from, uint32_t to)
{
    return from == to ? place : nz_stretch_source(nz_stretch_step(from, to), place);
}

/* A mask may change with every frame, so each type of it has a loop of its own. */
NZ_INLINE void read_mask_of_type(const nz_table_reader *reader, uint32_t x, uint32_t y,
                                 uint32_t count, uint8_t *restrict samples, uint32_t type)
{
    const nz_plane *plane = &reader->source.stored;
    const uint8_t *row = plane->first + y * plane->stride;
    uint32_t significant = type == NZ_F32 ? ~NZ_SIGN_BIT : UINT32_MAX;
    size_t size = nz_type_size(type);
    if (reader->source.rule.width == reader->width && plane->step == (int32_t)size) {
        for (size_t i = 0; i < count; i++) /* which the compiler can vectorise */
            samples[i] = (nz_read(row + (x + i) * size, nz_type_size(type)) & significant) != 0;
        return;
    }
    uint64_t step = nz_stretch_step(reader->source.rule.width, reader->width);
    for (uint32_t i = 0; i < count; i++) {
        const uint8_t *at = row + (int64_t)nz_stretch_source(step, x + i) * plane->step;
        samples[i] = (nz_read(at, nz_type_size(type)) & significant) != 0;
    }
}

static void read_mask_run(const nz_table_reader *reader, uint32_t x, uint32_t y, uint32_t count,
                          uint8_t *samples)
{
    const nz_rule *source = &reader->source.rule;
    if (source->load != NZ_LOAD_STORED)
        for (uint32_t i = 0; i < count; i++)
            samples[i] = value_at(reader, source_of(x + i, source->width, reader->width), y) != 0;
    else if (source->type == NZ_U8)
        read_mask_of_type(reader, x, y, count, samples, NZ_U8);
    else if (source->type == NZ_U16)
        read_mask_of_type(reader, x, y, count, samples, NZ_U16);
    else if (source->type == NZ_I32)
        read_mask_of_type(reader, x, y, count, samples, NZ_I32);
    else
        read_mask_of_type(reader, x, y, count, samples, NZ_F32);
}

/* `y` is the source's row. */
static void read_run(const nz_table_reader *reader, uint32_t x, uint32_t y, uint32_t count,
                     uint8_t *samples)
{
    const nz_plane *plane = &reader->source.stored;
    uint32_t size = nz_type_size(reader->type);
    if (is_verbatim(reader)) {
        memcpy(samples, plane->first + y * plane->stride + (size_t)x * size, (size_t)count * size);
    } else if (reader->id == NZ_TABLE_MASK) {
        read_mask_run(reader, x, y, count, samples);
    } else {
        for (uint32_t i = 0; i < count; i++) {
            double value = value_at(reader, x + i, y);
            nz_write(samples, i, size,
                     reader->type == NZ_SAMPLE_FLOAT32 ? nz_as_bits((float)value)
                                                       : (uint32_t)(int32_t)value);
        }
    }
}

void nz_table_read(const nz_table_reader *reader, uint32_t first, uint32_t count, uint8_t *samples)
{
    uint32_t width = reader->width, row_above = UINT32_MAX; /* its source, if it is whole here */
    size_t size = nz_type_size(reader->type);
    for (uint32_t x = first % width, y = first / width; count > 0; x = 0, y++) {
        uint32_t run = count < width - x ? count : width - x;
        uint32_t row = source_of(y, reader->source.rule.height, reader->height);
        if (row == row_above)
            memcpy(samples, samples - width * size, run * size);
        else
            read_run(reader, x, row, run, samples);
        row_above = x == 0 ? row : UINT32_MAX;
        samples += run * size;
        count -= run;
    }
}
