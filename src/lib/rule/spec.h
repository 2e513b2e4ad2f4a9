/* Everything that a shape and its settings decide before a back end is chosen. */
#pragma once

#include "lib/rule/rule.h"

#include <nonzero/points.h>

#define NZ_SHAPE_COLORIMETRY (uint32_t)(NZ_SHAPE_FULL_RANGE | NZ_SHAPE_BT709 | NZ_SHAPE_BT2020)

/* What the plan needs to know of a table. */
typedef struct nz_table_spec {
    nz_sample_type type; /* as it is held; 0 if there is no such table */
    bool on_device;      /* in the caller's memory there; a stretched mask is always in the plan */
} nz_table_spec;

typedef struct nz_spec {
    nz_shape shape;              /* with the flags that `colorimetry` gives it */
    uint32_t stated_colorimetry; /* those that it came with */
    bool sets_colorimetry;
    const nz_format *format;
    nz_host_rule host_rule;
    nz_table_spec tables[NZ_TABLE_COUNT];
    bool stretches_mask;
    nz_coords_type coords;
    uint32_t capacity;
    bool needs_gpu;   /* the pixels or a table lie on the device */
    unsigned memory;  /* the index of its choice */
    uint32_t threads; /* 0 for auto */
    bool scalar;
    uint32_t frame_slots, list_slots;
    uint64_t reserve_bytes;
    uint64_t memory_limit; /* 0 for what is free */
} nz_spec;

nz_status nz_spec_make(const nz_shape *shape, const nz_settings *settings, nz_spec *spec);

static inline bool nz_table_is_stretched(const nz_spec *spec, nz_table_id id)
{
    return id == NZ_TABLE_MASK && spec->stretches_mask;
}

/* Checks all but the values, and says how the table would be held. */
nz_status nz_table_describe(const nz_spec *spec, nz_table_id id, const nz_image *image,
                            nz_table_spec *table);

/* A list slot is a record's header, then coordinates, then values, each with room for all. */
uint64_t nz_spec_values_offset(const nz_spec *spec);
uint64_t nz_spec_list_bytes(const nz_spec *spec);
