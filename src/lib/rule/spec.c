#include "lib/rule/spec.h"

#include "lib/base/error.h"
#include "lib/rule/stretch.h"

#include <inttypes.h>
#include <nonzero/record.h>

#define LIST_ALIGNMENT 128 /* a whole number of cache lines and GPU transactions */
#define DEFAULT_RESERVE_BYTES (1 << 20)

static nz_status take_coords(const nz_settings *settings, nz_spec *spec)
{
    unsigned wanted = (unsigned)nz_settings_number(settings, NZ_KEY_COORDS);
    if (wanted == NZ_WANT_COORDS_AUTO)
        wanted = spec->shape.flags & NZ_SHAPE_ARRAY ? NZ_WANT_NO_COORDS : NZ_WANT_XY;
    spec->coords = wanted == NZ_WANT_XY      ? NZ_COORDS_XY
                   : wanted == NZ_WANT_INDEX ? NZ_COORDS_INDEX
                                             : NZ_COORDS_NONE;
    const nz_rule *rule = &spec->host_rule.rule;
    if (spec->coords == NZ_COORDS_XY && (rule->width > UINT16_MAX || rule->height > UINT16_MAX))
        return nz_fail(NZ_ERROR_LIMIT,
                       "the size is %ux%u, but coords=xy allows %d a side; use coords=index",
                       rule->width, rule->height, UINT16_MAX);
    return NZ_OK;
}

