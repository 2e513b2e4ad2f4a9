/* nonzero convert: a recording to another format, or to rotating files. */
#include "cli/support/each_record.h"
#include "cli/support/file_flags.h"
#include "io/write/rotation.h"
#include "io/write/writer.h"

#include <string.h>

#define MIB_SHIFT 20
#define MAX_MIB (UINT64_C(1) << 32)
#define DEFAULT_FILES 16

static bool add_to_writer(void *writer, const nz_record *record, GError **error)
{
    return nzio_writer_add(writer, record, error);
}

static bool add_to_rotation(void *rotation, const nz_record *record, GError **error)
{
    uint64_t before = nzio_rotation_sacrificed(rotation);
    bool added = nzio_rotation_add(rotation, record, error);
    if (added && nzio_rotation_sacrificed(rotation) > before)
        cli_say("the disk is full, so the oldest of these files has been deleted early");
    return added;
}

static bool convert_to_file(const cli_args *args, const char *const *inputs, cli_walk *walk,
                            GError **error)
{
    nzio_writer *writer =
        nzio_writer_open(cli_value(args, "output"), args->output_format, inputs, NULL, error);

    if (!writer)
        return false;
    if (cli_each_record(args, add_to_writer, writer, walk, error))
        return nzio_writer_close(writer, error);

    g_autofree char *kept = nzio_writer_abandon(writer);
    if (kept)
        g_prefix_error(error, "stopped early, with the records so far in %s: ", kept);
    return false;
}

static bool convert_to_rotation(const cli_args *args, const char *const *inputs, cli_walk *walk,
                                GError **error)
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

    nzio_rotation *rotation = nzio_rotation_open(path, inputs, each, total, error);
    if (!rotation)
        return false;
    bool walked = cli_each_record(args, add_to_rotation, rotation, walk, error);
    return nzio_rotation_close(rotation, walked ? error : NULL) && walked;
}

static bool run_convert(const cli_args *args, GError **error)
{
    const char *const inputs[] = {args->operands[0], NULL};
    bool rotates = cli_value(args, "keep-mib") != NULL;
    cli_walk walk;

    if (!cli_check_output_format(args, error))
        return false;
    if (cli_value(args, "file-mib") && !rotates)
        return CLI_WRONG_USAGE(error, "--file-mib needs --keep-mib, the size of all the files");
    if (!(rotates ? convert_to_rotation : convert_to_file)(args, inputs, &walk, error))
        return false;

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
                 "A .csv, .jsonl, .npz, .npy or .nz file, or - for CSV on "
                 "standard output",
                 'o', .required = true},
                CLI_FORMAT_OPTION,
                CLI_RECORDING_OPTIONS,
                {"keep-mib", "N", "Write numbered .nz files, and keep only the newest N MiB"},
                {"file-mib", "N",
                 "The size of each such file; a sixteenth of them all by default"}},
    .run = run_convert,
};
