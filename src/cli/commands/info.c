/* nonzero info: what a recording holds, and whether it is whole. */
#include "cli/support/each_record.h"
#include "io/write/columns.h"

#include <inttypes.h>
#include <stdio.h>

#define NS_PER_SECOND 1e9

typedef struct summary {
    const cli_args *args;
    nz_record first, last; /* Their arrays are gone. */
    uint64_t records, layout_changes;
    uint64_t missing_frames, restarts;
    uint64_t items, fewest, most;
    uint64_t unchecked;
    cli_shortfall shortfall;
    double pixels;
} summary;

static bool same_layout(const nz_record *a, const nz_record *b)
{
    const nz_summary one = nz_record_summary(a), other = nz_record_summary(b);

    return one.width == other.width && one.height == other.height &&
           one.sample_type == other.sample_type &&
           !((one.flags ^ other.flags) & (NZ_POINTS_SIGNALS | NZ_POINTS_CLASSES)) &&
           g_str_equal(nzio_describe_items(a), nzio_describe_items(b));
}

static bool add_record(void *context, const nz_record *record, GError **error)
{
    summary *all = context;
    const nz_summary list = nz_record_summary(record);

    if (all->records++ == 0) {
        all->first = all->last = *record;
        all->fewest = list.count;
    } else if (record->stamp.frame > all->last.stamp.frame) {
        all->missing_frames += record->stamp.frame - all->last.stamp.frame - 1;
    } else {
        all->restarts++;
    }
    all->layout_changes += !same_layout(record, &all->last);
    all->last = *record;
    all->items += list.count;
    all->fewest = MIN(all->fewest, list.count);
    all->most = MAX(all->most, list.count);
    all->unchecked += (record->flags & NZ_RECORD_NO_CHECKSUM) != 0;
    all->pixels += (double)list.width * list.height;
    return cli_shortfall_add(&all->shortfall, record, all->args, error);
}

static void print_layout(const char *label, const nz_record *record)
{
    const nz_summary list = nz_record_summary(record);
    const char *values = list.flags & NZ_POINTS_CLASSES   ? "classes"
                         : list.flags & NZ_POINTS_SIGNALS ? "signals"
                                                          : "samples";

    printf("%-12s%" PRIu32 "x%" PRIu32 ", %s %s, as %s\n", label, list.width, list.height,
           nz_sample_name(list.sample_type), values, nzio_describe_items(record));
}

static void print_frames(const summary *all)
{
    const nz_stamp *first = &all->first.stamp;
    const nz_stamp *last = &all->last.stamp;
    double start = (double)first->time_ns / NS_PER_SECOND;
    double end = (double)last->time_ns / NS_PER_SECOND;

    printf("frames:     %s, numbered %" PRIu64 " to %" PRIu64 ", %s missing",
           cli_count(all->records).text, first->frame, last->frame,
           cli_count(all->missing_frames).text);
    if (all->restarts > 0)
        printf(" (restarts of the numbering: %s)", cli_count(all->restarts).text);
    if (first->time_ns == NZ_TIME_NONE || last->time_ns == NZ_TIME_NONE) {
        printf("\ntime:       unknown\n");
        return;
    }
    printf("\ntime:       %.3f s to %.3f s", start, end);
    if (end > start && all->restarts == 0)
        printf(", %.2f frames/s", (double)(last->frame - first->frame) / (end - start));
    printf("\n");
}

static void print_items(const summary *all)
{
    const nz_kind *kind = nz_kind_of(all->first.kind);
    g_autofree char *label = g_strconcat(kind->name, ":", NULL);

    printf("%-12s%s; %s to %s a frame, %.1f on average\n", label, cli_count(all->items).text,
           cli_count(all->fewest).text, cli_count(all->most).text,
           (double)all->items / (double)all->records);
    if (!kind->item_bytes && all->pixels > 0)
        printf("density:    %.4g%%\n",
               100 * (double)(all->items + all->shortfall.items) / all->pixels);
    g_autofree char *shortfall = cli_shortfall_text(&all->shortfall);
    printf("truncated:  %s\n", shortfall);
}

static void print_health(const summary *all, const cli_walk *walk)
{
    printf("size:       %s\n",
           cli_size(walk->record_bytes + walk->gap_bytes + walk->tail_bytes).text);
    if (all->unchecked > 0)
        printf("unchecked:  %s of the frames, recorded with checksum=false\n",
               cli_count(all->unchecked).text);
    if (walk->gaps > 0)
        printf("damage:     %s bytes in %s place%s\n", cli_count(walk->gap_bytes).text,
               cli_count(walk->gaps).text, walk->gaps == 1 ? "" : "s");
    if (walk->tail_bytes > 0)
        printf("cut end:    %s bytes\n", cli_count(walk->tail_bytes).text);
    if (walk->gaps == 0 && walk->tail_bytes == 0)
        printf("integrity:  whole\n");
}

static bool run_info(const cli_args *args, GError **error)
{
    summary all = {args};
    cli_walk walk;

    if (!cli_each_record(args, add_record, &all, &walk, error))
        return false;
    print_layout("layout:", &all.first);
    if (all.layout_changes > 0) {
        printf("changes:    %s\n", cli_count(all.layout_changes).text);
        print_layout("at the end:", &all.last);
    }
    print_frames(&all);
    print_items(&all);
    print_health(&all, &walk);
    return true;
}

const cli_command cli_info = {
    .name = "info",
    .summary = "summarise and check a recording",
    .description = "Reads all of a .nz recording, or of standard input for -, and prints its frame "
                   "size, times, counts, truncations and any damage.",
    .example = "run.nz",
    .operands = {"RECORDING"},
    .options = {CLI_RECORDING_OPTIONS},
    .run = run_info,
};
