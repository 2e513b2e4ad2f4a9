/* The text of --help, and the pieces that the man page shares with it. */
#pragma once

#include "cli/support/command.h"

#define CLI_TAGLINE "turn frames into ordered lists of the pixels that matter"

void cli_print_overview(void);
void cli_print_help(const cli_command *command);

/* Free each of these with g_free(). */

/** Such as "nonzero convert IN -o OUT". */
char *cli_synopsis(const cli_command *command);
/** Such as "-o, --output OUT". */
char *cli_option_label(const cli_option *option);
/** Such as "--polarity both|brighter|darker". */
char *cli_setting_label(const nz_setting *setting);
/** The help as a sentence, and the default. */
char *cli_setting_help(const nz_setting *setting);
/** With a capital and a full stop. */
char *cli_sentence(const char *text);

/** Such as "0 to 31"; NULL if the setting has no limits to show. */
char *cli_setting_range(const nz_setting *setting);

/** Whether that entry of cli_setting_at() is the first of its group. */
bool cli_starts_group(const cli_command *command, size_t index);
/** The words that follow "Settings for". */
const char *cli_group_title(const nz_setting *setting);
