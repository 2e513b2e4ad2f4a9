/* A subcommand, described once for the parser, the help, the man page and the completion. */
#pragma once

#include "cli/support/report.h"

#include <nonzero/settings.h>

#define CLI_MAX_OPERANDS 2
#define CLI_MAX_OPTIONS 24
#define CLI_MAX_INPUTS 16

enum {
    CLI_COMPACTOR = 1 << NZ_STAGE_COMPACTOR,
    CLI_BLOBS = 1 << NZ_STAGE_BLOBS,
    CLI_GEOMETRY = 1 << NZ_STAGE_GEOMETRY,
    CLI_CAMERA = 1 << NZ_STAGE_CAMERA,
};

typedef struct cli_option {
    const char *name; /**< Without the dashes. */
    const char *
        placeholder; /**< NULL for no value. FILE, OUT and the optional [FILE] complete as paths. */
    const char *help;
    char letter; /**< The short form, or 0. */
    bool required;
    bool repeats;             /**< Read its values from `flags`. */
    bool is_operand;          /**< It takes the place of the next operand. */
    bool names_output_format; /**< Its values csv, jsonl and nz go to `output_format`, */
    bool takes_other_formats; /**< and with this any other goes to cli_value(). */
} cli_option;

// clang-format off
#define CLI_PRESET_OPTION \
    {"preset", "NAME", "Start from a shipped preset, such as star-field; a wrong name lists them"}
// clang-format on

typedef struct cli_args cli_args;

typedef struct cli_command {
    const char *name;
    const char *summary;     /**< One line, in lower case and with no full stop. */
    const char *description; /**< Sentences; a newline starts a paragraph. */
    const char *example;     /**< The words after "nonzero NAME". */
    const char *operands[CLI_MAX_OPERANDS + 1]; /**< Their names. All are required. */
    cli_option options[CLI_MAX_OPTIONS + 1];
    unsigned stages; /**< The settings of these are flags too. */
    bool only_plans; /**< Of the blobs' settings, only those that change a plan are. */
    /** The error is printed as one line. The exit status is 2 for CLI_WRONG_USAGE, else 1. */
    bool (*run)(const cli_args *args, GError **error);
} cli_command;

typedef struct cli_flag {
    const char *name, *value;
    const nz_setting *setting; /**< NULL for an option of the command itself. */
} cli_flag;

/** A parsed command line. */
struct cli_args {
    const cli_command *command;
    const char *operands[CLI_MAX_OPERANDS];
    const char *values[CLI_MAX_OPTIONS]; /**< Read them with cli_value(). */
    nz_settings *settings;               /**< Checked; their tables are not loaded yet. */
    const char *output_format;           /**< From --format, or NULL. */
    GArray *flags;                       /**< Each cli_flag, as it was given; a switch has "". */
    /** The operands and the files that settings name, then NULL: what no output may replace. */
    const char *inputs[CLI_MAX_INPUTS + 1];
    bool wants_help;
};

/** Every subcommand, then NULL. */
extern const cli_command *const cli_commands[];

/** A command's settings in the order of their groups, then NULL. With no command, all of them. */
const nz_setting *cli_setting_at(const cli_command *command, size_t index);

/** The one of those that has this name, or NULL. */
const nz_setting *cli_find_setting(const cli_command *command, const char *name);

/** The same among the command's own options. */
const cli_option *cli_find_option(const cli_command *command, const char *name);

/** An option's text: "" if it takes no value, NULL if it was not given. */
const char *cli_value(const cli_args *args, const char *name);

/** Reads a whole number within inclusive limits. An absent option leaves `*value` as it is. */
bool cli_integer(const cli_args *args, const char *name, uint64_t minimum, uint64_t maximum,
                 uint64_t *value, GError **error);

/** The same for a finite real number. */
bool cli_number(const cli_args *args, const char *name, double *value, GError **error);

/** The name of the first flag that gave one of that stage's settings, or NULL. */
const char *cli_flag_of_stage(const cli_args *args, nz_stage stage);

bool cli_setting_is(const nz_settings *settings, const char *name, const char *text);

/** Makes the preset's values the settings' own, since unsetting a value only uncovers those. */
bool cli_absorb_preset(nz_settings *settings, GError **error);

/** As cli_check(), but a value that is refused is a mistake in the command line. */
bool cli_check_settings(nz_status status, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(nz_settings, nz_settings_destroy)
