/* Cuts matrices and points alike into pieces, so that threads share many of either. */
#include "lib/reductions/lattice_job.h"

/* Between reports of progress: some tens of milliseconds. */
#define STEP_PIECES_PER_THREAD 64

typedef struct step {
    const nz_lattice_job *job;
    bool has_simd;
    uint64_t point_parts, first_piece;
} step;

static void score(const step *s, const nz_lattice_args *piece)
{
#if NZ_HAS_SIMD_TILES
    if (s->has_simd) {
        nz_lattice_piece_simd(piece);
        return;
    }
#endif
    for (uint32_t i = 0; i < piece->matrix_count; i++)
        piece->scores[i] += nz_count_hits(&piece->matrices[i], piece->points, piece->point_count,
                                          s->job->rule.limit);
}

static void run_piece(void *context, nz_member *member, uint32_t index)
{
    (void)member;
    const step *s = context;
    nz_matrix matrices[NZ_LATTICE_PIECE_MATRICES];
    uint32_t scores[NZ_LATTICE_PIECE_MATRICES] = {0};
    const nz_cloud *cloud = s->job->cloud;
    size_t first = (s->first_piece + index) / s->point_parts * NZ_LATTICE_PIECE_MATRICES;
    size_t point = (s->first_piece + index) % s->point_parts * NZ_LATTICE_PIECE_POINTS;
    nz_lattice_args piece = {
        .rule = s->job->rule,
        .matrices = matrices,
        .points = cloud->points + point,
        .scores = scores,
        .matrix_count = nz_part_size(s->job->count, first, NZ_LATTICE_PIECE_MATRICES),
        .point_count = nz_part_size(cloud->count, point, NZ_LATTICE_PIECE_POINTS),
    };
    nz_lattice_load(s->job, first, piece.matrix_count, matrices);
    score(s, &piece);
    for (uint32_t i = 0; i < piece.matrix_count; i++)
        if (scores[i])
            __atomic_fetch_add(&s->job->scores[first + i], scores[i], __ATOMIC_RELAXED);
}

nz_status nz_lattice_on_cpu(nz_runner *runner, nz_lattice_job *job)
{
    step s = {job, runner->simd != NULL, nz_divide_up(job->cloud->count, NZ_LATTICE_PIECE_POINTS)};
    const uint64_t all = s.point_parts * nz_divide_up(job->count, NZ_LATTICE_PIECE_MATRICES);
    const uint32_t most = runner->team.size * STEP_PIECES_PER_THREAD;
    for (; s.first_piece < all; s.first_piece += most) {
        uint32_t count = nz_part_size(all, s.first_piece, most);
        nz_runner_share(runner, run_piece, &s, count);
        NZ_TRY(nz_meter_add(&job->meter, count, (double)all));
    }
    return NZ_OK;
}
