#include "cli/support/reals.h"

#include "cli/support/file_flags.h"
#include "io/write/decimal.h"
#include "io/write/format.h"

#include <inttypes.h>
#include <string.h>

#define TEXT_CHUNK_BYTES 65536

static bool read_reals(const char *path, const char *const *headings, cli_reals *reals,
                       GError **error)
{
    *reals = (cli_reals){.source = nzio_source_open(path, error)};
    reals->array = reals->source ? nzio_array_parse_reals(reals->source, headings, error) : NULL;
    if (!reals->array)
        return false;
    reals->extent = reals->array->extent;
    reals->type = (nz_real_type)reals->array->element.size;
    reals->numbers = g_bytes_get_data(reals->array->storage, NULL);
    return true;
}

bool cli_reals_read(const char *path, cli_reals *reals, GError **error)
{
    return read_reals(path, NULL, reals, error);
}

void cli_reals_clear(cli_reals *reals)
{
    nzio_array_free(reals->array);
    nzio_source_close(reals->source);
}

bool cli_reals_refuse(const char *path, const cli_reals *reals, const char *wanted, GError **error)
{
    g_autofree char *shape = nzio_extent_text(&reals->extent);
    return NZIO_FAIL(error, NZ_ERROR_DATA, "%s: the shape is %s, but %s", path, shape, wanted);
}

/* The frame is the last of the columns, which were parsed from text and so may be changed. */
static bool drop_frames(const char *path, cli_reals *points, GError **error)
{
    const uint64_t count = points->extent.lengths[0], axes = points->extent.lengths[1] - 1;
    double *cells = (double *)points->numbers, frame = cells[axes];
    for (uint64_t i = 0; i < count; i++) {
        const double *point = cells + i * (axes + 1);
        if (point[axes] != frame)
            return NZIO_FAIL(error, NZ_ERROR_DATA,
                             "%s: the list has frames %.0f and %.0f; keep the rows of one", path,
                             frame, point[axes]);
        memmove(cells + i * axes, point, axes * sizeof *cells);
    }
    points->extent = (nzio_extent){2, {count, axes}, axes * count};
    return true;
}

bool cli_reals_read_points(const char *path, cli_reals *points, GError **error)
{
    static const char *const headings[] = {"x", "y", "z", "frame", NULL};
    const unsigned x_and_y = 1 << 0 | 1 << 1, frame = 1 << 3;
    if (!read_reals(path, headings, points, error))
        return false;
    const nzio_extent *extent = &points->extent;
    if (points->array->found & frame)
        return (points->array->found & x_and_y) == x_and_y
                   ? drop_frames(path, points, error)
                   : NZIO_FAIL(error, NZ_ERROR_DATA,
                               "%s: the list has no x and y; make it with --coords xy", path);
    return (extent->axes == 2 && (extent->lengths[1] == 2 || extent->lengths[1] == 3)) ||
           cli_reals_refuse(path, points, "points are (N, 2) or (N, 3)", error);
}

bool cli_column_check(const cli_args *args, const char *const *inputs, GError **error)
{
    const char *path = cli_value(args, "output");
    if (g_strcmp0(args->output_format, "nz") == 0)
        return CLI_WRONG_USAGE(error,
                               "--format nz is for lists; these numbers can be csv or jsonl");
    if (!path)
        return cli_check_output_format(args, error);
    if (strcmp(path, "-") == 0)
        return true;
    if (!args->output_format && !nzio_has_extension(path, ".npy") &&
        !nzio_has_extension(path, ".csv") && !nzio_has_extension(path, ".jsonl"))
        return CLI_WRONG_USAGE(
            error, "the output is %s, but must be - or end in .npy, .csv or .jsonl", path);
    /* Better to fail now than after the work. But opening a FIFO would use up its reader. */
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true;
    nzio_output *trial = nzio_output_open(path, inputs, NZIO_OUTPUT_WHOLE, error);
    bool is_writable = trial != NULL;
    g_free(nzio_output_abandon(trial));
    return is_writable;
}

static void append_row(GString *text, const cli_column *column, uint64_t index, bool as_json)
{
    char number[NZIO_DECIMAL_BYTES + 1];
    if (column->type == NZIO_CELL_UINT32)
        g_snprintf(number, sizeof number, "%" PRIu32, ((const uint32_t *)column->cells)[index]);
    else
        *nzio_put_double(number, ((const double *)column->cells)[index], 1) = '\0';
    if (as_json)
        g_string_append_printf(text, "{\"%s\":%" PRIu64 ",\"%s\":%s}\n", column->item, index,
                               column->name, number);
    else
        g_string_append_printf(text, "%" PRIu64 ",%s\n", index, number);
}

static bool write_text(nzio_output *output, const cli_column *column, bool as_json, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (!as_json)
        g_string_printf(text, "%s,%s\n", column->item, column->name);
    for (uint64_t i = 0; i < column->length; i++) {
        append_row(text, column, i, as_json);
        if (text->len < TEXT_CHUNK_BYTES)
            continue;
        if (!nzio_output_write(output, text->str, text->len, error))
            return false;
        g_string_truncate(text, 0);
    }
    return nzio_output_write(output, text->str, text->len, error);
}

bool cli_column_save(const cli_args *args, const char *const *inputs, const cli_column *column,
                     GError **error)
{
    const char *path = cli_value(args, "output"), *format = args->output_format;
    bool as_json = format ? strcmp(format, "jsonl") == 0 : nzio_has_extension(path, ".jsonl");
    bool as_npy = !format && nzio_has_extension(path, ".npy");
    nzio_output *output = nzio_output_open(path, inputs, NZIO_OUTPUT_WHOLE, error);
    if (output &&
        (as_npy ? nzio_npy_write(output, column->type, column->cells, column->length, error)
                : write_text(output, column, as_json, error)))
        return nzio_output_close(output, error);
    g_free(nzio_output_abandon(output));
    return false;
}
