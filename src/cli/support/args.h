/* The command-line parser. */
#pragma once

#include "cli/support/command.h"

/** The subcommand of that name; otherwise NULL and an error that suggests one. */
const cli_command *cli_find_command(const char *name, GError **error);

/** Parses the words after the subcommand, which end with NULL. `command` and `settings` are set. */
bool cli_parse(cli_args *args, char *const *words, GError **error);
