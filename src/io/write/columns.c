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
};

static const nz_field xy_fields[] = {
    {"x", "uint16", offsetof(nz_xy, x)},
    {"y", "uint16", offsetof(nz_xy, y)},
    {NULL},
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

static const nz_field frame_fields[] = {
    {"frame", "uint64", offsetof(nz_record, stamp.frame)},
    {"time_ns", "int64", offsetof(nz_record, stamp.time_ns)},
    {"duration_ns", "int64", offsetof(nz_record, stamp.duration_ns)},
    {"capture_ns", "int64", offsetof(nz_record, stamp.capture_ns)},
    {"width", "uint32", offsetof(nz_record, points.width)},
    {"height", "uint32", offsetof(nz_record, points.height)},
    {"count", "uint32", offsetof(nz_record, points.count)},
    {"total", "uint32", offsetof(nz_record, points.total)},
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

static void add_column(nzio_columns *columns, nzio_column column)
{
    g_assert(columns->count < NZIO_MAX_COLUMNS);
    columns->at[columns->count++] = column;
}

static void add_fields(nzio_columns *columns, const nz_field *fields, const void *base, size_t step)
{
    for (const nz_field *field = fields; field->name; field++) {
        nzio_cell_type type = NZIO_CELL_UINT8;
        while (strcmp(cell_types[type].name, field->type) != 0)
            type++;
        add_column(columns, (nzio_column){field->name, type, base, field->offset, step});
    }
}

static void add_array(nzio_columns *columns, const char *name, nzio_cell_type type,
                      const void *array)
{
    add_column(columns, (nzio_column){name, type, array, 0, nzio_cell_size(type)});
}

void nzio_item_columns(const nzio_entry *entry, nzio_columns *columns)
{
    const nz_points *points = &entry->record->points;
    const nz_kind *kind = nz_kind_of(entry->record->kind);

    columns->count = 0;
    add_column(columns, (nzio_column){"frame", NZIO_CELL_UINT64, &entry->record->stamp.frame});
    if (entry->record->kind == NZ_RECORD_BLOBS) {
        const nz_blob_list *blobs = &entry->record->blobs;
        add_fields(columns, kind->fields, blobs->items, sizeof(nz_blob));
        if (blobs->shapes)
            add_fields(columns, kind->shape_fields, blobs->shapes, sizeof(nz_blob_shape));
    } else {
        if (points->coords_type == NZ_COORDS_XY)
            add_fields(columns, xy_fields, points->coords, sizeof(nz_xy));
        if (points->coords_type == NZ_COORDS_INDEX)
            add_array(columns, "index", NZIO_CELL_UINT32, points->coords);
        add_array(columns, "value", (nzio_cell_type)points->sample_type, points->values);
    }
    if (entry->units == NZ_UNITS_BEARINGS)
        add_fields(columns, bearing_fields, entry->xyz, sizeof(nz_xyz));
    if (entry->units == NZ_UNITS_METRES)
        add_fields(columns, metre_fields, entry->xyz, sizeof(nz_xyz));
}

void nzio_frame_columns(const nz_record *record, nzio_columns *columns)
{
    columns->count = 0;
    add_fields(columns, frame_fields, record, 0);
}

const char *nzio_describe_items(const nz_record *record)
{
    if (record->kind == NZ_RECORD_BLOBS && record->blobs.shapes)
        return "blobs with shapes";
    if (nz_kind_of(record->kind)->item_bytes)
        return nz_kind_of(record->kind)->name;
    if (record->points.coords_type == NZ_COORDS_XY)
        return "points with x and y";
    if (record->points.coords_type == NZ_COORDS_INDEX)
        return "points with an index";
    return "values alone";
}
