/* Takes a tile of points, as floats in the first-level cache, through each matrix of a piece. */
#include "lib/reductions/lanes.h"
#include "lib/reductions/lattice_job.h"

#define TILE_POINTS 1024
#define GROUP_VECTORS 4
#define GROUP_POINTS (GROUP_VECTORS * NZ_LANES)
#define TILE_GROUPS (TILE_POINTS / GROUP_POINTS) /* at most 64 */

/* A float from 128 to 256 holds its fraction in its low 16 bits. */
#define SCREEN_BIAS 192.0F
#define SCREEN_UNITS 65536.0F
#define SCREEN_LARGEST_REACH 60.0F
/* For the rounding of the bias and of three sums, by half a unit each. */
#define SCREEN_ERROR (3 / SCREEN_UNITS)
/* Beyond this, too few groups are screened out to pay for the screen. */
#define SCREEN_LARGEST_DISTANCE 0.055F
/* Its square must fit in 15 bits. */
#define COARSE_LARGEST_DISTANCE 0.7F
/* Three squares are each rounded down, by up to a unit. */
#define COARSE_SQUARE_ERROR 3

typedef struct group {
    nz_floats vectors[GROUP_VECTORS][3];
} group;

typedef struct tile {
    group groups[TILE_GROUPS]; /* spare lanes hold the origin */
    const nz_vector3 *points;
    uint32_t count, group_count;
} tile;

static void load_tile(const nz_vector3 *points, uint32_t count, tile *loaded)
{
    loaded->points = points;
    loaded->count = count;
    loaded->group_count = (uint32_t)nz_divide_up(count, GROUP_POINTS);
    for (uint32_t i = 0; i < loaded->group_count * GROUP_POINTS; i++) {
        nz_floats *vector = loaded->groups[i / GROUP_POINTS].vectors[i / NZ_LANES % GROUP_VECTORS];
        for (int k = 0; k < 3; k++)
            vector[k][i % NZ_LANES] = i < count ? (float)points[i].axis[k] : 0;
    }
}

NZ_INLINE nz_words biased_row(const float *row, const nz_floats *point, nz_floats bias)
{
    nz_floats sum = nz_fma(nz_all(row[1]), point[1], nz_fma(nz_all(row[0]), point[0], bias));
    return (nz_words)nz_fma(nz_all(row[2]), point[2], sum);
}

/*
 * A bit for each group that may hold a hit. At a small tolerance, two of the three rows rule out
 * nearly every point, and in fixed point they cost a third of the whole test.
 */
static uint64_t screen(const tile *t, nz_rough_matrix rough)
{
    /* Shifted by the radius, the fraction of a near miss lies between 0 and twice the radius. */
    const float radius = rough.outer + SCREEN_ERROR;
    const nz_floats bias = nz_all(SCREEN_BIAS + radius);
    const int32_t window = (int32_t)(2 * radius * SCREEN_UNITS) + 1;
    uint64_t chosen = 0;
    for (uint32_t g = t->group_count; g-- > 0;) {
        nz_words nearest = ~(nz_words){0};
        for (int v = 0; v < GROUP_VECTORS; v++) {
            const nz_floats *point = t->groups[g].vectors[v];
            nearest =
                nz_least_halves(nearest, nz_most_halves(biased_row(rough.cells, point, bias),
                                                        biased_row(rough.cells + 3, point, bias)));
        }
        chosen = 2 * chosen + nz_any((nz_ints)(nearest & UINT16_MAX) < window);
    }
    return chosen;
}

/* In 16 bits: the squared distances of two vectors' points in screen units, plus `start`. */
NZ_INLINE nz_shorts coarse_squares(const float *cells, const nz_floats (*points)[3],
                                   nz_shorts start)
{
    const nz_floats bias = nz_all(SCREEN_BIAS);
    for (const float *row = cells; row < cells + 9; row += 3) {
        nz_shorts misses =
            nz_low_halves(biased_row(row, points[0], bias), biased_row(row, points[1], bias));
        start = nz_add_saturated(start, nz_square_high(misses));
    }
    return start;
}

/*
 * At a wider tolerance most groups hold a hit, so this counts them in fixed point, twice as many
 * at a time as floats. It returns a bit for each group that is too close to call.
 */
