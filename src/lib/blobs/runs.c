#include "lib/blobs/runs.h"

#include "lib/base/error.h"
#include "lib/base/view.h"

nz_status nz_list_check(const nz_points *list)
{
    if (list->coords_type != NZ_COORDS_XY && list->coords_type != NZ_COORDS_INDEX)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "the list has no coordinates; make it with coords=xy or coords=index");
    if (list->count == 0)
        return NZ_OK;
    if (!list->coords)
        return nz_fail(NZ_ERROR_ARGUMENT, "the list has %u points, but NULL for their coordinates",
                       list->count);
    if (list->width == 0 || list->height == 0)
        return nz_fail(NZ_ERROR_ARGUMENT, "the list has %u points in a frame of %ux%u", list->count,
                       list->width, list->height);
    return NZ_OK;
}

nz_status nz_runs_of_list(const nz_points *list, nz_run_reader *reader)
{
    NZ_TRY(nz_list_check(list));
    size_t size = nz_sample_size(list->sample_type);
    if (size == 0)
        return nz_fail(NZ_ERROR_ARGUMENT, "the list's sample type, %d, is unknown",
                       (int)list->sample_type);
    if (list->count && !list->values)
        return nz_fail(NZ_ERROR_ARGUMENT, "the list has %u points, but no values", list->count);
    *reader = (nz_run_reader){.list = *list, .step = (ptrdiff_t)size};
    return NZ_OK;
}

nz_status nz_runs_of_image(const nz_image *image, nz_run_reader *reader)
{
    const nz_format *format;
    NZ_TRY(nz_shape_check(&image->shape, &format));
    if (format->family != NZ_FAMILY_GREY || format->big_endian ||
        image->shape.flags & NZ_SHAPE_ON_GPU)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "this %s image is not one channel of native samples in host memory; "
                       "compact it, and pass the list",
                       format->name);
    nz_view view;
    NZ_TRY(nz_view_of(image, format, 1, &view));
    *reader = (nz_run_reader){
        .list = {.values = view.planes[0],
                 .width = view.width,
                 .height = view.height,
                 .sample_type = format->type},
        .is_image = true,
        .stride = view.strides[0],
        .step = view.step ? view.step : (ptrdiff_t)nz_sample_size(format->type),
    };
    return NZ_OK;
}

/* A number that rises in row-major order, by one along a row. */
NZ_INLINE uint32_t key_at(const uint8_t *coords, uint32_t index, bool is_xy)
{
    nz_xy xy;
    uint32_t key;
    memcpy(is_xy ? (void *)&xy : &key, coords + index * sizeof key, sizeof key);
    return is_xy ? (uint32_t)xy.y << 16 | xy.x : key;
}

NZ_INLINE nz_status read_list(nz_run_reader *reader, nz_run *runs, uint32_t room, uint32_t *count,
                              bool is_xy)
{
    const nz_points list = reader->list;
    uint32_t next = reader->next, made = 0;
    uint64_t least_key = reader->least_key;
    while (next < list.count && made < room) {
        uint32_t key = key_at(list.coords, next, is_xy);
        uint32_t x, y;
        nz_list_position(&list, next, &x, &y);
        if (x >= list.width || y >= list.height)
            return nz_fail(NZ_ERROR_ARGUMENT, "point %u, at %u,%u, is outside the %ux%u frame",
                           next, x, y, list.width, list.height);
        if (key < least_key)
            return nz_fail(NZ_ERROR_ARGUMENT,
                           "point %u, at %u,%u, is repeated or out of row-major order", next, x, y);
        uint32_t left = list.count - next, in_row = list.width - x;
        uint32_t most = left < in_row ? left : in_row, length = 1;
        while (length < most && key_at(list.coords, next + length, is_xy) == (uint64_t)key + length)
            length++;
        runs[made++] = (nz_run){y, x, x + length - 1};
        next += length;
        least_key = (uint64_t)key + length;
    }
    reader->next = next;
    reader->least_key = least_key;
    *count = made;
    return NZ_OK;
}

/* The first column from `x` on that is not zero, or the width. */
static uint32_t skip_zeros(const nz_run_reader *reader, const uint8_t *row, uint32_t x)
{
    const uint32_t width = reader->list.width;
    const nz_sample_type type = reader->list.sample_type;
    const ptrdiff_t step = reader->step;
    if (step == (ptrdiff_t)nz_sample_size(type)) {
        uint64_t words[2];
        const uint32_t samples = (uint32_t)(sizeof words / (size_t)step);
        for (; width - x >= samples; x += samples) {
            memcpy(words, row + x * step, sizeof words);
            if (words[0] | words[1])
                break;
        }
    }
    while (x < width && nz_value_at(row + x * step, type) == 0)
        x++;
    return x;
}

static uint32_t read_image(nz_run_reader *reader, nz_run *runs, uint32_t room)
{
    const nz_points *frame = &reader->list;
    uint32_t made = 0;
    while (reader->row < frame->height && made < room) {
        const uint8_t *row = nz_run_values(reader, (nz_run){reader->row}, 0);
        uint32_t left = skip_zeros(reader, row, reader->next), end = left;
        while (end < frame->width && nz_value_at(row + end * reader->step, frame->sample_type) != 0)
            end++;
        if (end > left)
            runs[made++] = (nz_run){reader->row, left, end - 1};
        reader->row += end == frame->width;
        reader->next = end == frame->width ? 0 : end;
    }
    return made;
}

nz_status nz_runs_read(nz_run_reader *reader, nz_run *runs, uint32_t room, uint32_t *count)
{
    if (reader->is_image) {
        *count = read_image(reader, runs, room);
        return NZ_OK;
    }
    if (reader->list.coords_type == NZ_COORDS_XY)
        return read_list(reader, runs, room, count, true);
    return read_list(reader, runs, room, count, false);
}
