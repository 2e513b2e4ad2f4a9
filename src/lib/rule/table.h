/* Tables (mask, min-map, reference-image): how they are held. */
#pragma once

#include "lib/rule/spec.h"

/* Reads a described host table in the form in which it is held. */
typedef struct nz_table_reader {
    nz_table_id id;
    nz_sample_type type;
    uint32_t width, height; /* as it is held */
    nz_job source;
    /* A colour picture behind YUV frames: the frames' luma is weights . RGB + black. */
    bool converts_luma;
    double weights[3], black;
} nz_table_reader;

/* Fails if any value would change on the way. */
nz_status nz_table_open(const nz_spec *spec, nz_table_id id, const nz_image *image,
                        nz_table_reader *reader);

/* The caller's own pixels, if they are already just as they are to be held; otherwise NULL. */
const uint8_t *nz_table_as_held(const nz_table_reader *reader);

/* Writes `count` samples, from number `first` in row-major order. */
void nz_table_read(const nz_table_reader *reader, uint32_t first, uint32_t count, uint8_t *samples);
