/* nonzero compact: the values of an array that pass the rule. */
#include "cli/support/file_flags.h"
#include "cli/support/processing.h"
#include "io/write/writer.h"

static bool check_usage(const cli_args *args, GError **error)
{
    if (cli_setting_is(args->settings, "reference", "previous") ||
        cli_setting_is(args->settings, "reference", "average") ||
        cli_setting_is(args->settings, "reference", "adaptive"))
        return CLI_WRONG_USAGE(error,
                               "reference=%s needs earlier frames, and an array has none; use "
                               "--reference image --reference-image FILE",
                               nz_settings_get(args->settings, "reference"));
    return cli_check_output_format(args, error);
}

static bool write_points(const cli_args *args, const nz_points *points, GError **error)
{
    nz_record record = {.kind = NZ_RECORD_POINTS,
                        .stamp = {0, NZ_TIME_NONE, NZ_TIME_NONE, NZ_TIME_NONE},
                        .points = *points};
    nzio_writer *writer =
        nzio_writer_open(cli_value(args, "output"), args->output_format, args->inputs, error);
    if (!writer)
        return false;
    if (nzio_writer_add(writer, &record, error))
        return nzio_writer_close(writer, error);
    g_free(nzio_writer_abandon(writer));
    return false;
}

/* The library has no compactor for no samples, and a record's sides are at least 1. */
static bool compact_nothing(const cli_args *args, const nzio_array *array, GError **error)
{
    nz_points points = {.width = 1, .height = 1, .sample_type = array->type};
    if (cli_setting_is(args->settings, "coords", "xy"))
        points.coords_type = NZ_COORDS_XY;
    else if (cli_setting_is(args->settings, "coords", "index"))
        points.coords_type = NZ_COORDS_INDEX;
    if (!write_points(args, &points, error))
        return false;
    cli_say("the array is empty: kept 0 of 0 values");
    return true;
}

static void summarise(nz_processor *processor, const nzio_array *array, const nz_points *points)
{
    const nz_shape *shape = &array->image.shape;
    nz_backend_report backend;
    nz_processor_backend(processor, &backend);
    cli_say_hints(processor, false);
    if (points->coords_type == NZ_COORDS_XY && array->extent.axes == 3 &&
        (shape->width == 3 || shape->width == 4))
        cli_say("x counts along the last axis, which looks like a picture's colours; for a "
                "picture, use nonzero replay on an image file, or Python's format=\"RGB\"");
    if (points->flags & NZ_POINTS_TRUNCATED)
        cli_say("truncated: %s values passed, but --capacity holds only %s",
                cli_count(points->total).text, cli_count(points->count).text);
    cli_say("kept %s of %s %s values (%.3g%%) on %s, in %s", cli_count(points->count).text,
            cli_count(array->extent.count).text, array->image.shape.format,
            100.0 * points->count / (double)array->extent.count, backend.name,
            cli_size(nz_processor_counter(processor, "arena-bytes")).text);
}

static bool compact_array(const cli_args *args, const nzio_array *array, GError **error)
{
    g_autoptr(nz_processor) processor = NULL;
    const nz_record *record;
    if (!cli_check(nz_processor_create(args->settings, NZ_RECORD_POINTS, &processor), error) ||
        !cli_check(nz_process(processor, &array->image, NULL, &record), error) ||
        !write_points(args, &record->points, error))
        return false;
    summarise(processor, array, &record->points);
    return true;
}

static bool run_compact(const cli_args *args, GError **error)
{
    if (!check_usage(args, error))
        return false;
    g_auto(cli_files) files;
    cli_files_init(&files, args);
    g_autoptr(nzio_array) array = nzio_array_read(args->operands[0], &files.reading, error);
    if (!array || !cli_files_load_tables(&files, array, error))
        return false;
    return array->extent.count ? compact_array(args, array, error)
                               : compact_nothing(args, array, error);
}

const cli_command cli_compact = {
    .name = "compact",
    .summary = "keep the values of a .npy or CSV array that pass the rule",
    .description = "Reads an array of any shape, or with - standard input, and writes the kept "
                   "values in C order. With --coords index each comes with its place in that "
                   "order. With --coords xy, x counts along the last axis and y along the others.\n"
                   "A table (--mask, --min-map, --reference-image) must have the array's shape.",
    .example = "counts.npy --min 5 -o kept.npy",
    .operands = {"ARRAY"},
    .options = {{"output", "OUT",
                 "A .npy, .csv, .npz, .jsonl or .nz file, or - for CSV on "
                 "standard output",
                 .letter = 'o', .required = true},
                CLI_FORMAT_OPTION,
                CLI_READING_OPTIONS,
                CLI_PRESET_OPTION},
    .stages = CLI_COMPACTOR,
    .run = run_compact,
};
