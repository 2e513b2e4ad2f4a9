#include "lib/rule/table.h"

#include "lib/base/error.h"
#include "lib/rule/pixel.h"

#include <inttypes.h>
#include <math.h>

static nz_status check_size(const nz_spec *spec, const nz_shape *shape)
{
    if (shape->width == spec->shape.width && shape->height == spec->shape.height)
        return NZ_OK;
    return nz_fail(NZ_ERROR_ARGUMENT,
                   "is %" PRIu64 "x%" PRIu64 " but the frame is %" PRIu64 "x%" PRIu64
                   "; give a table of the frame's size",
                   shape->width, shape->height, spec->shape.width, spec->shape.height);
}

static nz_status check_device_table(const nz_spec *spec, nz_table_id id, const nz_format *format)
{
    if (format->family != NZ_FAMILY_GREY)
        return nz_fail(NZ_ERROR_ARGUMENT, "is %s, but on the device it must have one channel",
                       format->name);
    if (id == NZ_TABLE_BACKDROP && format->type != spec->format->type)
        return nz_fail(NZ_ERROR_ARGUMENT, "is %s, but on the device it must be %s, as the frame is",
                       format->name, nz_sample_name(spec->format->type));
    return NZ_OK;
}

static nz_status describe(const nz_spec *spec, nz_table_id id, const nz_image *image,
                          nz_table_spec *table)
{
    const nz_format *format;
    NZ_TRY(nz_shape_check(&image->shape, &format));
    NZ_TRY(check_size(spec, &image->shape));
    if (image->shape.flags & NZ_SHAPE_CUDA_ARRAYS)
        return nz_fail(NZ_ERROR_ARGUMENT, "is a CUDA array; give it in linear memory");
    *table = (nz_table_spec){format->type, image->shape.flags & NZ_SHAPE_ON_DEVICE};
    if (table->on_device)
        return check_device_table(spec, id, format);
    if (id == NZ_TABLE_MASK)
        table->type = NZ_SAMPLE_UINT8;
    if (id == NZ_TABLE_BACKDROP)
        table->type = spec->format->type;
    return NZ_OK;
}

nz_status nz_table_describe(const nz_spec *spec, nz_table_id id, const nz_image *image,
                            nz_table_spec *table)
{
    nz_status status = describe(spec, id, image, table);
    return status == NZ_OK ? NZ_OK : nz_fail(status, "%s %s", nz_table_name(id), nz_last_error());
}

/* A picture saved from a video has been through RGB, or through another range or matrix. */
static bool needs_frame_luma(const nz_spec *spec, const nz_shape *shape, const nz_format *format)
{
    uint32_t encoding = NZ_SHAPE_FULL_RANGE | NZ_SHAPE_BT709 | NZ_SHAPE_BT2020;
    if (spec->format->family != NZ_FAMILY_YUV || spec->selection.channel != NZ_CHANNEL_LUMA)
        return false;
    return format->family == NZ_FAMILY_RGB ||
           (format->family == NZ_FAMILY_YUV && ((shape->flags ^ spec->shape.flags) & encoding));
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
        channel = spec->selection.channel;
    reader->converts_luma = is_backdrop && needs_frame_luma(spec, &image->shape, format);
    if (reader->converts_luma) {
        prepare_luma(spec, format, reader);
        channel = NZ_CHANNEL_MAX; /* any that reads all three colours */
    }

    nz_selection selection;
    nz_view view;
    NZ_TRY(nz_selection_of_channel(&image->shape, format, channel, &selection));
    NZ_TRY(nz_view_of(image, format, nz_selection_components(&selection), &view));
    reader->source = nz_selection_job(&selection, &view);
    return is_backdrop && format->type != reader->type ? check_values(reader) : NZ_OK;
}

nz_status nz_table_open(const nz_spec *spec, nz_table_id id, const nz_image *image,
                        nz_table_reader *reader)
{
    *reader = (nz_table_reader){.id = id, .type = spec->tables[id].type};
    nz_status status = open_reader(spec, image, reader);
    return status == NZ_OK ? NZ_OK : nz_fail(status, "%s: %s", nz_table_name(id), nz_last_error());
}

/* Whether the rows are already as they are to be held. Any non-zero byte will do in a mask. */
static bool is_verbatim(const nz_table_reader *reader)
{
    const nz_plane *plane = &reader->source.stored;
    return reader->source.rule.load == NZ_LOAD_STORED && plane->type == reader->type &&
           plane->step == (int32_t)nz_type_size(plane->type) && !plane->big_endian;
}

static void read_run(const nz_table_reader *reader, uint32_t x, uint32_t y, uint32_t count,
                     uint8_t *samples)
{
    const nz_plane *plane = &reader->source.stored;
    uint32_t size = nz_type_size(reader->type);
    if (is_verbatim(reader)) {
        memcpy(samples, plane->first + y * plane->stride + (size_t)x * size, (size_t)count * size);
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        double value = value_at(reader, x + i, y);
        if (reader->id == NZ_TABLE_MASK)
            value = value != 0;
        nz_write(samples, i, size,
                 reader->type == NZ_SAMPLE_FLOAT32 ? nz_as_bits((float)value)
                                                   : (uint32_t)(int32_t)value);
    }
}

void nz_table_read(const nz_table_reader *reader, uint32_t first, uint32_t count, uint8_t *samples)
{
    uint32_t width = reader->source.rule.width;
    for (uint32_t x = first % width, y = first / width; count > 0; x = 0, y++) {
        uint32_t run = count < width - x ? count : width - x;
        read_run(reader, x, y, run, samples);
        samples += (size_t)run * nz_type_size(reader->type);
        count -= run;
    }
}
