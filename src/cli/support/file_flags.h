/* The flags that say how files are read and written, which several commands share. */
#pragma once

#include "cli/support/command.h"
#include "io/read/tables.h"

// clang-format off
#define CLI_READING_OPTIONS \
    {"colours", NULL, "Read what a viewer shows: a palette's colours, and few bits as 0 to 255"}, \
    {"round", NULL, "Round to float32 the values that no sample type holds, instead of refusing them"}
#define CLI_FORMAT_OPTION \
    {"format", "F", "Write csv, jsonl or nz, whatever OUT is called", .names_output_format = true}
// clang-format on

/** How inputs and tables are read. It must stay where it is. Clear it whatever the result. */
typedef struct cli_files {
    nzio_reading reading;
    nzio_tables *tables;
    nz_settings *settings;
    bool rule_is_plain; /**< A pixel's own value and place decide whether it is kept. */
    bool inverts;
    double min, max;
    uint64_t roi[4]; /**< X, Y, W and H. */
} cli_files;

/** Whether the readers are to give RGB where they have a choice. */
bool cli_goes_by_colour(const nz_settings *settings);

/** Reads CLI_READING_OPTIONS. A reader's notes are said once for each kind. */
void cli_files_init(cli_files *files, const cli_args *args);

/** Loads the tables that the settings name, for frames or else for an `array`. */
bool cli_files_load_tables(cli_files *files, const nzio_array *array, GError **error);
void cli_files_clear(cli_files *files);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cli_files, cli_files_clear)

/** Refuses two of --output, --preview and --plot that name one file. */
bool cli_check_outputs_differ(const cli_args *args, GError **error);

/** Refuses an --output whose format nothing tells, and a --format with no --output. */
bool cli_check_output_format(const cli_args *args, GError **error);
