/* One tile against another. No more than four terms are added as floats; the rest as doubles. */
#include "lib/reductions/pair_job.h"
#include "lib/reductions/pair_term.h"

#define TILE_VECTORS (NZ_PAIR_TILE / NZ_LANES)
#define GROUP 4

typedef struct pair_tile {
    nz_split_points vectors[TILE_VECTORS];
    uint32_t count;
    uint32_t vector_count; /* in whole groups; lanes beyond the count repeat the first point */
} pair_tile;

typedef struct strip {
    nz_floats terms[GROUP][TILE_VECTORS];
} strip;

static void load_pair_tile(const nz_pair_job *job, uint32_t first, pair_tile *loaded)
{
    loaded->count = nz_part_size(job->cloud->count, first, NZ_PAIR_TILE);
    loaded->vector_count = (uint32_t)nz_divide_up(loaded->count, GROUP * NZ_LANES) * GROUP;
    for (uint32_t i = 0; i < loaded->vector_count * NZ_LANES; i++) {
        const nz_vector3 *point = &job->cloud->points[first + (i < loaded->count ? i : 0)];
        for (int k = 0; k < 3; k++) {
            float high, low;
            nz_pair_split(&job->law, point, k, &high, &low);
            loaded->vectors[i / NZ_LANES].high[k][i % NZ_LANES] = high;
            loaded->vectors[i / NZ_LANES].low[k][i % NZ_LANES] = low;
        }
    }
}

NZ_INLINE void fill_row_as(const nz_pair_law *shared_law, const nz_split_points *row,
                           const pair_tile *columns, nz_floats *restrict terms, bool has_z,
                           nz_pair_method method)
{
    const nz_pair_law law = *shared_law;
    for (uint32_t v = 0; v < columns->vector_count; v++)
        terms[v] = nz_pair_term(&law, row, &columns->vectors[v], has_z, method);
}

static void fill_row(const nz_pair_job *job, uint32_t index, const pair_tile *columns,
                     nz_floats *terms)
{
    nz_split_points row;
    for (int k = 0; k < 3; k++) {
        float high, low;
        nz_pair_split(&job->law, &job->cloud->points[index], k, &high, &low);
        row.high[k] = nz_all(high);
        row.low[k] = nz_all(low);
    }
    bool has_z = job->cloud->dimensions == 3;
    if (job->method == NZ_PAIR_HALVES && has_z)
        fill_row_as(&job->law, &row, columns, terms, true, NZ_PAIR_HALVES);
    else if (job->method == NZ_PAIR_HALVES)
        fill_row_as(&job->law, &row, columns, terms, false, NZ_PAIR_HALVES);
    else if (has_z)
        fill_row_as(&job->law, &row, columns, terms, true, NZ_PAIR_SERIES);
    else
        fill_row_as(&job->law, &row, columns, terms, false, NZ_PAIR_SERIES);
    for (uint32_t i = columns->count; i < columns->vector_count * NZ_LANES; i++)
        terms[i / NZ_LANES][i % NZ_LANES] = 0;
}

static double sum_of_row(const nz_floats *terms, uint32_t vector_count)
{
    nz_doubles lanes = {0};
    for (uint32_t v = 0; v < vector_count; v += GROUP) {
        nz_floats four = (terms[v] + terms[v + 1]) + (terms[v + 2] + terms[v + 3]);
        lanes += nz_widen_low(four) + nz_widen_high(four);
    }
    double sum = 0;
    for (int lane = 0; lane < NZ_LANES / 2; lane++)
        sum += lanes[lane];
    return sum;
}

static void add_to_columns(const strip *s, uint32_t vector_count, nz_doubles *sums)
{
    for (size_t v = 0; v < vector_count; v++) {
        nz_floats four = (s->terms[0][v] + s->terms[1][v]) + (s->terms[2][v] + s->terms[3][v]);
        sums[2 * v] += nz_widen_low(four);
        sums[2 * v + 1] += nz_widen_high(four);
    }
}

void nz_pair_tile_simd(const nz_pair_job *job, uint32_t rows, uint32_t columns)
{
    pair_tile column_tile;
    strip s;
    nz_doubles column_sums[2 * TILE_VECTORS] = {{0}};
    const uint32_t row_count = nz_part_size(job->cloud->count, rows, NZ_PAIR_TILE);
    load_pair_tile(job, columns, &column_tile);
    /* A tile meets itself both ways round. Otherwise the rows, being earlier, fill their tile. */
    const bool is_mirrored = rows != columns;
    for (uint32_t i = 0; i < row_count; i++) {
        fill_row(job, rows + i, &column_tile, s.terms[i % GROUP]);
        job->sums[rows + i] += sum_of_row(s.terms[i % GROUP], column_tile.vector_count);
        if (is_mirrored && i % GROUP == GROUP - 1)
            add_to_columns(&s, column_tile.vector_count, column_sums);
    }
    for (uint32_t j = 0; is_mirrored && j < column_tile.count; j++)
        job->sums[columns + j] += column_sums[j / (NZ_LANES / 2)][j % (NZ_LANES / 2)];
}