static uint64_t count_coarsely(const tile *t, nz_rough_matrix rough, nz_words *hits)
{
    const float near = sqrtf(rough.inner) - SCREEN_ERROR, far = rough.outer + SCREEN_ERROR;
    const int32_t inner = (int32_t)(near * near * SCREEN_UNITS) - COARSE_SQUARE_ERROR;
    const int32_t outer = (int32_t)(far * far * SCREEN_UNITS) + 1;
    const nz_shorts doubt = (nz_shorts){0} + (int16_t)(outer - inner);
    const nz_shorts start = (nz_shorts){0} - (int16_t)inner;
    nz_shorts lane_hits = {0};
    uint64_t chosen = 0;
    for (uint32_t g = 0; g < t->group_count; g++) {
        nz_shorts first = coarse_squares(rough.cells, t->groups[g].vectors, start);
        nz_shorts second = coarse_squares(rough.cells, t->groups[g].vectors + 2, start);
        /* Unsigned, the sure hits are the largest. */
        if (__builtin_expect(nz_any_half_below(nz_least_halves(first, second), doubt), 0))
            chosen |= UINT64_C(1) << g;
        else
            lane_hits -= (first >> 15) + (second >> 15);
    }
    *hits += ((nz_words)lane_hits & UINT16_MAX) + ((nz_words)lane_hits >> 16);
    /* Unless their group was chosen, the spare lanes were counted, as the origin. */
    const uint32_t spare = t->group_count * GROUP_POINTS - t->count;
    if (spare && !(chosen >> t->count / GROUP_POINTS))
        *hits -= (nz_words){spare};
    return chosen;
}

/* A bit for each group that floats must look at. Adds the other groups' hits to `hits`. */
static uint64_t choose_groups(const tile *t, const nz_rough_matrix *rough, nz_words *hits)
{
    if (rough->reach > SCREEN_LARGEST_REACH || rough->outer > COARSE_LARGEST_DISTANCE)
        return UINT64_MAX >> (64 - t->group_count);
    return rough->outer > SCREEN_LARGEST_DISTANCE ? count_coarsely(t, *rough, hits)
                                                  : screen(t, *rough);
}

/*
 * Each squared distance, less `inner`: negative for a sure hit. It goes a step at a
 * time across the group, so that no step waits for the last.
 */
NZ_INLINE void measure_group(const nz_rough_matrix *rough, const group *g, nz_floats *excess)
{
    for (int v = 0; v < GROUP_VECTORS; v++)
        excess[v] = nz_all(-rough->inner);
    for (const float *row = rough->cells; row < rough->cells + 9; row += 3) {
        /* Kept from row to row, the points would crowd the sums out of the registers. */
        __asm__ volatile("" : "+r"(g));
        nz_floats mapped[GROUP_VECTORS];
        for (int v = 0; v < GROUP_VECTORS; v++)
            mapped[v] = nz_all(row[0]) * g->vectors[v][0];
        for (int k = 1; k < 3; k++)
            for (int v = 0; v < GROUP_VECTORS; v++)
                mapped[v] = nz_fma(nz_all(row[k]), g->vectors[v][k], mapped[v]);
        for (int v = 0; v < GROUP_VECTORS; v++)
            mapped[v] -= nz_round(mapped[v]);
        for (int v = 0; v < GROUP_VECTORS; v++)
            excess[v] = nz_fma(mapped[v], mapped[v], excess[v]);
    }
}

static uint32_t count_hits(const tile *t, const nz_rough_matrix *rough, const nz_matrix *matrix,
                           double limit)
{
    if (rough->doubt < 0)
        return nz_count_hits(matrix, t->points, t->count, limit);
    const nz_words doubt = (nz_words)nz_all(rough->doubt);
    nz_words lane_hits = {0};
    uint32_t hits = 0;
    for (uint64_t chosen = choose_groups(t, rough, &lane_hits); chosen; chosen &= chosen - 1) {
        const uint32_t index = (uint32_t)__builtin_ctzll(chosen);
        nz_floats excess[GROUP_VECTORS];
        measure_group(rough, &t->groups[index], excess);
        /* As words, negative floats are the largest, and the others keep their order. */
        nz_words negatives = {0}, least = ~negatives;
        for (int v = 0; v < GROUP_VECTORS; v++) {
            negatives += (nz_words)excess[v] >> 31;
            least = nz_least_words(least, excess[v]);
        }
        const uint32_t first = index * GROUP_POINTS;
        const uint32_t size = nz_part_size(t->count, first, GROUP_POINTS);
        if (__builtin_expect(nz_any(least < doubt), 0)) {
            hits += nz_count_hits(matrix, t->points + first, size, limit);
        } else {
            /* Every matrix maps the origin onto the lattice, so the spare lanes were counted. */
            lane_hits += negatives;
            hits -= GROUP_POINTS - size;
        }
    }
    for (int lane = 0; lane < NZ_LANES; lane++)
        hits += lane_hits[lane];
    return hits;
}

void nz_lattice_piece_simd(const nz_lattice_args *piece)
{
    nz_rough_matrix roughs[NZ_LATTICE_PIECE_MATRICES];
    for (uint32_t i = 0; i < piece->matrix_count; i++)
        roughs[i] = nz_rough_matrix_of(&piece->matrices[i], &piece->rule);
    for (uint32_t first = 0; first < piece->point_count; first += TILE_POINTS) {
        tile t;
        load_tile(piece->points + first, nz_part_size(piece->point_count, first, TILE_POINTS), &t);
        for (uint32_t i = 0; i < piece->matrix_count; i++)
            piece->scores[i] += count_hits(&t, &roughs[i], &piece->matrices[i], piece->rule.limit);
    }
}
