#include "lib/cpu/tiler.h"

#include "lib/cpu/avx512.h"
#include "lib/cpu/grid.h"
#include "lib/cpu/passes.h"
#include "lib/cpu/tile.h"

typedef struct sweep {
    nz_tiler *tiler;
    const nz_job *job;
    nz_grid tiles;
} sweep;

static uint32_t tile_bytes_for(uint32_t threads)
{
    return threads > 1 ? NZ_TEAM_TILE_BYTES : NZ_SOLO_TILE_BYTES;
}

static nz_workspace *workspace_of(const nz_tiler *tiler, uint32_t member)
{
    return (nz_workspace *)(tiler->workspaces + member * tiler->workspace_bytes);
}

size_t nz_tiler_bytes(uint32_t threads, bool has_table)
{
    return threads * nz_workspace_bytes(tile_bytes_for(threads)) +
           (has_table ? sizeof(nz_class_table) : 0);
}

void nz_tiler_init(nz_tiler *tiler, uint8_t *memory, uint32_t threads, bool has_table,
                   uint32_t avx512)
{
    tiler->workspaces = memory;
    tiler->workspace_bytes = nz_workspace_bytes(tile_bytes_for(threads));
    tiler->table =
        has_table ? nz_class_table_init(workspace_of(tiler, threads), avx512 == NZ_AVX512_GATHERS)
                  : NULL;
    for (uint32_t i = 0; i < threads; i++)
        nz_workspace_init(workspace_of(tiler, i), tile_bytes_for(threads), tiler->table,
                          avx512 != NZ_AVX512_NONE);
}

static void remember_tile(void *context, nz_member *member, uint32_t index)
{
    const sweep *p = context;
    nz_tile_remember(workspace_of(p->tiler, member->index), p->job, nz_grid_cell(&p->tiles, index));
}

static void list_runs(nz_tiler *tiler, const nz_job *job, nz_workspace *space, uint32_t position)
{
    if (tiler->edges.runs && tiler->edges.runs->is_written && position < job->capacity)
        nz_list_runs(&tiler->edges, nz_tile_marks(space), job->capacity - position);
}

static void compact_tile(void *context, nz_member *member, uint32_t index)
{
    const sweep *p = context;
    nz_workspace *space = workspace_of(p->tiler, member->index);
    uint32_t points = nz_tile_mark(space, p->job, nz_grid_cell(&p->tiles, index));
    uint32_t position = nz_team_await_turn(member, index);
    list_runs(p->tiler, p->job, space, position);
    nz_team_end_turn(member, points);
    nz_tile_expect(space, p->job, nz_grid_cell(&p->tiles, nz_team_claim_next(member)));
    nz_tile_write(space, p->job, position, nz_least(position + points, p->job->capacity));
}

static nz_grid tiles_of(const nz_job *job, nz_rect area, uint32_t threads)
{
    return nz_grid_of(area, tile_bytes_for(threads) / nz_type_size(job->rule.type));
}

/* How many threads go over `area`. */
static uint32_t threads_for(const nz_tiler *tiler, const nz_job *job, nz_rect area)
{
    bool is_large = nz_pixels_in(area) * nz_type_size(job->rule.type) > NZ_TEAM_TILE_BYTES;
    return tiler->shares && is_large ? tiler->team.size : 1;
}

/* For a task that takes no turns. */
static void run_cells(sweep p, nz_task *task, uint32_t threads)
{
    if (threads > 1)
        nz_team_run(&p.tiler->team, task, &p, p.tiles.cell_count);
    for (uint32_t i = 0; threads == 1 && i < p.tiles.cell_count; i++)
        task(&p, p.tiler->team.members, i);
}

static void remember(nz_tiler *tiler, const nz_job *job, nz_rect area)
{
    uint32_t threads = threads_for(tiler, job, area);
    if (nz_pixels_in(area) > 0)
        run_cells((sweep){tiler, job, tiles_of(job, area, threads)}, remember_tile, threads);
}

