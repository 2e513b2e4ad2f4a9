/* The one declaration of each kind of record, and of its items' fields. */
#include <nonzero/record.h>

static const nz_field no_fields[] = {{NULL}};

static const nz_field blob_fields[] = {
    {"x", "float64", offsetof(nz_blob, x)},
    {"y", "float64", offsetof(nz_blob, y)},
    {"area", "uint32", offsetof(nz_blob, area)},
    {"sum", "float64", offsetof(nz_blob, sum)},
    {"peak", "float64", offsetof(nz_blob, peak)},
    {"peak_x", "uint16", offsetof(nz_blob, peak_x)},
    {"peak_y", "uint16", offsetof(nz_blob, peak_y)},
    {"left", "uint16", offsetof(nz_blob, left)},
    {"top", "uint16", offsetof(nz_blob, top)},
    {"right", "uint16", offsetof(nz_blob, right)},
    {"bottom", "uint16", offsetof(nz_blob, bottom)},
    {"plain_x", "float64", offsetof(nz_blob, plain_x)},
    {"plain_y", "float64", offsetof(nz_blob, plain_y)},
    {NULL},
};

static const nz_field shape_fields[] = {
    {"angle", "float64", offsetof(nz_blob_shape, angle)},
    {"major", "float64", offsetof(nz_blob_shape, major)},
    {"minor", "float64", offsetof(nz_blob_shape, minor)},
    {"left_x", "uint16", offsetof(nz_blob_shape, extremes[0].x)},
    {"left_y", "uint16", offsetof(nz_blob_shape, extremes[0].y)},
    {"top_left_x", "uint16", offsetof(nz_blob_shape, extremes[1].x)},
    {"top_left_y", "uint16", offsetof(nz_blob_shape, extremes[1].y)},
    {"top_x", "uint16", offsetof(nz_blob_shape, extremes[2].x)},
    {"top_y", "uint16", offsetof(nz_blob_shape, extremes[2].y)},
    {"top_right_x", "uint16", offsetof(nz_blob_shape, extremes[3].x)},
    {"top_right_y", "uint16", offsetof(nz_blob_shape, extremes[3].y)},
    {"right_x", "uint16", offsetof(nz_blob_shape, extremes[4].x)},
    {"right_y", "uint16", offsetof(nz_blob_shape, extremes[4].y)},
    {"bottom_right_x", "uint16", offsetof(nz_blob_shape, extremes[5].x)},
    {"bottom_right_y", "uint16", offsetof(nz_blob_shape, extremes[5].y)},
    {"bottom_x", "uint16", offsetof(nz_blob_shape, extremes[6].x)},
    {"bottom_y", "uint16", offsetof(nz_blob_shape, extremes[6].y)},
    {"bottom_left_x", "uint16", offsetof(nz_blob_shape, extremes[7].x)},
    {"bottom_left_y", "uint16", offsetof(nz_blob_shape, extremes[7].y)},
    {NULL},
};

static const nz_kind kinds[] = {
    [NZ_RECORD_POINTS] = {"points", "application/x-nonzero", 0, no_fields, no_fields},
    [NZ_RECORD_BLOBS] = {"blobs", "application/x-nonzero-blobs", sizeof(nz_blob), blob_fields,
                         shape_fields},
};

nz_summary nz_record_summary(const nz_record *record)
{
#define SUMMARY(list)                                                                              \
    (nz_summary)                                                                                   \
    {                                                                                              \
        (list).count, (list).total, (list).width, (list).height, (list).sample_type, (list).flags, \
            (list).bound                                                                           \
    }
    return record->kind == NZ_RECORD_BLOBS ? SUMMARY(record->blobs) : SUMMARY(record->points);
}

const nz_kind *nz_kind_of(nz_record_kind kind)
{
    return (size_t)kind < sizeof kinds / sizeof kinds[0] && kinds[kind].name ? &kinds[kind] : NULL;
}
