#include "lib/blobs/strongest_runs.h"

typedef struct weight {
    double sum, moment;
} weight;

static double value_in(const nz_run_reader *reader, nz_run_ends run, uint32_t points_before,
                       uint32_t index)
{
    const uint8_t *values = nz_run_values(reader, nz_run_between(run), points_before);
    return nz_value_at(values + index * reader->step, reader->list.sample_type);
}

/* A list records its bound only with `sigma`. Otherwise its weakest point shows where that lay. */
nz_row_runs nz_row_runs_of(const nz_run_reader *reader, nz_nodes nodes)
{
    if (reader->is_by_value || reader->list.flags & NZ_POINTS_BOUND)
        return (nz_row_runs){reader, nodes, reader->list.bound};
    double lowest = INFINITY;
    for (uint32_t i = 0, points = 0; i < nodes.count; points += nz_run_length(nodes.runs[i++])) {
        for (uint32_t at = 0; at < nz_run_length(nodes.runs[i]); at++) {
            double value = value_in(reader, nodes.runs[i], points, at);
            lowest = value < lowest && isfinite(value) ? value : lowest;
        }
    }
    return (nz_row_runs){reader, nodes, lowest};
}

/* Pixels that flicker across the bound weigh next to nothing, so the centre does not jump. */
static weight weigh(const nz_row_runs *runs, nz_run_ends run, uint32_t points_before)
{
    const nz_run_reader *reader = runs->reader;
    weight total = {0, 0};
    for (uint32_t at = 0; at < nz_run_length(run); at++) {
        double above =
            reader->is_by_value ? 1 : value_in(reader, run, points_before, at) - runs->bound;
        if (above > 0) {
            total.sum += above;
            total.moment += above * at;
        }
    }
    return total;
}

void nz_keep_strongest_runs(const nz_row_runs *runs, nz_area_filter filter)
{
    const nz_nodes nodes = runs->nodes;
    uint32_t best = 0, best_row = UINT32_MAX;
    double most = 0;
    for (uint32_t i = 0, points = 0; i < nodes.count; points += nz_run_length(nodes.runs[i++])) {
        if (!nz_area_passes(filter, nodes.areas[i]))
            continue;
        double sum = weigh(runs, nodes.runs[i], points).sum;
        bool has_rival = best_row == nz_row_of(nodes.runs[i].first);
        if (has_rival && sum <= most) {
            nodes.areas[i] = 0;
            continue;
        }
        if (has_rival)
            nodes.areas[best] = 0;
        best = i;
        best_row = nz_row_of(nodes.runs[i].first);
        most = sum;
    }
}

void nz_centre_runs(const nz_row_runs *runs, nz_blob *blobs, uint32_t room)
{
    const nz_nodes nodes = runs->nodes;
    for (uint32_t i = 0, points = 0; i < nodes.count; points += nz_run_length(nodes.runs[i++])) {
        if (nodes.slots[i] >= room)
            continue;
        nz_blob *blob = &blobs[nodes.slots[i]];
        weight total = weigh(runs, nodes.runs[i], points);
        double x = blob->left + total.moment / total.sum;
        blob->x = isfinite(x) ? x : blob->plain_x;
        blob->y = blob->top;
    }
}
