#include "io/columns.h"

#include <glib.h>

static const struct {
    size_t size;
    const char *descr;
} cell_types[] = {
    [NZ_CELL_UINT8] = {1, "|u1"},   [NZ_CELL_UINT16] = {2, "<u2"},  [NZ_CELL_INT32] = {4, "<i4"},
    [NZ_CELL_FLOAT32] = {4, "<f4"}, [NZ_CELL_FLOAT64] = {8, "<f8"}, [NZ_CELL_UINT32] = {4, "<u4"},
    [NZ_CELL_INT64] = {8, "<i8"},   [NZ_CELL_UINT64] = {8, "<u8"},
};

typedef struct field {
    const char *name;
    nz_cell_type type;
    size_t offset;
} field;

static const field xy_fields[] = {
    {"x", NZ_CELL_UINT16, offsetof(nz_xy, x)},
    {"y", NZ_CELL_UINT16, offsetof(nz_xy, y)},
};

static const field blob_fields[] = {
    {"x", NZ_CELL_FLOAT64, offsetof(nz_blob, x)},
    {"y", NZ_CELL_FLOAT64, offsetof(nz_blob, y)},
    {"area", NZ_CELL_UINT32, offsetof(nz_blob, area)},
    {"sum", NZ_CELL_FLOAT64, offsetof(nz_blob, sum)},
    {"peak", NZ_CELL_FLOAT64, offsetof(nz_blob, peak)},
    {"peak_x", NZ_CELL_UINT16, offsetof(nz_blob, peak_x)},
    {"peak_y", NZ_CELL_UINT16, offsetof(nz_blob, peak_y)},
    {"left", NZ_CELL_UINT16, offsetof(nz_blob, left)},
    {"top", NZ_CELL_UINT16, offsetof(nz_blob, top)},
    {"right", NZ_CELL_UINT16, offsetof(nz_blob, right)},
    {"bottom", NZ_CELL_UINT16, offsetof(nz_blob, bottom)},
    {"plain_x", NZ_CELL_FLOAT64, offsetof(nz_blob, plain_x)},
    {"plain_y", NZ_CELL_FLOAT64, offsetof(nz_blob, plain_y)},
};

static const field frame_fields[] = {
    {"frame", NZ_CELL_UINT64, offsetof(nz_record, stamp.frame)},
    {"time_ns", NZ_CELL_INT64, offsetof(nz_record, stamp.time_ns)},
    {"duration_ns", NZ_CELL_INT64, offsetof(nz_record, stamp.duration_ns)},
    {"capture_ns", NZ_CELL_INT64, offsetof(nz_record, stamp.capture_ns)},
    {"width", NZ_CELL_UINT32, offsetof(nz_record, points.width)},
    {"height", NZ_CELL_UINT32, offsetof(nz_record, points.height)},
    {"count", NZ_CELL_UINT32, offsetof(nz_record, points.count)},
    {"total", NZ_CELL_UINT32, offsetof(nz_record, points.total)},
};

G_STATIC_ASSERT(1 + G_N_ELEMENTS(blob_fields) <= NZ_MAX_COLUMNS);

size_t nz_cell_size(nz_cell_type type)
{
    return cell_types[type].size;
}

const char *nz_cell_descr(nz_cell_type type)
{
    return cell_types[type].descr;
}

static void add_fields(nz_columns *columns, const field *fields, size_t count, const void *base,
                       size_t step)
{
    for (size_t i = 0; i < count; i++)
        columns->at[columns->count++] =
            (nz_column){fields[i].name, fields[i].type, base, fields[i].offset, step};
}

static void add_array(nz_columns *columns, const char *name, nz_cell_type type, const void *array)
{
    add_fields(columns, &(field){name, type, 0}, 1, array, nz_cell_size(type));
}

void nz_item_columns(const nz_record *record, nz_columns *columns)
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
        add_array(columns, "index", NZ_CELL_UINT32, points->coords);
    add_array(columns, "value", (nz_cell_type)points->sample_type, points->values);
}

void nz_frame_columns(const nz_record *record, nz_columns *columns)
{
    columns->count = 0;
    add_fields(columns, frame_fields, G_N_ELEMENTS(frame_fields), record, 0);
}

const char *nz_describe_items(const nz_record *record)
{
    if (record->kind == NZ_RECORD_BLOBS)
        return "blobs";
    if (record->points.coords_type == NZ_COORDS_XY)
        return "points with x and y";
    if (record->points.coords_type == NZ_COORDS_INDEX)
        return "points with an index";
    return "values alone";
}
