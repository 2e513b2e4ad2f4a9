/* The one declaration of each kind of record, of its arrays, and of their fields. */
#include <nonzero/record.h>

// clang-format off
#define FIELD(item, member, type) {#member, type, offsetof(item, member)}
#define EXTREME(name, i) {name "_x", "uint16", offsetof(nz_blob_shape, extremes[i].x)}, \
                         {name "_y", "uint16", offsetof(nz_blob_shape, extremes[i].y)}
#define SUMMARY(list) (nz_summary){(list).count, (list).total, (list).width, (list).height, \
                                   (list).sample_type, (list).flags, (list).bound}
// clang-format on

static const nz_field no_fields[] = {{NULL}};
static const nz_field xy_fields[] = {FIELD(nz_xy, x, "uint16"), FIELD(nz_xy, y, "uint16"), {NULL}};
static const nz_field index_fields[] = {{"index", "uint32"}, {NULL}};
static const nz_field class_fields[] = {{"class", "int32"}, {NULL}};

static const nz_field value_fields[][2] = {
    [NZ_SAMPLE_UINT8] = {{"value", "uint8"}},
    [NZ_SAMPLE_UINT16] = {{"value", "uint16"}},
    [NZ_SAMPLE_INT32] = {{"value", "int32"}},
    [NZ_SAMPLE_FLOAT32] = {{"value", "float32"}},
};

static const nz_field blob_fields[] = {
    FIELD(nz_blob, x, "float64"),       FIELD(nz_blob, y, "float64"),
    FIELD(nz_blob, area, "uint32"),     FIELD(nz_blob, sum, "float64"),
    FIELD(nz_blob, peak, "float64"),    FIELD(nz_blob, peak_x, "uint16"),
    FIELD(nz_blob, peak_y, "uint16"),   FIELD(nz_blob, left, "uint16"),
    FIELD(nz_blob, top, "uint16"),      FIELD(nz_blob, right, "uint16"),
    FIELD(nz_blob, bottom, "uint16"),   FIELD(nz_blob, plain_x, "float64"),
    FIELD(nz_blob, plain_y, "float64"), {NULL},
};

static const nz_field shape_fields[] = {
    FIELD(nz_blob_shape, angle, "float64"),
    FIELD(nz_blob_shape, major, "float64"),
    FIELD(nz_blob_shape, minor, "float64"),
    EXTREME("left", 0),
    EXTREME("top_left", 1),
    EXTREME("top", 2),
    EXTREME("top_right", 3),
    EXTREME("right", 4),
    EXTREME("bottom_right", 5),
    EXTREME("bottom", 6),
    EXTREME("bottom_left", 7),
    {NULL},
};

static const nz_field id_fields[] = {
    FIELD(nz_blob_id, id, "uint32"),
    FIELD(nz_blob_id, age, "uint32"),
    FIELD(nz_blob_id, vx, "float32"),
    FIELD(nz_blob_id, vy, "float32"),
    {NULL},
};

static const nz_kind kinds[] = {
    [NZ_RECORD_POINTS] = {"points", "application/x-nonzero", 0, no_fields, no_fields},
    [NZ_RECORD_BLOBS] = {"blobs", "application/x-nonzero-blobs", sizeof(nz_blob), blob_fields,
                         shape_fields},
};

const nz_kind *nz_kind_of(nz_record_kind kind)
{
    return (size_t)kind < sizeof kinds / sizeof kinds[0] && kinds[kind].name ? &kinds[kind] : NULL;
}

nz_summary nz_record_summary(const nz_record *record)
{
    return record->kind == NZ_RECORD_BLOBS ? SUMMARY(record->blobs) : SUMMARY(record->points);
}

size_t nz_record_arrays(const nz_record *record, nz_item_array arrays[NZ_MAX_ITEM_ARRAYS])
{
    nz_item_array *next = arrays;

    if (record->kind == NZ_RECORD_BLOBS) {
        const nz_blob_list *blobs = &record->blobs;
        *next++ = (nz_item_array){"blobs", blobs->items, sizeof(nz_blob), blob_fields};
        if (blobs->shapes)
            *next++ = (nz_item_array){"shapes", blobs->shapes, sizeof(nz_blob_shape), shape_fields};
        if (blobs->classes)
            *next++ = (nz_item_array){"classes", blobs->classes, sizeof(int32_t), class_fields};
        if (blobs->ids)
            *next++ = (nz_item_array){"ids", blobs->ids, sizeof(nz_blob_id), id_fields};
    } else {
        const nz_points *points = &record->points;
        const size_t size = nz_sample_size(points->sample_type);
        if (points->coords_type != NZ_COORDS_NONE)
            *next++ =
                (nz_item_array){"coords", points->coords, sizeof(nz_xy),
                                points->coords_type == NZ_COORDS_XY ? xy_fields : index_fields};
        *next++ = (nz_item_array){"values", points->values, size,
                                  size ? value_fields[points->sample_type] : no_fields};
    }
    return (size_t)(next - arrays);
}
