#include "cli/support/command.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

const cli_option *cli_find_option(const cli_command *command, const char *name)
{
    for (const cli_option *option = command->options; option->name; option++)
        if (strcmp(option->name, name) == 0)
            return option;
    return NULL;
}

static bool takes(const cli_command *command, const nz_setting *setting)
{
    return !command ||
           (command->stages & 1U << setting->stage &&
            !(command->only_plans && setting->stage == NZ_STAGE_BLOBS && setting->live));
}

const nz_setting *cli_setting_at(const cli_command *command, size_t index)
{
    static const char *const groups[] = {"rule", "lists", "blobs", "geometry", "camera", "memory"};
    const nz_setting *setting;
    for (size_t group = 0; group < G_N_ELEMENTS(groups); group++)
        for (size_t i = 0; (setting = nz_group_setting_at(groups[group], i)); i++)
            if (takes(command, setting) && index-- == 0)
                return setting;
    return NULL;
}

const nz_setting *cli_find_setting(const cli_command *command, const char *name)
{
    const nz_setting *setting;
    for (size_t i = 0; (setting = cli_setting_at(command, i)) && strcmp(setting->name, name) != 0;
         i++)
        continue;
    return setting;
}

bool cli_check_settings(nz_status status, GError **error)
{
    if (status == NZ_ERROR_ARGUMENT || status == NZ_ERROR_LIMIT)
        return CLI_WRONG_USAGE(error, "%s", nz_last_error());
    return cli_check(status, error);
}

const char *cli_value(const cli_args *args, const char *name)
{
    const cli_option *option = cli_find_option(args->command, name);
    return option ? args->values[option - args->command->options] : NULL;
}

const char *cli_flag_of_stage(const cli_args *args, nz_stage stage)
{
    for (guint i = 0; i < args->flags->len; i++) {
        const nz_setting *setting = g_array_index(args->flags, cli_flag, i).setting;
        if (setting && setting->stage == stage)
            return setting->name;
    }
    return NULL;
}

bool cli_setting_is(const nz_settings *settings, const char *name, const char *text)
{
    return g_strcmp0(nz_settings_get(settings, name), text) == 0;
}

bool cli_absorb_preset(nz_settings *settings, GError **error)
{
    g_autoptr(nz_settings) layered = NULL;
    bool done = cli_check(nz_settings_copy(settings, &layered), error) &&
                cli_check(nz_settings_set(settings, "preset-file", NULL), error);
    const nz_setting *setting;
    for (size_t i = 0; done && (setting = nz_setting_at(i)); i++) {
        const char *name = setting->name;
        if (nz_settings_is_set(layered, name) && !g_str_equal(name, "preset-file"))
            done =
                cli_check(nz_settings_set(settings, name, nz_settings_get(layered, name)), error);
    }
    return done;
}

bool cli_integer(const cli_args *args, const char *name, uint64_t minimum, uint64_t maximum,
                 uint64_t *value, GError **error)
{
    const char *text = cli_value(args, name);
    if (!text)
        return true;
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(text, 10, minimum, maximum, &number, NULL))
        return CLI_WRONG_USAGE(error,
                               "--%s is '%s' but must be a whole number from %" PRIu64 " to %s",
                               name, text, minimum, cli_count(maximum).text);
    *value = number;
    return true;
}

bool cli_number(const cli_args *args, const char *name, double *value, GError **error)
{
    const char *text = cli_value(args, name);
    if (!text)
        return true;
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    if (end == text || *end || !isfinite(number))
        return CLI_WRONG_USAGE(error, "--%s is '%s' but must be a finite number", name, text);
    *value = number;
    return true;
}
