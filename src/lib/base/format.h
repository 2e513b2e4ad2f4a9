/* Pixel formats, described by data so that one loop reads them all. */
#pragma once

#include <nonzero/image.h>

typedef enum nz_family {
    NZ_FAMILY_GREY, /* Bayer too: its samples are read raw */
    NZ_FAMILY_YUV,
    NZ_FAMILY_RGB,
} nz_family;

#define NZ_ALPHA 3

typedef struct nz_component {
    uint8_t plane;
    uint8_t offset, step; /* in samples; a step of 0 means that there is no such component */
    uint8_t x_shift, y_shift;
} nz_component;

typedef struct nz_format {
    const char *name;
    nz_family family;
    nz_sample_type type;
    uint8_t depth; /* bits up to the top of a sample's range: 16 where 10 are aligned high */
    bool big_endian;
    nz_component components[4]; /* Y, U, V or R, G, B; then alpha */
} nz_format;

/* NULL if unknown. */
const nz_format *nz_format_find(const char *name);

/* Whether the two store the same samples in the same places, as "GRAY8" and "uint8" do. */
bool nz_format_matches(const nz_format *a, const nz_format *b);

/* Both are 0 for a plane that the format lacks. */
uint64_t nz_format_row_bytes(const nz_format *format, unsigned plane, uint64_t width);
uint64_t nz_format_rows(const nz_format *format, unsigned plane, uint64_t height);
