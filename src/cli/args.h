/* The command-line parser. */
#ifndef CLI_ARGS_H
#define CLI_ARGS_H

#include "cli/command.h"

/** The subcommand of that name; otherwise NULL and an error that suggests one. */
const cli_command *cli_find_command(const char *name, GError **error);

/** Parses the words after the subcommand, which end with NULL. `command` and `settings` are set. */
bool cli_parse(cli_args *args, char *const *words, GError **error);

#endif
