#include "io/write/columns.h"

#include <glib.h>

static const struct {
    size_t size;
    const char *descr;
} cell_types[] = {
    [NZIO_CELL_UINT8] = {1, "|u1"},   [NZIO_CELL_UINT16] = {2, "<u2"},
    [NZIO_CELL_INT32] = {4, "<i4"},   [NZIO_CELL_FLOAT32] = {4, "<f4"},
    [NZIO_CELL_FLOAT64] = {8, "<f8"}, [NZIO_CELL_UINT32] = {4, "<u4"},
    [NZIO_CELL_INT64] = {8, "<i8"},   [NZIO_CELL_UINT64] = {8, "<u8"},
};

typedef struct field {
    const char *name;
    nzio_cell_type type;
    size_t offset;
} field;

static const field xy_fields[] = {
    {"x", NZIO_CELL_UINT16, offsetof(nz_xy, x)},
    {"y", NZIO_CELL_UINT16, offsetof(nz_xy, y)},
};

static const field blob_fields[] = {
    {"x", NZIO_CELL_FLOAT64, offsetof(nz_blob, x)},
    {"y", NZIO_CELL_FLOAT64, offsetof(nz_blob, y)},
    {"area", NZIO_CELL_UINT32, offsetof(nz_blob, area)},
    {"sum", NZIO_CELL_FLOAT64, offsetof(nz_blob, sum)},
    {"peak", NZIO_CELL_FLOAT64, offsetof(nz_blob, peak)},
    {"peak_x", NZIO_CELL_UINT16, offsetof(nz_blob, peak_x)},
    {"peak_y", NZIO_CELL_UINT16, offsetof(nz_blob, peak_y)},
    {"left", NZIO_CELL_UINT16, offsetof(nz_blob, left)},
    {"top", NZIO_CELL_UINT16, offsetof(nz_blob, top)},
    {"right", NZIO_CELL_UINT16, offsetof(nz_blob, right)},
    {"bottom", NZIO_CELL_UINT16, offsetof(nz_blob, bottom)},
    {"plain_x", NZIO_CELL_FLOAT64, offsetof(nz_blob, plain_x)},
    {"plain_y", NZIO_CELL_FLOAT64, offsetof(nz_blob, plain_y)},
};

static const field frame_fields[] = {
    {"frame", NZIO_CELL_UINT64, offsetof(nz_record, stamp.frame)},
    {"time_ns", NZIO_CELL_INT64, offsetof(nz_record, stamp.time_ns)},
    {"duration_ns", NZIO_CELL_INT64, offsetof(nz_record, stamp.duration_ns)},
    {"capture_ns", NZIO_CELL_INT64, offsetof(nz_record, stamp.capture_ns)},
    {"width", NZIO_CELL_UINT32, offsetof(nz_record, points.width)},
    {"height", NZIO_CELL_UINT32, offsetof(nz_record, points.height)},
    {"count", NZIO_CELL_UINT32, offsetof(nz_record, points.count)},
    {"total", NZIO_CELL_UINT32, offsetof(nz_record, points.total)},
};

G_STATIC_ASSERT(1 + G_N_ELEMENTS(blob_fields) <= NZIO_MAX_COLUMNS);

size_t nzio_cell_size(nzio_cell_type type)
{
    return cell_types[type].size;
}

const char *nzio_cell_descr(nzio_cell_type type)
{
    return cell_types[type].descr;
}

static void add_fields(nzio_columns *columns, const field *fields, size_t count, const void *base,
                       size_t step)
{
    for (size_t i = 0; i < count; i++)
        columns->at[columns->count++] =
            (nzio_column){fields[i].name, fields[i].type, base, fields[i].offset, step};
}

static void add_array(nzio_columns *columns, const char *name, nzio_cell_type type,
                      const void *array)
{
    add_fields(columns, &(field){name, type, 0}, 1, array, nzio_cell_size(type));
}

void nzio_item_columns(const nz_record *record, nzio_columns *columns)
{
    const nz_points *points = &record->points;

    columns->count = 0;
    add_fields(columns, frame_fields, 1, record, 0);
    if (record->kind == NZ_RECORD_BLOBS) {
        add_fields(columns, blob_fields, G_N_ELEMENTS(blob_fields), points->values,
                   sizeof(nz_blob));
        return;
    }
    if (points->coords_type == NZ_COORDS_XY)
        add_fields(columns, xy_fields, G_N_ELEMENTS(xy_fields), points->coords, sizeof(nz_xy));
    if (points->coords_type == NZ_COORDS_INDEX)
        add_array(columns, "index", NZIO_CELL_UINT32, points->coords);
    add_array(columns, "value", (nzio_cell_type)points->sample_type, points->values);
}

void nzio_frame_columns(const nz_record *record, nzio_columns *columns)
{
    columns->count = 0;
    add_fields(columns, frame_fields, G_N_ELEMENTS(frame_fields), record, 0);
}

const char *nzio_describe_items(const nz_record *record)
{
    if (record->kind == NZ_RECORD_BLOBS)
        return "blobs";
    if (record->points.coords_type == NZ_COORDS_XY)
        return "points with x and y";
    if (record->points.coords_type == NZ_COORDS_INDEX)
        return "points with an index";
    return "values alone";
}
