/* The words for what a processor reports, which the commands share. */
#pragma once

#include "cli/support/command.h"

#include <nonzero/processor.h>
#include <stdio.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(nz_processor, nz_processor_destroy)

/** Points, or with --blobs their blobs. */
bool cli_choose_kind(const cli_args *args, nz_record_kind *kind, GError **error);

/** Says the hints that wait, but for those that a summary covers or a first look expects. */
void cli_say_hints(nz_processor *processor, bool is_first_look);

/** The summary's line. */
void cli_print_blobs(nz_processor *processor, uint64_t frames, FILE *stream);
