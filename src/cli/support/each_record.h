/* What `info` and `convert` share: walking a recording, and telling the user of its damage. */
#pragma once

#include "cli/support/command.h"

#include <nonzero/record.h>

/** The options that cli_each_record() reads. */
// clang-format off
#define CLI_RECORDING_OPTIONS \
    {"strict", NULL, "Fail at the first damage or cut record, instead of reporting it and going on"}, \
    {"max-record-bytes", "N", "Skip larger records, which bounds memory; 1 GiB by default"}
// clang-format on

typedef struct cli_walk {
    uint64_t records, record_bytes;
    uint64_t gaps, gap_bytes; /**< Damage before the last record. */
    uint64_t tail_bytes;      /**< What follows the last record. */
} cli_walk;

typedef bool (*cli_record_visitor)(void *context, const nz_record *record, GError **error);

/** Visits each whole record of the first operand. Having none is an error. */
bool cli_each_record(const cli_args *args, cli_record_visitor visit, void *context, cli_walk *walk,
                     GError **error);