static uint32_t compact(nz_tiler *tiler, const nz_job *job, nz_rect area)
{
    if (nz_pixels_in(area) == 0)
        return 0;
    uint32_t threads = threads_for(tiler, job, area), total = 0;
    sweep p = {tiler, job, tiles_of(job, area, threads)};
    if (threads > 1)
        return nz_team_run(&tiler->team, compact_tile, &p, p.tiles.cell_count);
    nz_workspace *space = workspace_of(tiler, 0);
    for (uint32_t i = 0; i < p.tiles.cell_count; i++) {
        uint32_t points = nz_tile_mark(space, job, nz_grid_cell(&p.tiles, i));
        nz_tile_write(space, job, total, job->capacity);
        list_runs(tiler, job, space, total);
        total += points;
    }
    return total;
}

static uint32_t compact_to_runs_if_wanted(nz_tiler *tiler, const nz_job *job, nz_rect area)
{
    nz_run_list *runs = tiler->edges.runs;
    if (!runs || area.width < NZ_NARROW_PIXELS || (runs->is_by_value && job->rule.type != NZ_U8))
        return compact(tiler, job, area);
    nz_job of_values = *job;
    of_values.coords = NULL;
    of_values.row_weight = NZ_XY_ROW_WEIGHT;
    runs->is_written = true;
    return compact(tiler, &of_values, area);
}

static nz_strip_buffer *buffers_of(const nz_tiler *tiler, uint32_t member)
{
    return nz_workspace_buffers(workspace_of(tiler, member));
}

static void find_means_in_cell(void *context, nz_member *member, uint32_t index)
{
    const sweep *p = context;
    nz_find_means(p->job, nz_grid_cell(&p->tiles, index), buffers_of(p->tiler, member->index));
}

/* Each cell first sums a window of rows, so cells are as tall as leaves two for each thread. */
static void find_means_by_bands(void *self, const nz_job *job)
{
    nz_tiler *tiler = self;
    nz_rect roi = job->rule.roi;
    uint32_t threads = threads_for(tiler, job, roi);
    uint32_t rows = (roi.height - 1) / (threads > 1 ? 2 * threads : 1) + 1;
    rows = rows < job->rule.window ? job->rule.window : rows;
    uint32_t columns = (roi.width - 1) / NZ_MEANS_BAND + 1;
    nz_grid cells = {roi, NZ_MEANS_BAND, rows, columns, columns * ((roi.height - 1) / rows + 1)};
    run_cells((sweep){tiler, job, cells}, find_means_in_cell, threads);
}

static void count_ratios_by_rows(void *self, const nz_job *job, const nz_gauge *gauge, nz_pass pass,
                                 uint32_t *bins)
{
    if (!nz_count_byte_ratios(job, gauge, pass, bins))
        nz_scalar_passes.count_ratios(self, job, gauge, pass, bins);
}

static void count_probes_by_rows(void *self, const nz_job *job, const nz_gauge *gauge, nz_pass pass,
                                 uint32_t *bins)
{
    nz_count_probes(job, gauge, pass, buffers_of(self, 0), bins);
}

static uint32_t compact_by_tiles(void *self, const nz_job *job)
{
    nz_tiler *tiler = self;
    const nz_rule *rule = &job->rule;
    nz_rect roi = job->priming ? (nz_rect){0} : rule->roi;
    if (nz_has_history(rule)) {
        uint32_t right = roi.x + roi.width, bottom = roi.y + roi.height;
        remember(tiler, job, (nz_rect){0, 0, rule->width, roi.y});
        remember(tiler, job, (nz_rect){0, roi.y, roi.x, roi.height});
        remember(tiler, job, (nz_rect){right, roi.y, rule->width - right, roi.height});
        remember(tiler, job, (nz_rect){0, bottom, rule->width, rule->height - bottom});
    }
    if (!nz_may_need_cutoff(job))
        return compact_to_runs_if_wanted(tiler, job, roi);
    if (!tiler->shortlist.overflowed) { /* so this frame will probably fit too */
        uint32_t total = compact(tiler, job, roi);
        if (total <= job->capacity)
            return total;
    }
    return nz_compact_strongest(&tiler->shortlist, workspace_of(tiler, 0), job);
}

nz_outcome nz_tiler_run(nz_tiler *tiler, const nz_job *job, bool shares)
{
    static const nz_passes passes = {find_means_by_bands, count_ratios_by_rows,
                                     count_probes_by_rows, NULL, compact_by_tiles};
    tiler->shares = shares;
    if (tiler->table && job->rule.class_count && job->rule.type == NZ_U8)
        nz_class_table_prepare(tiler->table, job);
    return nz_passes_run(&passes, tiler, job);
}
