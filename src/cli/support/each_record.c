#include "cli/support/each_record.h"

#include "cli/support/progress.h"
#include "io/file/source.h"
#include "io/read/recording.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#define DEFAULT_MAX_RECORD_BYTES (UINT64_C(1) << 30)
#define READ_BYTES ((size_t)256 * 1024)
#define WAIT_MS 100
#define MAX_GAPS_LISTED 10
#define DRAIN_US ((gint64)2 * G_USEC_PER_SEC)

bool cli_shortfall_add(cli_shortfall *shortfall, const nz_record *record, const cli_args *args,
                       GError **error)
{
    nz_summary list = nz_record_summary(record);
    bool is_counted = list.total > list.count;
    if (!is_counted && !(list.flags & NZ_POINTS_TRUNCATED))
        return true;
    shortfall->records++;
    shortfall->items += list.total - list.count;
    shortfall->of_truncated_lists += !is_counted;
    return !cli_value(args, "strict") ||
           NZIO_FAIL(error, NZ_ERROR_DATA,
                     "frame %" G_GUINT64_FORMAT
                     " is truncated, with %s of %s%s %s; --strict allows no loss",
                     record->stamp.frame, cli_count(list.count).text,
                     is_counted ? "" : "perhaps over ", cli_count(list.total).text,
                     nz_kind_of(record->kind)->name);
}

char *cli_shortfall_text(const cli_shortfall *shortfall)
{
    cli_text records = cli_count(shortfall->records), items = cli_count(shortfall->items);
    if (shortfall->of_truncated_lists == 0)
        return g_strdup_printf("%s of the frames, by %s in all", records.text, items.text);
    return g_strdup_printf("%s of the frames, by %s%s: in %s, blobs were found in a truncated list",
                           records.text, shortfall->items ? "at least " : "an unknown number",
                           shortfall->items ? items.text : "",
                           cli_count(shortfall->of_truncated_lists).text);
}

static bool report_gap(const cli_args *args, const char *name, const nz_gap *gap, cli_walk *walk,
                       GError **error)
{
    g_autofree char *line = nzio_describe_gap(gap);

    if (cli_value(args, "strict"))
        return NZIO_FAIL(error, NZ_ERROR_DATA, "%s: %s; --strict allows no loss", name, line);
    if (gap->is_tail) {
        walk->tail_bytes = gap->size;
    } else {
        walk->gaps++;
        walk->gap_bytes += gap->size;
    }
    if (gap->is_tail || walk->gaps <= MAX_GAPS_LISTED)
        cli_say("%s: %s", name, line);
    else if (walk->gaps == MAX_GAPS_LISTED + 1)
        cli_say("%s: further damage is counted but not listed", name);
    return true;
}

/* Ctrl-C is how a piped stream ends. Its writer gets the signal too, and has a moment to finish. */
static bool has_drained(gint64 *deadline)
{
    if (*deadline == 0)
        *deadline = g_get_monotonic_time() + DRAIN_US;
    return g_get_monotonic_time() > *deadline;
}

/* It comes back often, with nothing if need be, so that the walk can be interrupted. */
static bool read_more(const nzio_source *source, nz_splitter *splitter, uint64_t *left,
                      GError **error)
{
    size_t size = MIN(READ_BYTES, *left);
    void *room = nz_splitter_reserve(splitter, size);

    if (!room)
        return cli_check(NZ_ERROR_MEMORY, error);
    if (poll(&(struct pollfd){.fd = source->fd, .events = POLLIN}, 1, WAIT_MS) <= 0)
        return true;

    ssize_t count = read(source->fd, room, size);
    if (count < 0)
        return errno == EINTR || errno == EAGAIN ||
               NZIO_FAIL(error, NZ_ERROR_FILE, "cannot read %s: %s", source->name,
                         g_strerror(errno));
    nz_splitter_commit(splitter, (size_t)count);
    if (count == 0)
        *left = 0;
    else if (!source->is_pipe)
        *left -= (uint64_t)count;
    return true;
}

/* A file that is still growing is read as far as it reached when it was opened. */
static bool walk_records(const cli_args *args, const nzio_source *source, nz_splitter *splitter,
                         cli_record_visitor visit, void *context, cli_walk *walk, GError **error)
{
    const char *name = source->name;
    uint64_t left = source->is_pipe ? NZ_LEFT_UNKNOWN : source->size;
    gint64 deadline = 0;
    nz_piece piece = {0};

    while (piece.type != NZ_PIECE_END && !(cli_interrupted() && has_drained(&deadline))) {
        double progress = source->is_pipe ? CLI_PROGRESS_UNKNOWN
                                          : 1 - (double)left / (double)MAX(source->size, 1);
        if (cli_interrupted() && !source->is_pipe)
            return NZIO_FAIL(error, NZ_ERROR_CANCELLED, "interrupted before the end of %s", name);
        nz_splitter_next(splitter, left, &piece);
        if (piece.type == NZ_PIECE_NONE && !read_more(source, splitter, &left, error))
            return false;
        if (piece.type == NZ_PIECE_END && walk->records == 0)
            break;
        if (piece.gap.size > 0 && !report_gap(args, name, &piece.gap, walk, error))
            return false;
        if (piece.type == NZ_PIECE_RECORD) {
            if (!visit(context, &piece.record, error))
                return false;
            walk->records++;
            walk->record_bytes += piece.record.size;
        } else {
            cli_progress_show(progress, "%s records", cli_count(walk->records).text);
        }
    }
    return walk->records > 0 ||
           NZIO_FAIL(error, NZ_ERROR_DATA, "%s holds no whole record of a .nz recording: %s", name,
                     piece.gap.size > 0 ? piece.gap.reason : "it is empty");
}

bool cli_each_record(const cli_args *args, cli_record_visitor visit, void *context, cli_walk *walk,
                     GError **error)
{
    uint64_t max_record_bytes = DEFAULT_MAX_RECORD_BYTES;

    if (!cli_integer(args, "max-record-bytes", NZ_RECORD_HEADER_BYTES, UINT64_MAX,
                     &max_record_bytes, error))
        return false;
    g_autoptr(nzio_source) source = nzio_source_open(args->operands[0], error);
    nz_splitter *splitter = NULL;
    if (!source || !cli_check(nz_splitter_create(0, max_record_bytes, &splitter), error))
        return false;

    *walk = (cli_walk){0};
    cli_catch_interrupts();
    bool done = walk_records(args, source, splitter, visit, context, walk, error);
    nz_splitter_destroy(splitter);
    cli_progress_erase();
    return done;
}
