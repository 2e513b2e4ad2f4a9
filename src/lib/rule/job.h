/* One frame's work, resolved to plain numbers and addresses. Every back end takes this. */
#pragma once

#include "lib/base/plane.h"
#include "lib/settings/choices.h"

/* Up to this window, a sum of bytes fits 16 bits, and one 16-bit product divides it exactly. */
#define NZ_MOST_NARROW_WINDOW 15

/* How a sample comes from a pixel. Red, green and blue index nz_rgb.channel. */
enum {
    NZ_LOAD_RED,
    NZ_LOAD_GREEN,
    NZ_LOAD_BLUE,
    NZ_LOAD_MAX,
    NZ_LOAD_LUMA,   /* of RGB */
    NZ_LOAD_STORED, /* straight from nz_job.stored */
    NZ_LOAD_CLASS,  /* the number of the first class that holds the colour, or 0 */
};

typedef struct nz_rect {
    uint32_t x, y, width, height;
} nz_rect;

typedef struct nz_exposure {
    uint32_t gain;     /* from the frame's exposure to the reference's */
    uint32_t lit;      /* a sample under this may be black */
    uint32_t clipping; /* and one from this may have clipped; it is never under `lit` */
} nz_exposure;

/* YUV to RGB in fixed point, at the depth of the samples. */
typedef struct nz_yuv_matrix {
    int32_t black, middle;
    int32_t y_gain, red_v, green_u, green_v, blue_u;
    uint32_t fraction_bits;
} nz_yuv_matrix;

/*
 * Every bound, and "non-zero" too, as one test on a signal's key (see nz_key):
 * (key - low <= span, in uint32) != outside. For uint8 and uint16, low + span fits the type.
 */
typedef struct nz_range {
    uint32_t low, span;
    uint32_t outside;
} nz_range;

#define NZ_MOST_CLASSES 8

/* A class, on OpenCV's 8-bit scales. The hue wraps if low > high. */
typedef struct nz_color_range {
    uint8_t hue_low, hue_high;
    uint8_t saturation_low, saturation_high;
    uint8_t value_low, value_high;
} nz_color_range;

typedef struct nz_rule {
    uint32_t width, height;
    nz_rect roi;
    nz_range range;
    uint8_t type; /* of samples, signals and values */
    uint8_t load;
    uint8_t shift;
    uint8_t invert;
    uint8_t reference;
    uint8_t polarity;
    uint8_t emits_signal; /* only ever set with a reference */
    uint8_t window;       /* of reference=local */
    uint8_t keeps_strongest;
    uint8_t is_yuv;
    uint8_t depth;            /* bits in a colour component */
    uint8_t follows_exposure; /* only ever set with a history of 8 or 16 bits */
    uint8_t tests_color;      /* a pixel must lie in a class, whatever its sample is */
    uint8_t class_count;      /* above 0 with that, or with NZ_LOAD_CLASS */
    nz_color_range classes[NZ_MOST_CLASSES]; /* zeros beyond the count */
    uint32_t adapt_fixed;                    /* adapt-rate, of 65536 */
    float adapt_rate;
    uint32_t sigma_gain; /* from a median deviation to a margin: see measure.h. 0 is no sigma */
    nz_yuv_matrix yuv;
    uint32_t history_padding; /* unused pixels after each row of the history; 0 on the CPU */
} nz_rule;

NZ_INLINE bool nz_reads_color(const nz_rule *rule)
{
    return rule->load != NZ_LOAD_STORED || rule->tests_color;
}

/* With overflow=strongest, the weakest point that a full list still holds. */
typedef struct nz_cutoff {
    uint32_t weakness; /* see nz_weakness() */
    uint32_t index;    /* y * width + x */
} nz_cutoff;

typedef struct nz_job {
    nz_rule rule;

    nz_plane stored;                        /* with NZ_LOAD_STORED */
    nz_plane color[3];                      /* RGB or YUV; with any other load, or tests_color */
    const uint8_t *frame_begin, *frame_end; /* the bytes around those that may be read */
    nz_plane mask;                          /* any type */
    nz_plane min_map;                       /* any type */
    nz_plane backdrop;                      /* reference=image: the rule's type, not yet shifted */
    /* reference=local: the backdrop's memory, which the back end first fills inside the roi. */
    uint8_t *means;
    const nz_cutoff *cutoff; /* set for the scalar reference, to go over a frame again */
    /* Set by a back end, to where its nz_gauge holds what follow-exposure measured. */
    const nz_exposure *exposure;

    /*
     * nz_history_size() bytes a pixel, at nz_history_index(). It is kept up for the whole frame,
     * since `roi` may move. The two are the same memory on the CPU, unless the rule keeps the
     * strongest points, for which it may read the old history again.
     */
    const uint8_t *history;
    uint8_t *next_history;
    uint32_t priming; /* the history is empty: fill it, and keep no pixel */

    /* Point i's coordinates are the uint32 y * row_weight + x: 65536 for xy, the width for index.
     */
    uint32_t row_weight;
    uint32_t *coords; /* NULL for none */
    uint8_t *values;
    uint32_t capacity; /* nothing at or beyond this point may be written */
} nz_job;

/* What a job found. */
typedef struct nz_outcome {
    uint32_t total; /* pixels that passed */
    float bound;    /* that sigma set, if it did */
} nz_outcome;
