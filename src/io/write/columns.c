#include "io/write/columns.h"

#include <glib.h>
#include <string.h>

static const struct {
    const char *name;
    size_t size;
    const char *descr;
} cell_types[] = {
    [NZIO_CELL_UINT8] = {"uint8", 1, "|u1"},     [NZIO_CELL_UINT16] = {"uint16", 2, "<u2"},
    [NZIO_CELL_INT32] = {"int32", 4, "<i4"},     [NZIO_CELL_FLOAT32] = {"float32", 4, "<f4"},
    [NZIO_CELL_FLOAT64] = {"float64", 8, "<f8"}, [NZIO_CELL_UINT32] = {"uint32", 4, "<u4"},
    [NZIO_CELL_INT64] = {"int64", 8, "<i8"},     [NZIO_CELL_UINT64] = {"uint64", 8, "<u8"},
    [NZIO_CELL_BOOL] = {"bool", 1, "|b1"},
};

static const nz_field bearing_fields[] = {
    {"bearing_x", "float32", offsetof(nz_xyz, x)},
    {"bearing_y", "float32", offsetof(nz_xyz, y)},
    {NULL},
};

static const nz_field metre_fields[] = {
    {"x_m", "float32", offsetof(nz_xyz, x)},
    {"y_m", "float32", offsetof(nz_xyz, y)},
    {"z_m", "float32", offsetof(nz_xyz, z)},
    {NULL},
};

static const nz_field stamp_fields[] = {
    {"frame", "uint64", offsetof(nz_stamp, frame)},
    {"time_ns", "int64", offsetof(nz_stamp, time_ns)},
    {"duration_ns", "int64", offsetof(nz_stamp, duration_ns)},
    {"capture_ns", "int64", offsetof(nz_stamp, capture_ns)},
    {NULL},
};

static const nz_field summary_fields[] = {
    {"width", "uint32", offsetof(nz_summary, width)},
    {"height", "uint32", offsetof(nz_summary, height)},
    {"count", "uint32", offsetof(nz_summary, count)},
    {"total", "uint32", offsetof(nz_summary, total)},
    {NULL},
};

size_t nzio_cell_size(nzio_cell_type type)
{
    return cell_types[type].size;
}

const char *nzio_cell_descr(nzio_cell_type type)
{
    return cell_types[type].descr;
}

static void add_fields(nzio_columns *columns, const nz_field *fields, const void *base, size_t step)
{
    for (const nz_field *field = fields; field->name; field++) {
        nzio_cell_type type = NZIO_CELL_UINT8;
        while (strcmp(cell_types[type].name, field->type) != 0)
            type++;
        g_assert(columns->count < NZIO_MAX_COLUMNS);
        columns->at[columns->count++] = (nzio_column){field->name, type, base, field->offset, step};
    }
}

void nzio_item_columns(const nzio_entry *entry, nzio_columns *columns)
{
    nz_item_array arrays[NZ_MAX_ITEM_ARRAYS];
    size_t array_count = nz_record_arrays(entry->record, arrays);

    columns->count = 1;
    columns->at[0] = (nzio_column){"frame", NZIO_CELL_UINT64, &entry->record->stamp.frame};
    for (size_t i = 0; i < array_count; i++)
        add_fields(columns, arrays[i].fields, arrays[i].entries, arrays[i].entry_bytes);
    if (entry->units == NZ_UNITS_BEARINGS)
        add_fields(columns, bearing_fields, entry->xyz, sizeof(nz_xyz));
    if (entry->units == NZ_UNITS_METRES)
        add_fields(columns, metre_fields, entry->xyz, sizeof(nz_xyz));
}

void nzio_frame_columns(const nzio_entry *entry, nzio_columns *columns)
{
    columns->count = 0;
    add_fields(columns, stamp_fields, &entry->record->stamp, 0);
    add_fields(columns, summary_fields, &entry->list, 0);
    columns->at[columns->count++] =
        (nzio_column){"truncated", NZIO_CELL_BOOL, &entry->is_truncated};
}

const char *nzio_describe_items(const nz_record *record)
{
    static const char *const blobs[2][2][2] = {
        {{"blobs", "blobs with ids"}, {"blobs with classes", "blobs with classes and ids"}},
        {{"blobs with shapes", "blobs with shapes and ids"},
         {"blobs with shapes and classes", "blobs with shapes, classes and ids"}},
    };

    if (record->kind == NZ_RECORD_BLOBS)
        return blobs[!!record->blobs.shapes][!!record->blobs.classes][!!record->blobs.ids];
    if (record->points.coords_type == NZ_COORDS_XY)
        return "points with x and y";
    if (record->points.coords_type == NZ_COORDS_INDEX)
        return "points with an index";
    return "values alone";
}
