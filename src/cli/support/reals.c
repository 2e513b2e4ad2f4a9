#include "cli/support/reals.h"

#include "cli/support/file_flags.h"
#include "io/file/source.h"
#include "io/read/arrays/csv_text.h"
#include "io/read/arrays/stored_array.h"
#include "io/write/decimal.h"
#include "io/write/writer.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define TEXT_CHUNK_BYTES 65536

static bool use_in_place(GBytes *file, cli_reals *reals)
{
    size_t size = 0, magic_size = strlen(NZIO_NPY_MAGIC);
    const void *bytes = g_bytes_get_data(file, &size);
    if (size < magic_size || memcmp(bytes, NZIO_NPY_MAGIC, magic_size) != 0)
        return false;
    nzio_stored_array stored = {0};
    bool is_usable = nzio_npy_parse(file, &stored, NULL) && !stored.fortran_order &&
                     stored.element.kind == NZIO_FLOAT && !stored.element.swapped &&
                     stored.element.size >= sizeof(float);
    if (is_usable)
        *reals = (cli_reals){stored.extent, (nz_real_type)stored.element.size,
                             .storage = stored.elements};
    else
        g_bytes_unref(stored.elements);
    return is_usable;
}

/* `*file` is the caller's to release, whatever the result. */
static bool read_reals(const char *path, cli_reals *reals, GBytes **file, GError **error)
{
    bool is_mapped = false;
    *reals = (cli_reals){.storage = NULL};
    *file = nzio_source_read(path, &is_mapped, error);
    if (!*file)
        return false;
    if (use_in_place(*file, reals)) {
        reals->is_mapped = is_mapped;
    } else {
        g_autoptr(nzio_numbers) parsed = nzio_numbers_parse(*file, path, error);
        if (!parsed)
            return false;
        *reals = (cli_reals){parsed->extent, NZ_REAL_FLOAT64};
        reals->storage = g_bytes_new_take(g_steal_pointer(&parsed->values),
                                          parsed->extent.count * sizeof(double));
    }
    reals->numbers = g_bytes_get_data(reals->storage, NULL);
    return true;
}

bool cli_reals_read(const char *path, cli_reals *reals, GError **error)
{
    g_autoptr(GBytes) file = NULL;
    return read_reals(path, reals, &file, error);
}

void cli_reals_clear(cli_reals *reals)
{
    g_clear_pointer(&reals->storage, g_bytes_unref);
}

bool cli_reals_refuse(const char *path, const cli_reals *reals, const char *wanted, GError **error)
{
    g_autofree char *shape = nzio_extent_text(&reals->extent);
    return NZIO_FAIL(error, NZ_ERROR_DATA, "%s: the shape is %s, but %s", path, shape, wanted);
}

enum {
    X,
    Y,
    Z,
    FRAME,
    NAMED_COLUMNS
};

typedef struct heading {
    int64_t columns[NAMED_COLUMNS]; /* Negative if absent. */
    int64_t cells;
    const char *repeated;
} heading;

/* Finds the last line of a CSV file's head that names any of those columns. */
static heading find_heading(GBytes *file, uint64_t rows)
{
    static const char *const names[NAMED_COLUMNS] = {"x", "y", "z", "frame"};
    const heading none = {{-1, -1, -1, -1}};
    heading found = none;
    size_t size = 0, lines = 0;
    g_autoptr(GBytes) decoded = nzio_csv_decode(file, NULL);
    const char *text = decoded ? g_bytes_get_data(decoded, &size) : NULL;
    if (!text || *text == NZIO_NPY_MAGIC[0])
        return none;

    nzio_span line, cell;
    nzio_csv_lines all = {{text, text + size}}, head = all;
    while (nzio_csv_next_line(&all, &line))
        lines++;
    for (; lines > rows && nzio_csv_next_line(&head, &line); lines--) {
        heading next = none;
        bool names_any = false;
        const char delimiter = nzio_csv_find_delimiter(line);
        for (; nzio_csv_next_cell(&line, delimiter, &cell); next.cells++)
            for (size_t i = 0; i < NAMED_COLUMNS; i++) {
                if (!nzio_span_is_any(cell, (const char *const[]){names[i], NULL}))
                    continue;
                next.repeated = next.columns[i] >= 0 ? names[i] : next.repeated;
                next.columns[i] = next.cells;
                names_any = true;
            }
        found = names_any ? next : found;
    }
    return found;
}

/* Keeps x, y and any z, in that order. */
static bool take_places(const char *path, const heading *head, cli_reals *points, GError **error)
{
    const uint64_t count = points->extent.lengths[0], columns = points->extent.lengths[1];
    const uint64_t axes = head->columns[Z] < 0 ? 2 : 3;
    const int64_t frame = head->columns[FRAME];
    if (head->repeated)
        return NZIO_FAIL(error, NZ_ERROR_DATA, "%s: two columns are headed %s", path,
                         head->repeated);
    if ((uint64_t)head->cells != columns)
        return cli_reals_refuse(path, points, "its heading names another number of columns", error);

    double *cells = (double *)points->numbers; /* Parsed from text, so not the file's own. */
    for (uint64_t row = 1; frame >= 0 && row < count; row++)
        if ((cells + row * columns)[frame] != cells[frame])
            return NZIO_FAIL(error, NZ_ERROR_DATA,
                             "%s: the list has frames %.0f and %.0f; keep the rows of one", path,
                             cells[frame], (cells + row * columns)[frame]);
    for (uint64_t row = 0; row < count; row++) {
        double place[3];
        for (uint64_t axis = 0; axis < axes; axis++)
            place[axis] = (cells + row * columns)[head->columns[axis]];
        memcpy(cells + axes * row, place, axes * sizeof *place);
    }
    points->extent = (nzio_extent){2, {count, axes}, axes * count};
    return true;
}

bool cli_reals_read_points(const char *path, cli_reals *points, GError **error)
{
    g_autoptr(GBytes) file = NULL;
    if (!read_reals(path, points, &file, error))
        return false;
    const nzio_extent *extent = &points->extent;
    heading head = find_heading(file, extent->lengths[0]);
    if (head.columns[X] >= 0 && head.columns[Y] >= 0)
        return take_places(path, &head, points, error);
    if (head.columns[FRAME] == 0)
        return NZIO_FAIL(error, NZ_ERROR_DATA,
                         "%s: the list has no x and y; make it with --coords xy", path);
    return (extent->axes == 2 && (extent->lengths[1] == 2 || extent->lengths[1] == 3)) ||
           cli_reals_refuse(path, points, "points are (N, 2) or (N, 3)", error);
}

void cli_reals_release(const cli_reals *reals, uint64_t end)
{
    size_t into_page = (uintptr_t)reals->numbers % (size_t)sysconf(_SC_PAGESIZE);
    if (reals->is_mapped)
        (void)madvise((void *)(reals->numbers - into_page), end * reals->type, MADV_DONTNEED);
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
    if (column->counts)
        g_snprintf(number, sizeof number, "%" PRIu32, column->counts[index]);
    else
        *nzio_put_double(number, column->reals[index], 1) = '\0';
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
    if (!format && nzio_has_extension(path, ".npy"))
        return nzio_npy_save(path, inputs, column->counts ? "<u4" : "<f8", &column->length, 1,
                             column->counts ? (const void *)column->counts : column->reals, error);
    nzio_output *output = nzio_output_open(path, inputs, NZIO_OUTPUT_WHOLE, error);
    if (output && write_text(output, column, as_json, error))
        return nzio_output_close(output, error);
    g_free(nzio_output_abandon(output));
    return false;
}
