/* Arrays of real numbers in, and one number for each item out. */
#pragma once

#include "cli/support/command.h"
#include "io/read/arrays/array.h"
#include "io/write/columns.h"

#include <nonzero/reduction.h>

/** An array in C order. A .npy file of native floats is used where it lies. */
typedef struct cli_reals {
    nzio_extent extent;
    nz_real_type type;
    const uint8_t *numbers;
    nzio_source *source;
    nzio_array *array;
} cli_reals;

/** Clear `reals` whatever the result. */
bool cli_reals_read(const char *path, cli_reals *reals, GError **error);
void cli_reals_clear(cli_reals *reals);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cli_reals, cli_reals_clear)

/** The same, for N x 2, N x 3, or the columns of a CSV file that are headed x, y and z. */
bool cli_reals_read_points(const char *path, cli_reals *points, GError **error);

/** Refuses an array, saying its shape and the one `wanted`. */
bool cli_reals_refuse(const char *path, const cli_reals *reals, const char *wanted, GError **error);

typedef struct cli_column {
    const char *item, *name; /**< In text, the headings of the index and of the number. */
    nzio_cell_type type;     /**< uint32 or float64. */
    const void *cells;
    uint64_t length;
} cli_column;

// clang-format off
#define CLI_COLUMN_FORMAT_OPTION \
    {"format", "F", "Write csv or jsonl, whatever OUT is called", .names_output_format = true}
// clang-format on

/** Refuses an --output for which nothing gives a column's format, or that is one of `inputs`. */
bool cli_column_check(const cli_args *args, const char *const *inputs, GError **error);
bool cli_column_save(const cli_args *args, const char *const *inputs, const cli_column *column,
                     GError **error);
