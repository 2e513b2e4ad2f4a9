/* A record as named columns, so that each format is written once for points and blobs alike. */
#pragma once

#include "lib/record/items.h"

#include <nonzero/geometry.h>

/* A record, and what an output may add to it. */
typedef struct nzio_entry {
    const nz_record *record;
    nz_summary list;
    bool is_truncated;
    nz_units units;    /* Of `xyz`; 0 if there is none. */
    const nz_xyz *xyz; /* One for each item. */
    const char *file;  /* The name of the frame's file, or NULL. */
} nzio_entry;

/* The first four are nz_sample_type's. */
typedef enum nzio_cell_type {
    NZIO_CELL_UINT8 = NZ_SAMPLE_UINT8,
    NZIO_CELL_UINT16 = NZ_SAMPLE_UINT16,
    NZIO_CELL_INT32 = NZ_SAMPLE_INT32,
    NZIO_CELL_FLOAT32 = NZ_SAMPLE_FLOAT32,
    NZIO_CELL_FLOAT64,
    NZIO_CELL_UINT32,
    NZIO_CELL_INT64,
    NZIO_CELL_UINT64,
    NZIO_CELL_BOOL,
} nzio_cell_type;

typedef struct nzio_column {
    const char *name;
    nzio_cell_type type;
    const void *base; /* Cell i is at base + offset + i * step. */
    size_t offset, step;
} nzio_column;

#define NZIO_MAX_COLUMNS 41

typedef struct nzio_columns {
    size_t count;
    nzio_column at[NZIO_MAX_COLUMNS];
} nzio_columns;

static inline const void *nzio_cell(const nzio_column *column, size_t item)
{
    return (const char *)column->base + column->offset + item * column->step;
}

size_t nzio_cell_size(nzio_cell_type type);

/* NumPy's name for the type. */
const char *nzio_cell_descr(nzio_cell_type type);

/* A cell for each point or blob. The first column is the frame's number. */
void nzio_item_columns(const nzio_entry *entry, nzio_columns *columns);

/* One cell each, to describe the frame. The last says whether it is truncated. */
void nzio_frame_columns(const nzio_entry *entry, nzio_columns *columns);

/* Says what the items are. Records have the same item columns if, and only if, it says the same. */
const char *nzio_describe_items(const nz_record *record);
