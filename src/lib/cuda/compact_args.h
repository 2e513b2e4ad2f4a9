/*
 * What the host tells the compaction kernels.
 *
 * A kernel sees a frame as one run of positions, `pitch` to a row. Vector kernels take the pitch
 * from the stride, so that they load aligned chunks with no regard for rows, and strike out the
 * padding afterwards, 32 bits at a time. Span kernels round the width up to whole spans.
 */
#pragma once

#include "lib/base/divisor.h"
#include "lib/cuda/vector_test.h"
#include "lib/rule/measure.h"

enum {
    NZ_WARP = 32,
    NZ_TILE_WARPS = 4,
    NZ_TILE_THREADS = NZ_TILE_WARPS * NZ_WARP,
    NZ_CHUNK_BYTES = 16,
    NZ_LANE_CHUNKS = 8,
    NZ_VECTOR_TILE_BYTES = NZ_TILE_THREADS * NZ_LANE_CHUNKS * NZ_CHUNK_BYTES,
    NZ_MAX_WARP_POSITIONS = NZ_VECTOR_TILE_BYTES / NZ_TILE_WARPS,
    NZ_NEAR_BITS = 13, /* holds twice that */
    NZ_GENERAL_TILE_PIXELS = NZ_TILE_THREADS * 32,
    NZ_SPAN_TILE_PIXELS = NZ_TILE_WARPS * NZ_MAX_WARP_POSITIONS,
    NZ_SPAN_PIXELS = 32,
    /* A span's loads pass its start by less than this, even in a plane of halved chroma. */
    NZ_LEAST_SPANNED_WIDTH = 2 * NZ_SPAN_PIXELS,
    NZ_BYTE_FRACTION_BITS = 21, /* of an nz_yuv_matrix for 8-bit samples */
    NZ_LEVELS = 256,            /* of such a sample */
    NZ_DIFFERENCES = 2 * NZ_LEVELS,
    NZ_SCREEN_ROWS = NZ_DIFFERENCES / 8,
    /* Keeps a launch far from the Nano's watchdog, and its sums within a status word. */
    NZ_MAX_LAUNCH_TILES = 4096,

    NZ_BLOCK_PROBES = NZ_TILE_THREADS * 32,
    NZ_BLOCK_MARK_WORDS = NZ_TILE_THREADS * 8,
    NZ_LANE_COLUMNS = 8, /* of the means */
    /* For a warp, or each half of a paired cell. A window of 15 adds 14, to fill rounds of 8. */
    NZ_MEANS_ROWS = 98,
    NZ_STRETCH_COLUMNS = NZ_TILE_THREADS * 4,
    NZ_STRETCH_ROWS = 32,
    /* A block of those kernels does the work of 8 to 32 tiles. */
    NZ_MAX_LAUNCH_BLOCKS = 256,
};

/* X(name, bytes in a sample, bytes from sample to sample, its load) */
#define NZ_VECTOR_KERNELS(X)                                                                       \
    X(nz_compact_8, 1, 1, NZ_LOAD_STORED)                                                          \
    X(nz_compact_8_of_16, 1, 2, NZ_LOAD_STORED)                                                    \
    X(nz_compact_8_of_32, 1, 4, NZ_LOAD_STORED)                                                    \
    X(nz_compact_16, 2, 2, NZ_LOAD_STORED)                                                         \
    X(nz_compact_32, 4, 4, NZ_LOAD_STORED)                                                         \
    X(nz_compact_brightest, 1, 4, NZ_LOAD_MAX)

/*
 * In the scratch, which is zero at first. Two arrays of status words follow it. Launches use them
 * by turns and clear the other, so nothing needs resetting in between.
 */
typedef struct nz_chain {
    uint32_t ticket;   /* the next tile; the top bit says whose turn it is */
    uint32_t carry[2]; /* the total of a frame's earlier launches */
    uint32_t unused;
} nz_chain;

/* Lies before the chain. Passes leave `bins` and `blocks_done` zero, as they were. */
typedef struct nz_device_gauge {
    nz_gauge gauge;
    nz_vector_test test; /* of the gauge's range */
    uint32_t total;      /* of the marks */
    uint32_t blocks_done;
    uint32_t bins[NZ_BINS];
} nz_device_gauge;

/* The loads and the test of a vector kernel. */
typedef struct nz_vector_args {
    const uint8_t *base; /* position 0; aligned to a chunk */
    uint64_t begin, end; /* the bytes from there that may be read */
    uint32_t phase;      /* a sample's offset within its position */
    uint32_t selector;   /* for __byte_perm: picks samples out, or swaps their bytes */
    nz_vector_test test;
    uint32_t float_mask;   /* turns a negative float into its key */
    uint32_t strikes_more; /* there are gaps between the roi's rows, or a mask */
    const uint8_t *mask;   /* at position 0 */
} nz_vector_args;

