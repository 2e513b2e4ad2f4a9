/* A record as named columns, so that each format is written once for points and blobs alike. */
#ifndef NZ_IO_COLUMNS_H
#define NZ_IO_COLUMNS_H

#include <nonzero/record.h>

/* The first four are nz_sample_type's. */
typedef enum nz_cell_type {
    NZ_CELL_UINT8 = NZ_SAMPLE_UINT8,
    NZ_CELL_UINT16 = NZ_SAMPLE_UINT16,
    NZ_CELL_INT32 = NZ_SAMPLE_INT32,
    NZ_CELL_FLOAT32 = NZ_SAMPLE_FLOAT32,
    NZ_CELL_FLOAT64,
    NZ_CELL_UINT32,
    NZ_CELL_INT64,
    NZ_CELL_UINT64,
} nz_cell_type;

typedef struct nz_column {
    const char *name;
    nz_cell_type type;
    const void *base; /* Cell i is at base + offset + i * step. */
    size_t offset, step;
} nz_column;

#define NZ_MAX_COLUMNS 14

typedef struct nz_columns {
    size_t count;
    nz_column at[NZ_MAX_COLUMNS];
} nz_columns;

static inline const void *nz_cell(const nz_column *column, size_t row)
{
    return (const char *)column->base + column->offset + row * column->step;
}

size_t nz_cell_size(nz_cell_type type);

/* NumPy's name for the type. */
const char *nz_cell_descr(nz_cell_type type);

/* A row for each point or blob. The first column is the frame's number. */
void nz_item_columns(const nz_record *record, nz_columns *columns);

/* One row, which describes the frame. */
void nz_frame_columns(const nz_record *record, nz_columns *columns);

/* Says what the items are. Records have the same item columns if, and only if, it says the same. */
const char *nz_describe_items(const nz_record *record);

#endif
