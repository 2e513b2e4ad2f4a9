/* nonzero convert: a recording to another format, or to rotating files. */
#include "cli/support/each_record.h"
#include "cli/support/file_flags.h"
#include "cli/support/geometry_flags.h"
#include "cli/support/processing.h"
#include "io/write/rotation.h"
#include "io/write/writer.h"

#include <string.h>

#define MIB_SHIFT 20
#define MAX_MIB (UINT64_C(1) << 32)
#define DEFAULT_FILES 16

typedef struct conversion {
    const cli_args *args;
    nz_processor *finder; /**< Of blobs, if those are wanted. */
    nzio_writer *writer;  /**< At most one of these two is set. */
    nzio_rotation *rotation;
    cli_walk walk;
    cli_shortfall shortfall;
} conversion;

static bool convert_record(void *context, const nz_record *record, GError **error)
{
    conversion *run = context;
    if (run->finder && !cli_check(nz_process_list(run->finder, record, &record), error))
        return false;
    if (!cli_shortfall_add(&run->shortfall, record, run->args, error))
        return false;
    if (!run->rotation)
        return !run->writer || nzio_writer_add(run->writer, record, error);
    uint64_t before = nzio_rotation_sacrificed(run->rotation);
    bool added = nzio_rotation_add(run->rotation, record, error);
    if (added && nzio_rotation_sacrificed(run->rotation) > before)
        cli_say("the disk is full, so the oldest of these files has been deleted early");
    return added;
}

static bool convert_to_file(const cli_args *args, conversion *run, GError **error)
{
    nzio_writer *writer = run->writer = cli_open_writer(args, error);
    if (!writer)
        return false;
    if (cli_each_record(args, convert_record, run, &run->walk, error))
        return cli_close_writer(writer, error);

    g_autofree char *kept = nzio_writer_abandon(writer);
    if (kept)
        g_prefix_error(error, "stopped early, with the records so far in %s: ", kept);
    return false;
}

static bool convert_to_rotation(const cli_args *args, conversion *run, GError **error)
{
    const char *path = cli_value(args, "output");
    uint64_t total = 0;

    if (!g_str_has_suffix(path, ".nz"))
        return CLI_WRONG_USAGE(error, "--keep-mib needs an output that ends in .nz, not %s", path);
    if (args->output_format && strcmp(args->output_format, "nz") != 0)
        return CLI_WRONG_USAGE(error, "--keep-mib writes nz, not --format %s", args->output_format);
    if (!cli_integer(args, "keep-mib", 1, MAX_MIB, &total, error))
        return false;

    uint64_t each = 0;
    if (!cli_integer(args, "file-mib", 1, total, &each, error))
        return false;
    total <<= MIB_SHIFT;
    each = each > 0 ? each << MIB_SHIFT : total / DEFAULT_FILES;

    nzio_rotation *rotation = run->rotation =
        nzio_rotation_open(path, args->inputs, each, total, error);
    if (!rotation)
        return false;
    bool walked = cli_each_record(args, convert_record, run, &run->walk, error);
    return nzio_rotation_close(rotation, walked ? error : NULL) && walked;
}

static bool make_finder(const cli_args *args, nz_processor **finder, GError **error)
{
    nz_record_kind kind;
    return cli_choose_kind(args, &kind, error) &&
           (kind == NZ_RECORD_POINTS ||
            cli_check_settings(nz_processor_create(args->settings, kind, finder), error));
}

/* A file can be read twice, so what --strict refuses in it costs no output and no rotated file. */
static bool passes_strictly(const cli_args *args, GError **error)
{
    const char *path = args->operands[0];
    g_autoptr(nz_processor) finder = NULL;
    if (!cli_value(args, "strict") || g_str_equal(path, "-") ||
        !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true;
    if (!make_finder(args, &finder, error))
        return false;
    conversion trial = {args, finder};
    return cli_each_record(args, convert_record, &trial, &trial.walk, error);
}

static bool run_convert(const cli_args *args, GError **error)
{
    bool rotates = cli_value(args, "keep-mib") != NULL;
    g_autoptr(nz_processor) finder = NULL;

    if (!cli_check_output_format(args, error) || !cli_check_geometry(args, error) ||
        !make_finder(args, &finder, error) || !passes_strictly(args, error))
        return false;
    conversion run = {args, finder};
    if (!(rotates ? convert_to_rotation : convert_to_file)(args, &run, error))
        return false;

    g_autofree char *shortfall = cli_shortfall_text(&run.shortfall);
    if (run.shortfall.records > 0)
        cli_say("truncated: %s", shortfall);
    const cli_walk walk = run.walk;
    if (finder)
        cli_print_blobs(finder, walk.records, stderr);
    uint64_t lost = walk.gap_bytes + walk.tail_bytes;
    const char *plural = walk.records == 1 ? "" : "s";
    if (lost > 0)
        cli_say("recovered %s record%s, and skipped %s bytes", cli_count(walk.records).text, plural,
                cli_count(lost).text);
    else
        cli_say("converted %s record%s", cli_count(walk.records).text, plural);
    return true;
}

const cli_command cli_convert = {
    .name = "convert",
    .summary = "export a recording",
    .description = "Writes every whole record of a .nz recording, or of standard input for -, in "
                   "the format that OUT's extension names. Damage and a cut end are reported, and "
                   "cost only the records that they touch.\n"
                   "With --keep-mib, a.nz stands for a-00000001.nz and so on, and the oldest of "
                   "those files are deleted to stay within that size.",
    .example = "run.nz -o points.csv",
    .operands = {"RECORDING"},
    .options = {{"output", "OUT",
                 "A .csv, .jsonl, .npz, .npy, .ply or .nz file, or - for CSV on "
                 "standard output",
                 'o', .required = true},
                CLI_FORMAT_OPTION,
                {"blobs", NULL,
                 "Write each frame's connected groups of points, in place of the points"},
                CLI_RECORDING_OPTIONS,
                {"keep-mib", "N", "Write numbered .nz files, and keep only the newest N MiB"},
                {"file-mib", "N",
                 "The size of each such file; a sixteenth of them all by default"}},
    .stages = CLI_BLOBS | CLI_GEOMETRY,
    .run = run_convert,
};
