/* The presets that are installed with the command. */
#pragma once

#include "cli/support/report.h"

// clang-format off
#define CLI_PRESET_OPTION \
    {"preset", "NAME", "Start from an installed preset, such as star-field; a wrong name lists them"}
// clang-format on

/** The path of the preset of that name, to free. */
char *cli_find_preset(const char *name, GError **error);

/** A path, to free, given from the folder that holds this program. */
char *cli_beside_program(const char *path);
