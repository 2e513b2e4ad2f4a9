/* What `info` and `convert` share: walking a recording, and telling the user of its damage. */
#pragma once

#include "cli/support/command.h"

#include <nonzero/record.h>

/** The options that cli_each_record() reads. */
// clang-format off
#define CLI_RECORDING_OPTIONS \
    {"strict", NULL, "Fail at any damage, cut record or truncated list, instead of reporting it and going on"}, \
    {"max-record-bytes", "N", "Skip larger records, which bounds memory; 1 GiB by default"}
// clang-format on

/** Records that lack some of their frames' items. */
typedef struct cli_shortfall {
    uint64_t records, items;
    uint64_t of_truncated_lists; /**< Of blobs: no count tells what these lack. */
} cli_shortfall;

/** Counts a record if it is truncated, which with --strict is an error. */
bool cli_shortfall_add(cli_shortfall *shortfall, const nz_record *record, const cli_args *args,
                       GError **error);

/** Such as "2 of the frames, by 40 in all", to free. */
char *cli_shortfall_text(const cli_shortfall *shortfall);

typedef struct cli_walk {
    uint64_t records, record_bytes;
    uint64_t gaps, gap_bytes; /**< Damage before the last record. */
    uint64_t tail_bytes;      /**< What follows the last record. */
} cli_walk;

typedef bool (*cli_record_visitor)(void *context, const nz_record *record, GError **error);

/** Visits each whole record of the first operand. Having none is an error. */
bool cli_each_record(const cli_args *args, cli_record_visitor visit, void *context, cli_walk *walk,
                     GError **error);