/*
 * For one U and V: four bounds on half the luma, a byte each. Outside the outer two a pixel has no
 * class, between the inner two it has `label`, and elsewhere it is in doubt.
 */
typedef struct nz_luma_screen {
    uint32_t bounds, label;
} nz_luma_screen;

/* A class holds a colour if its bit is in both of the first two. The first class has the top one.
 */
typedef struct nz_class_tables {
    uint8_t by_hue[NZ_DIFFERENCES * NZ_DIFFERENCES]; /* of R - G and B - G */
    uint8_t by_tone[NZ_LEVELS * NZ_LEVELS];          /* of the most and the least of R, G and B */
    /* All ones for each block of by_hue, 8 rows by 2 columns, that has a class. */
    uint8_t hue_screen[NZ_SCREEN_ROWS * NZ_LEVELS];
    nz_luma_screen by_chroma[NZ_LEVELS * NZ_LEVELS]; /* of V and U; planned only for 8-bit YUV */
} nz_class_tables;

/* Where a span's samples, or its colours, come from. */
typedef struct nz_span_load {
    nz_plane pixels;    /* from the first byte of a pixel, which need not be a sample's */
    nz_plane chroma;    /* likewise, unless `pixels` has it */
    uint32_t phases[3]; /* the offset in those of the stored sample, or of each colour */
} nz_span_load;

/* The loads and the stages of a span kernel. Its test is the vector kernels'. */
typedef struct nz_span_args {
    nz_span_load samples;
    uint32_t left, top; /* of position 0 */
    uint32_t positions;
    uint32_t inversion;                 /* all ones with `invert` */
    uint32_t reads_mask, reads_min_map; /* by spans */
    uint32_t refines;                   /* the stages leave some of the rule untested */

    /* For the class kernels. */
    nz_span_load colors;
    const nz_class_tables *tables; /* which the general kernel reads too */
    uint32_t tests_samples;        /* to have a class is not all that the rule asks of a pixel */
    uint32_t confines_classes;     /* it is, but the roi or a mask leaves some positions out */
} nz_span_args;

/* A grid of pixels, which lie 1 << shift apart. */
typedef struct nz_probes {
    uint32_t left, top, shift, count;
    nz_divisor across;
} nz_probes;

typedef struct nz_compact_args {
    nz_job job;
    nz_vector_args vector;
    nz_span_args spans;

    uint32_t lead;             /* the position of the roi's first pixel */
    uint32_t span;             /* positions from there to its last, inclusive */
    nz_divisor pitch;          /* for dividends below 2^31 */
    nz_divisor near_pitch;     /* at most NZ_MAX_WARP_POSITIONS, for dividends below twice that */
    uint32_t first_column;     /* of position 0, from the roi's left edge */
    uint32_t round_columns;    /* how far a round of 1024 positions moves the column on */
    uint32_t origin, row_gain; /* coordinates = origin + position - lead + row * row_gain */
    uint32_t writes_quads;     /* the list's arrays are aligned to four points */

    nz_chain *chain;
    uint32_t status_words; /* in each array */
    uint32_t first_tile;   /* of this launch */
    uint32_t *count, *total;

    nz_device_gauge *gauge;
    uint32_t is_measured; /* the range and its test are the gauge's */
    uint32_t saves_marks; /* and their total, from which the strongest are then chosen */
    uint32_t *marks;      /* a bit for each position */
    uint32_t mark_words;

    /* For the kernels that count, whose `first_tile` is their first block. */
    nz_pass pass;
    uint32_t pass_blocks; /* in all its launches */
    nz_probes probes;
    float *bound; /* may be NULL */
} nz_compact_args;

/* A warp takes some rows of a band. Lanes at either side only lend their columns' sums. */
typedef struct nz_means_args {
    nz_job job;
    nz_span_load load;
    nz_divisor area;     /* of the window, for dividends below 2^31 */
    uint32_t left;       /* the first band's first column of means, a multiple of NZ_LANE_COLUMNS */
    uint32_t side_lanes; /* at each side */
    uint32_t bands, rows;
    uint32_t first_block;
} nz_means_args;

typedef struct nz_class_args {
    nz_rule rule;
    nz_class_tables *tables;
    uint32_t first_turn; /* the values of V take their turns from the middle outwards */
} nz_class_args;

typedef struct nz_stretch_args {
    nz_plane source;
    uint64_t x_step, y_step;
    uint8_t *mask;
    uint32_t width, height; /* of the mask */
    uint32_t blocks_across;
    uint32_t first_block;
} nz_stretch_args;
