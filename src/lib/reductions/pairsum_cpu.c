/*
 * Each term is worked out once and added to both of its points. The tiles meet as in a tournament:
 * in round r, tile a meets the tile b for which a + b = r, modulo their number. No tile plays twice
 * in a round, so threads share no sum, and each sum grows in the same order whoever adds to it.
 */
#include "lib/reductions/pair_job.h"

/* Between reports of progress: some tens of milliseconds. */
#define STEP_MATCHES_PER_THREAD 512
#define DOUBLE_STEP_MATCHES_PER_THREAD 32

typedef struct pair_step {
    const nz_pair_job *job;
    uint32_t tiles, round, first_match;
} pair_step;

static void add_tile_in_double(const nz_pair_job *job, uint32_t rows, uint32_t columns)
{
    const nz_vector3 *points = job->cloud->points;
    const uint32_t row_end = rows + nz_part_size(job->cloud->count, rows, NZ_PAIR_TILE);
    const uint32_t column_end = columns + nz_part_size(job->cloud->count, columns, NZ_PAIR_TILE);
    const nz_pair_law law = job->law;
    for (uint32_t i = rows; i < row_end; i++) {
        double sum = 0;
        for (uint32_t j = columns; j < column_end; j++) {
            double term = nz_pair_term_double(&law, &points[i], &points[j]);
            sum += term;
            if (rows != columns)
                job->sums[j] += term;
        }
        job->sums[i] += sum;
    }
}

/* The matches with a + b = round come first, then those with a + b = round + tiles. */
static uint32_t match_count(const pair_step *s)
{
    return s->round / 2 + 1 + (s->tiles - s->round) / 2;
}

static void play_match(void *context, nz_member *member, uint32_t piece)
{
    (void)member;
    const pair_step *s = context;
    uint32_t match = s->first_match + piece;
    bool wraps = match > s->round / 2;
    uint32_t earlier = wraps ? s->round + match - s->round / 2 : match;
    uint32_t rows = earlier * NZ_PAIR_TILE;
    uint32_t columns = (s->round + (wraps ? s->tiles : 0) - earlier) * NZ_PAIR_TILE;
#if NZ_HAS_SIMD_TILES
    if (s->job->method != NZ_PAIR_DOUBLE) {
        nz_pair_tile_simd(s->job, rows, columns);
        return;
    }
#endif
    add_tile_in_double(s->job, rows, columns);
}

nz_status nz_pairsum_on_cpu(nz_runner *runner, nz_pair_job *job)
{
    const uint32_t most =
        runner->team.size *
        (job->method == NZ_PAIR_DOUBLE ? DOUBLE_STEP_MATCHES_PER_THREAD : STEP_MATCHES_PER_THREAD);
    memset(job->sums, 0, job->cloud->count * sizeof *job->sums);
    pair_step s = {job, (uint32_t)nz_divide_up(job->cloud->count, NZ_PAIR_TILE)};
    for (s.round = 0; s.round < s.tiles; s.round++)
        for (s.first_match = 0; s.first_match < match_count(&s); s.first_match += most) {
            uint32_t matches = nz_part_size(match_count(&s), s.first_match, most);
            nz_runner_share(runner, play_match, &s, matches);
            NZ_TRY(nz_meter_add(&job->meter, matches, s.tiles * (s.tiles + 1.0) / 2));
        }
    return NZ_OK;
}