static nz_status check_size(const nz_spec *spec, nz_table_id id, const nz_shape *shape)
{
    const nz_shape *frame = &spec->shape;
    if (nz_table_is_stretched(spec, id)) {
        if (shape->width <= NZ_MOST_STRETCHED_SIDE && shape->height <= NZ_MOST_STRETCHED_SIDE &&
            frame->width <= NZ_MOST_STRETCHED_SIDE && frame->height <= NZ_MOST_STRETCHED_SIDE)
            return NZ_OK;
        return nz_fail(NZ_ERROR_LIMIT,
                       "is %" PRIu64 "x%" PRIu64 " and the frame is %" PRIu64 "x%" PRIu64
                       ", but stretch-mask allows %d a side; give a mask of the frame's size, "
                       "without it",
                       shape->width, shape->height, frame->width, frame->height,
                       NZ_MOST_STRETCHED_SIDE);
    }
    if (shape->width == frame->width && shape->height == frame->height)
        return NZ_OK;
    return nz_fail(NZ_ERROR_ARGUMENT,
                   "is %" PRIu64 "x%" PRIu64 " but the frame is %" PRIu64 "x%" PRIu64
                   "; give a table of the frame's size%s",
                   shape->width, shape->height, frame->width, frame->height,
                   id == NZ_TABLE_MASK ? ", or set stretch-mask" : "");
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
    NZ_TRY(check_size(spec, id, &image->shape));
    if (image->shape.flags & NZ_SHAPE_CUDA_ARRAYS)
        return nz_fail(NZ_ERROR_ARGUMENT, "is a CUDA array; give it in linear memory");
    *table = (nz_table_spec){format->type, image->shape.flags & NZ_SHAPE_ON_DEVICE};
    if (table->on_device)
        NZ_TRY(check_device_table(spec, id, format));
    table->on_device &= !nz_table_is_stretched(spec, id);
    if (table->on_device)
        return NZ_OK;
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

static nz_status take_tables(const nz_settings *settings, nz_spec *spec)
{
    spec->stretches_mask = nz_settings_number(settings, NZ_KEY_STRETCH_MASK);
    for (nz_table_id id = 0; id < NZ_TABLE_COUNT; id++) {
        const nz_image *table = nz_settings_table(settings, id);
        const char *path = nz_settings_value(settings, (nz_key_id)(NZ_KEY_MASK + id)).text;
        if (path && !table)
            return nz_fail(NZ_ERROR_ARGUMENT,
                           "%s names '%s', but the library opens no image file; pass its pixels "
                           "to nz_settings_set_table()",
                           nz_table_name(id), path);
        if (table)
            NZ_TRY(nz_table_describe(spec, id, table, &spec->tables[id]));
        spec->needs_gpu |= table && table->shape.flags & NZ_SHAPE_ON_DEVICE;
    }
    return NZ_OK;
}

static void take_sizes(const nz_settings *settings, nz_spec *spec)
{
    bool is_stream = !(spec->shape.flags & (NZ_SHAPE_ARRAY | NZ_SHAPE_ON_DEVICE));
    bool has_slots = is_stream && !(spec->shape.flags & NZ_SHAPE_CUDA_ARRAYS);
    uint64_t samples = spec->shape.width * spec->shape.height;
    uint64_t capacity = nz_settings_integer(settings, NZ_KEY_CAPACITY, samples);
    spec->capacity = (uint32_t)(capacity < samples ? capacity : samples);
    spec->frame_slots =
        (uint32_t)nz_settings_integer(settings, NZ_KEY_FRAME_SLOTS, has_slots ? 4 : 0);
    spec->list_slots =
        (uint32_t)nz_settings_integer(settings, NZ_KEY_LIST_SLOTS, is_stream ? 3 : 1);
    spec->reserve_bytes =
        nz_settings_integer(settings, NZ_KEY_RECORD_RESERVE, is_stream ? DEFAULT_RESERVE_BYTES : 0);
    spec->memory_limit = nz_settings_integer(settings, NZ_KEY_MEMORY_LIMIT, 0);
}

static void take_colorimetry(const nz_settings *settings, nz_spec *spec)
{
    static const uint32_t matrices[] = {0, NZ_SHAPE_BT709, NZ_SHAPE_BT2020};
    /* After auto, each matrix is a choice in limited range and then in full. */
    unsigned choice = (unsigned)nz_settings_number(settings, NZ_KEY_COLORIMETRY);
    spec->stated_colorimetry = spec->shape.flags & NZ_SHAPE_COLORIMETRY;
    spec->sets_colorimetry = choice > 0;
    if (choice-- > 0)
        spec->shape.flags = (spec->shape.flags & ~NZ_SHAPE_COLORIMETRY) | matrices[choice / 2] |
                            (choice % 2 ? NZ_SHAPE_FULL_RANGE : 0);
}

nz_status nz_spec_make(const nz_shape *shape, const nz_settings *settings, nz_spec *spec)
{
    *spec = (nz_spec){.shape = *shape, .needs_gpu = shape->flags & NZ_SHAPE_ON_DEVICE};
    NZ_TRY(nz_shape_check(shape, &spec->format));
    spec->shape.format = spec->format->name;
    NZ_TRY(nz_settings_check(settings));
    take_colorimetry(settings, spec);
    NZ_TRY(nz_host_rule_make(&spec->shape, spec->format, settings, &spec->host_rule));
    NZ_TRY(take_coords(settings, spec));
    NZ_TRY(take_tables(settings, spec));
    take_sizes(settings, spec);
    spec->memory = (unsigned)nz_settings_number(settings, NZ_KEY_MEMORY);
    spec->threads = (uint32_t)nz_settings_integer(settings, NZ_KEY_THREADS, 0);
    spec->scalar = nz_settings_number(settings, NZ_KEY_SIMD) == NZ_SIMD_NONE;
    return NZ_OK;
}

static uint64_t array_bytes(uint64_t count, size_t size)
{
    return (count * size + LIST_ALIGNMENT - 1) / LIST_ALIGNMENT * LIST_ALIGNMENT;
}

uint64_t nz_spec_values_offset(const nz_spec *spec)
{
    size_t coords_size = spec->coords == NZ_COORDS_NONE ? 0 : sizeof(uint32_t);
    return NZ_RECORD_HEADER_BYTES + array_bytes(spec->capacity, coords_size);
}

uint64_t nz_spec_list_bytes(const nz_spec *spec)
{
    return nz_spec_values_offset(spec) +
           array_bytes(spec->capacity, nz_sample_size(spec->format->type));
}
