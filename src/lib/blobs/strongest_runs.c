#include "lib/blobs/strongest_runs.h"

typedef struct weight {
    double sum, moment;
} weight;

static double value_in(const nz_run_reader *reader, const nz_node *run, uint32_t points_before,
                       uint32_t index)
{
    const uint8_t *values = nz_run_values(reader, (nz_run){run->y, run->left}, points_before);
    return nz_value_at(values + index * reader->step, reader->list.sample_type);
}

/* A list records its bound only with `sigma`. Otherwise its weakest point shows where that lay. */
nz_row_runs nz_row_runs_of(const nz_run_reader *reader, nz_node *nodes, uint32_t count,
                           bool is_by_value)
{
    if (is_by_value || reader->list.flags & NZ_POINTS_BOUND)
        return (nz_row_runs){reader, nodes, count, reader->list.bound, is_by_value};
    double lowest = INFINITY;
    for (uint32_t i = 0, points = 0; i < count; points += nz_node_length(&nodes[i++])) {
        for (uint32_t at = 0; at < nz_node_length(&nodes[i]); at++) {
            double value = value_in(reader, &nodes[i], points, at);
            lowest = value < lowest && isfinite(value) ? value : lowest;
        }
    }
    return (nz_row_runs){reader, nodes, count, lowest};
}

/* Pixels that flicker across the bound weigh next to nothing, so the centre does not jump. */
static weight weigh(const nz_row_runs *runs, const nz_node *run, uint32_t points_before)
{
    weight total = {0, 0};
    for (uint32_t at = 0; at < nz_node_length(run); at++) {
        double above =
            runs->is_by_value ? 1 : value_in(runs->reader, run, points_before, at) - runs->bound;
        if (above > 0) {
            total.sum += above;
            total.moment += above * at;
        }
    }
    return total;
}

void nz_keep_strongest_runs(const nz_row_runs *runs, uint32_t shortest, uint32_t longest)
{
    nz_node *best = NULL;
    double most = 0;
    for (uint32_t i = 0, points = 0; i < runs->count; points += nz_node_length(&runs->nodes[i++])) {
        nz_node *run = &runs->nodes[i];
        if (!nz_passing_area(run, shortest, longest))
            continue;
        double sum = weigh(runs, run, points).sum;
        bool has_rival = best && best->y == run->y;
        if (has_rival && sum <= most) {
            run->link = NZ_STRUCK_OUT;
            continue;
        }
        if (has_rival)
            best->link = NZ_STRUCK_OUT;
        best = run;
        most = sum;
    }
}

void nz_centre_runs(const nz_row_runs *runs, nz_blob *blobs, uint32_t count)
{
    for (uint32_t i = 0, points = 0; i < runs->count; points += nz_node_length(&runs->nodes[i++])) {
        const nz_node *run = &runs->nodes[i];
        if (run->slot >= count)
            continue;
        weight total = weigh(runs, run, points);
        double x = run->left + total.moment / total.sum;
        blobs[run->slot].x = isfinite(x) ? x : blobs[run->slot].plain_x;
        blobs[run->slot].y = run->y;
    }
}
