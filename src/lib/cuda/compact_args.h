/*
 * What the host tells the compaction kernels.
 *
 * A kernel sees a frame as one run of positions, `pitch` to a row. Vector kernels take the pitch
 * from the stride, so that they load aligned chunks with no regard for rows, and strike out the
 * padding afterwards, 32 bits at a time.
 */
#pragma once

#include "lib/rule/job.h"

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
    /* Keeps a launch far from the Nano's watchdog, and its sums within a status word. */
    NZ_MAX_LAUNCH_TILES = 4096,
};

/* What a vector kernel tests. */
enum {
    NZ_TEST_STORED,
    NZ_TEST_DIFFERENCE,
    NZ_TEST_BRIGHTEST, /* of three neighbouring bytes: the max of R, G and B */
};

/* X(name, bytes in a sample, bytes from sample to sample, what it tests) */
#define NZ_VECTOR_KERNELS(X)                                                                       \
    X(nz_compact_8, 1, 1, NZ_TEST_STORED)                                                          \
    X(nz_compact_8_of_16, 1, 2, NZ_TEST_STORED)                                                    \
    X(nz_compact_8_of_32, 1, 4, NZ_TEST_STORED)                                                    \
    X(nz_compact_16, 2, 2, NZ_TEST_STORED)                                                         \
    X(nz_compact_32, 4, 4, NZ_TEST_STORED)                                                         \
    X(nz_compact_difference_8, 1, 1, NZ_TEST_DIFFERENCE)                                           \
    X(nz_compact_difference_8_of_16, 1, 2, NZ_TEST_DIFFERENCE)                                     \
    X(nz_compact_difference_16, 2, 2, NZ_TEST_DIFFERENCE)                                          \
    X(nz_compact_brightest, 1, 4, NZ_TEST_BRIGHTEST)

/*
 * The head of the scratch, zero at first. Two arrays of status words follow it. Launches use them
 * by turns and clear the other, so nothing needs resetting in between.
 */
typedef struct nz_chain {
    uint32_t ticket;   /* the next tile; the top bit says whose turn it is */
    uint32_t carry[2]; /* the total of a frame's earlier launches */
    uint32_t unused;
} nz_chain;

/* Tests every packed sample for `>= bound` at once; see at_least() in the kernels. */
typedef struct nz_packed_bound {
    uint32_t addend, is_low;
} nz_packed_bound;

/* Division by a constant, as a multiplication and a shift (Granlund and Montgomery, 1994). */
typedef struct nz_divisor {
    uint32_t value, magic, shift;
} nz_divisor;

/* The loads and the test of a vector kernel. */
typedef struct nz_vector_args {
    const uint8_t *base; /* position 0; aligned to a chunk */
    uint64_t begin, end; /* the bytes from there that may be read */
    uint32_t phase;      /* a sample's offset within its position */
    uint32_t selector;   /* for __byte_perm: picks samples out, or swaps their bytes */
    nz_packed_bound low, beyond;
    nz_range range;           /* for 32-bit samples */
    uint32_t float_mask;      /* turns a negative float into its key */
    uint32_t flip;            /* all ones to keep what is out of range */
    const uint8_t *reference; /* with no padding */
    uint32_t positions;       /* of the whole frame, with a reference */
} nz_vector_args;

typedef struct nz_compact_args {
    nz_job job;
    nz_vector_args vector;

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
} nz_compact_args;
