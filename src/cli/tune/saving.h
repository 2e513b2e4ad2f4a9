/* Writes the preset that --save names, and words the commands that use it. */
#pragma once

#include "cli/replay/run.h"

/** Refuses now a --save that could not be written later. It writes nothing. */
bool tune_check_save(const cli_args *args, GError **error);

/** Adds the members `preset`, which is its text, and with --save `launch` and `replay`. */
bool tune_save(const cli_args *args, const replay_input *input, const nz_settings *settings,
               GString *json, GError **error);
