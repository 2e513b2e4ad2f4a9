/* nonzero convert: a recording to another format, or to rotating files. */
#include "cli/replay/blobs.h"
#include "cli/support/each_record.h"
#include "cli/support/file_flags.h"
#include "cli/support/geometry_flags.h"
#include "io/write/rotation.h"
#include "io/write/writer.h"

#include <string.h>

#define MIB_SHIFT 20
#define MAX_MIB (UINT64_C(1) << 32)
#define DEFAULT_FILES 16

/** Stands before an output, and gives it each list's blobs if those are wanted. */
typedef struct conversion {
    replay_blobs blobs;
    cli_record_visitor add;
    void *output;
    cli_walk walk;
} conversion;

static bool convert_record(void *context, const nz_record *record, GError **error)
{
    conversion *job = context;
    nz_record result = *record;
    if (job->blobs.is_wanted && !replay_blobs_find(&job->blobs, record, &result, error))
        return false;
    result.flags = record->flags;
    return job->add(job->output, &result, error);
}

static bool convert_all(const cli_args *args, conversion *job, cli_record_visitor add, void *output,
                        GError **error)
{
    job->add = add;
    job->output = output;
    bool done = cli_each_record(args, convert_record, job, &job->walk, error);
    replay_blobs_clear(&job->blobs);
    return done;
}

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

static bool convert_to_file(const cli_args *args, const char *const *inputs, conversion *job,
                            GError **error)
{
    nzio_writer *writer = cli_open_writer(args, inputs, error);

    if (!writer)
        return false;
    if (convert_all(args, job, add_to_writer, writer, error))
        return cli_close_writer(writer, error);

    g_autofree char *kept = nzio_writer_abandon(writer);
    if (kept)
        g_prefix_error(error, "stopped early, with the records so far in %s: ", kept);
    return false;
}

static bool convert_to_rotation(const cli_args *args, const char *const *inputs, conversion *job,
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
    bool walked = convert_all(args, job, add_to_rotation, rotation, error);
    return nzio_rotation_close(rotation, walked ? error : NULL) && walked;
}

static bool run_convert(const cli_args *args, GError **error)
{
    const char *const inputs[] = {args->operands[0], NULL};
    bool rotates = cli_value(args, "keep-mib") != NULL;
    conversion job = {0};

    if (!cli_check_output_format(args, error) || !cli_check_geometry(args, error) ||
        !replay_blobs_configure(&job.blobs, args, error))
        return false;
    if (cli_value(args, "file-mib") && !rotates)
        return CLI_WRONG_USAGE(error, "--file-mib needs --keep-mib, the size of all the files");
    if (!(rotates ? convert_to_rotation : convert_to_file)(args, inputs, &job, error))
        return false;

    const cli_walk walk = job.walk;
    if (job.blobs.is_wanted)
        replay_blobs_print(&job.blobs, walk.records);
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
    .takes_blob_settings = true,
    .takes_geometry_settings = true,
    .run = run_convert,
};
