#include "lib/blobs/runs.h"

#include "lib/base/error.h"
#include "lib/base/view.h"

#define BLOCK 64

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

/* An index, or x and y as one little-endian word: it rises in row-major order, by 1 along a row. */
NZ_INLINE uint32_t key_at(const uint8_t *coords, size_t point)
{
    uint32_t key;
    memcpy(&key, coords + point * sizeof key, sizeof key);
    return key;
}

/* Sets a byte for each of so many points that its successor does not carry on from. */
NZ_INLINE void mark_ends(const nz_run_reader *reader, size_t first, size_t count,
                         uint8_t *restrict ends)
{
    const uint8_t *coords = (const uint8_t *)reader->list.coords + first * sizeof(uint32_t);
    const uint8_t *values = (const uint8_t *)reader->list.values + first * reader->step;
    for (size_t i = 0; i < count; i++)
        ends[i] = key_at(coords, i + 1) != key_at(coords, i) + 1;
#define MARK_CHANGES(size)                                                                         \
    for (size_t i = 0; reader->step == (size) && i < count; i++)                                   \
        ends[i] |= memcmp(values + i * (size), values + (i + 1) * (size), size) != 0;
    if (reader->is_by_value) {
        MARK_CHANGES(1)
        MARK_CHANGES(2)
        MARK_CHANGES(4)
    }
}

/* A bit for each of a block's points that ends a run. A whole block's loops are vectorised. */
static uint64_t find_ends(const nz_run_reader *reader, uint32_t first)
{
    const uint32_t left = reader->list.count - first;
    uint8_t ends[BLOCK];
    uint64_t bits = 0, eight;
    if (left > BLOCK) {
        mark_ends(reader, first, BLOCK, ends);
    } else {
        memset(ends, 1, sizeof ends);
        mark_ends(reader, first, left - 1, ends);
    }
    for (int i = 0; i < BLOCK; i += 8) {
        memcpy(&eight, ends + i, sizeof eight);
        bits |= eight * 0x0102040810204080 >> 56 << i; /* gathers the bytes' lowest bits */
    }
    return bits;
}

static nz_status read_list(nz_run_reader *reader, nz_run *runs, uint32_t room, uint32_t *count)
{
    const nz_points list = reader->list;
    uint32_t next = reader->next, made = 0;
    uint64_t least_key = reader->least_key, ends = reader->ends;
    while (next < list.count && made < room) {
        uint32_t key = key_at(list.coords, next), x, y;
        nz_list_position(&list, next, &x, &y);
        if (x >= list.width || y >= list.height)
            return nz_fail(NZ_ERROR_ARGUMENT, "point %u, at %u,%u, is outside the %ux%u frame",
                           next, x, y, list.width, list.height);
        if (key < least_key)
            return nz_fail(NZ_ERROR_ARGUMENT,
                           "point %u, at %u,%u, is repeated or out of row-major order", next, x, y);
        for (; !ends; reader->scanned += BLOCK)
            ends = find_ends(reader, reader->scanned);
        uint32_t length = reader->scanned - BLOCK + (uint32_t)__builtin_ctzll(ends) + 1 - next;
        if (length > list.width - x)
            length = list.width - x; /* Indices go on into the next row. */
        else
            ends &= ends - 1;
        runs[made++] = (nz_run){y, x, x + length - 1};
        next += length;
        least_key = (uint64_t)key + length;
    }
    reader->next = next;
    reader->least_key = least_key;
    reader->ends = ends;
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
        for (double first = 0; end < frame->width; end++) {
            const double value = nz_value_at(row + end * reader->step, frame->sample_type);
            first = end == left ? value : first;
            if (value == 0 || (reader->is_by_value && value != first))
                break;
        }
        if (end > left)
            runs[made++] = (nz_run){reader->row, left, end - 1};
        reader->row += end == frame->width;
        reader->next = end == frame->width ? 0 : end;
    }
    return made;
}

nz_status nz_runs_read(nz_run_reader *reader, nz_run *runs, uint32_t room, uint32_t *count)
{
    if (!reader->is_image)
        return read_list(reader, runs, room, count);
    *count = read_image(reader, runs, room);
    return NZ_OK;
}
