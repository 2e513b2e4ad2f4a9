/*
 * A quick test of 8-bit YUV that rules most pixels out of `hue` and `saturation`, and never one
 * that passes. It has no table, so the settings may change with every frame.
 */
#pragma once

#include "lib/cpu/stages.h"

/* A half plane of chroma: u and v times these, as fractions, sum to about 0 or more. */
typedef struct nz_edge {
    int16_t u, v;
} nz_edge;

/* The hues that lie within both edges, or within either. */
typedef struct nz_wedge {
    nz_edge edges[2];
    bool is_reflex;
} nz_wedge;

/* Levels are sixteenths of a step of Y. */
typedef struct nz_screen {
    int16_t red_v, green_u, green_v, blue_u; /* what chroma adds to Y, as fractions */
    int16_t black, white;
    int16_t least_y, least_value;
    int16_t value_per_chroma;  /* the most, for each whole step of chroma */
    int16_t saturating_chroma; /* from which even the brightest colour is saturated enough */
    nz_wedge hues, clipped_hues;
} nz_screen;

/* For each pixel of a row: Y may pass from `least` to `most`, except inside the gap. */
typedef struct nz_y_limits {
    uint8_t *least, *most, *gap_first, *gap_last;
} nz_y_limits;

/* Whether the samples that the rule tests are the frame's Y. */
NZ_INLINE bool nz_tests_y(const nz_job *job)
{
    const nz_plane *stored = &job->stored, *y = &job->color[0];
    return job->rule.load == NZ_LOAD_STORED && stored->first == y->first &&
           stored->step == y->step && stored->stride == y->stride;
}

nz_screen nz_screen_of(const nz_job *job);

/* Sets limits for the two pixels of each of `count` samples. It may run a vector past the ends. */
void nz_screen_chroma(const nz_screen *screen, const uint8_t *u, const uint8_t *v, size_t count,
                      nz_y_limits limits);

/* Appends the words in which a pixel may pass, with their column for `coord`. `count` >= 64. */
nz_word *nz_screen_row(const uint8_t *y, size_t count, nz_y_limits limits, nz_word *words);
