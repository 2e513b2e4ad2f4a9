/*
 * Connected components by union-find over runs. A blob's root is its earliest run, so blobs come
 * out in the order of their first pixels with no sort. In noise, whether a run touches another is a
 * coin toss, so the usual cases take no branch.
 */
#include "lib/blobs/joining.h"

/* Where a pass looks for a run's neighbours. */
typedef struct window {
    uint32_t up, reach; /* in rows, and sideways */
} window;

NZ_INLINE uint32_t least(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

/* Rem's method: it climbs both trees at once, and splices them as it goes. */
NZ_INLINE void unite(uint32_t *links, uint32_t a, uint32_t b)
{
    for (uint32_t above; links[a] != links[b]; a = above) {
        const uint32_t lower = links[a] < links[b] ? a : b;
        a ^= b ^ lower;
        b = lower;
        above = links[a];
        links[a] = links[b];
    }
}

/* The first run from `index` on that does not end before `place`. */
NZ_INLINE size_t skip_to(const nz_run_ends *runs, size_t index, uint32_t place)
{
    for (size_t passed = NZ_SPARE_RUNS; passed == NZ_SPARE_RUNS; index += passed)
        passed = (size_t)(runs[index].last < place) + (runs[index + 1].last < place) +
                 (runs[index + 2].last < place) + (runs[index + 3].last < place);
    return index;
}

/*
 * The first pass makes the links, and gives each run that of its first neighbour. A reach of up to
 * 1 cannot lead into another row, since no frame has a column 65,535.
 */
NZ_INLINE void join_upwards(nz_nodes nodes, window w, bool is_first, bool is_by_value, bool is_far)
{
    const uint32_t rise = w.up * NZ_XY_ROW_WEIGHT;
    size_t nearest = 0, i = skip_to(nodes.runs, 0, rise);
    for (uint32_t top = 0; is_first && top < i; top++)
        nodes.links[top] = top;
    for (; i < nodes.count; i++) {
        const nz_run_ends run = nodes.runs[i];
        const uint32_t left = is_far ? nz_column_of(run.first) : run.first - rise;
        const uint32_t right = is_far ? nz_column_of(~run.last) : w.reach;
        const uint32_t beyond = w.up ? run.last - rise + least(right, w.reach) + 1 : run.first;
        nearest = skip_to(nodes.runs, nearest, run.first - rise - least(left, w.reach));
        if (is_first) {
            const size_t touches = (nodes.runs[nearest].first < beyond) &
                                   (!is_by_value || nodes.values[nearest] == nodes.values[i]);
            nodes.links[i] = (uint32_t)i;
            nodes.links[i] = nodes.links[i + ((nearest - i) & -touches)];
        }
        for (size_t other = nearest + is_first; nodes.runs[other].first < beyond; other++)
            if (!is_by_value || nodes.values[other] == nodes.values[i])
                unite(nodes.links, (uint32_t)i, (uint32_t)other);
    }
}

static void find_roots(nz_nodes nodes)
{
    for (uint32_t i = 0; i < nodes.count; i++) {
        const uint32_t root = nodes.links[nodes.links[i]];
        nodes.links[i] = root;
        nodes.areas[i] = 0;
        nodes.areas[root] += nz_run_length(nodes.runs[i]);
    }
}

void nz_join_runs(nz_nodes nodes, nz_joining joining)
{
    const uint32_t gap = joining.gap, corner = joining.joins_corners;
    memset(nodes.runs + nodes.count, 0xff, NZ_SPARE_RUNS * sizeof *nodes.runs); /* after all */
    if (gap > 0)
        join_upwards(nodes, (window){gap + 1, gap + corner}, true, joining.is_by_value, true);
    else if (joining.is_by_value)
        join_upwards(nodes, (window){1, corner}, true, true, false);
    else
        join_upwards(nodes, (window){1, corner}, true, false, false);
    for (uint32_t up = 0; gap > 0 && up <= gap; up++)
        join_upwards(nodes, (window){up, gap + 1}, false, joining.is_by_value, true);
    find_roots(nodes);
}

void nz_leave_runs_apart(nz_nodes nodes)
{
    for (uint32_t i = 0; i < nodes.count; i++) {
        nodes.links[i] = i;
        nodes.areas[i] = nz_run_length(nodes.runs[i]);
    }
}
