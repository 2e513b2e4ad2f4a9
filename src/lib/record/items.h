/* Reading one point of a list, for the library and for what draws or exports lists. */
#pragma once

#include "lib/base/portable.h"

#include <nonzero/record.h>

/* Where a point lies, in a list that has coordinates. */
NZ_INLINE void nz_list_position(const nz_points *list, uint32_t point, uint32_t *x, uint32_t *y)
{
    nz_xy xy;
    uint32_t index;
    const uint8_t *at = (const uint8_t *)list->coords + point * sizeof index;
    memcpy(&xy, at, sizeof xy);
    memcpy(&index, at, sizeof index);
    *x = list->coords_type == NZ_COORDS_XY ? xy.x : index % list->width;
    *y = list->coords_type == NZ_COORDS_XY ? xy.y : index / list->width;
}

/* `at` needs no alignment. */
NZ_INLINE double nz_value_at(const void *at, nz_sample_type type)
{
    union {
        uint16_t u16;
        int32_t i32;
        float f32;
    } value;
    if (type == NZ_SAMPLE_UINT8)
        return *(const uint8_t *)at;
    if (type == NZ_SAMPLE_UINT16) {
        memcpy(&value.u16, at, sizeof value.u16);
        return value.u16;
    }
    memcpy(&value, at, sizeof value);
    return type == NZ_SAMPLE_INT32 ? (double)value.i32 : (double)value.f32;
}

NZ_INLINE double nz_list_value(const nz_points *list, uint32_t point)
{
    const nz_sample_type type = list->sample_type;
    const size_t size = type == NZ_SAMPLE_UINT8 ? 1 : type == NZ_SAMPLE_UINT16 ? 2 : 4;
    return nz_value_at((const uint8_t *)list->values + point * size, type);
}

/* What a point cloud calls so: a point's value, or the mean of a blob's. */
NZ_INLINE float nz_item_intensity(const nz_record *record, uint32_t item)
{
    if (record->kind == NZ_RECORD_BLOBS)
        return (float)(record->blobs.items[item].sum / record->blobs.items[item].area);
    return (float)nz_list_value(&record->points, item);
}
