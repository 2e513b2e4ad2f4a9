/* Takes a tile of points, as floats in the first-level cache, through each matrix of a piece. */
#include "analysis/lattice.h"
#include "analysis/lattice_sieve.h"

#define TILE_POINTS 1024

typedef struct tile {
    nz_floats vectors[TILE_POINTS / NZ_LANES][3]; /* spare lanes hold the origin */
    const nz_vector3 *points;
    uint32_t count, vector_count;
} tile;

static void load_tile(const nz_vector3 *points, uint32_t count, tile *loaded)
{
    loaded->points = points;
    loaded->count = count;
    loaded->vector_count = (uint32_t)nz_part_count(count, NZ_LANES);
    for (uint32_t i = 0; i < loaded->vector_count * NZ_LANES; i++)
        for (int k = 0; k < 3; k++)
            loaded->vectors[i / NZ_LANES][k][i % NZ_LANES] =
                i < count ? (float)points[i].axis[k] : 0;
}

/* Counts the tile's hits. Returns false if a point is too near the tolerance for floats to tell. */
static bool count_sure_hits(const tile *t, nz_sieve sieve, uint32_t *hits)
{
    /* As words, negative floats are the largest, and the others keep their order. */
    nz_words negatives = {0}, least = ~negatives;
    for (uint32_t v = 0; v < t->vector_count; v++) {
        nz_words excess = (nz_words)nz_sieve_excess(&sieve, t->vectors[v]);
        negatives += excess >> 31;
        least = nz_least_words(least, excess);
    }
    const nz_ints doubtful = least < (nz_words)nz_all(sieve.doubt);
    uint32_t count = 0;
    int32_t any_doubt = 0;
    for (int lane = 0; lane < NZ_LANES; lane++) {
        count += negatives[lane];
        any_doubt |= doubtful[lane];
    }
    /* Every matrix maps the origin onto the lattice, so the spare lanes are hits or in doubt. */
    *hits = count - (t->vector_count * NZ_LANES - t->count);
    return !any_doubt;
}

static uint32_t count_hits_with_care(const tile *t, const nz_sieve *sieve, const nz_matrix *matrix,
                                     double limit)
{
    uint32_t hits = 0;
    for (uint32_t first = 0; first < t->count; first += NZ_LANES) {
        nz_floats excess = nz_sieve_excess(sieve, t->vectors[first / NZ_LANES]);
        for (uint32_t lane = 0; lane < nz_part_size(t->count, first, NZ_LANES); lane++)
            if (excess[lane] >= 0 && excess[lane] < sieve->doubt)
                hits += nz_is_hit(matrix, &t->points[first + lane], limit);
            else
                hits += excess[lane] < 0;
    }
    return hits;
}

static uint32_t count_hits(const tile *t, const nz_sieve *sieve, const nz_matrix *matrix,
                           double limit)
{
    if (sieve->doubt < 0)
        return nz_count_hits(matrix, t->points, t->count, limit);
    uint32_t hits;
    return count_sure_hits(t, *sieve, &hits) ? hits : count_hits_with_care(t, sieve, matrix, limit);
}

void nz_lattice_piece_simd(const nz_lattice_args *piece)
{
    nz_sieve sieves[NZ_LATTICE_PIECE_MATRICES];
    for (uint32_t i = 0; i < piece->matrix_count; i++)
        sieves[i] = nz_sieve_of(&piece->matrices[i], &piece->rule);
    for (uint32_t first = 0; first < piece->point_count; first += TILE_POINTS) {
        tile t;
        load_tile(piece->points + first, nz_part_size(piece->point_count, first, TILE_POINTS), &t);
        for (uint32_t i = 0; i < piece->matrix_count; i++)
            piece->scores[i] += count_hits(&t, &sieves[i], &piece->matrices[i], piece->rule.limit);
    }
}
