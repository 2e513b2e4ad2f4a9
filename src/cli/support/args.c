/* GOption would not do: it gives no suggestions, and converts values by the locale. */
#include "cli/support/args.h"

#include "cli/support/needs.h"
#include "lib/base/suggestion.h"

#include <string.h>

const cli_command *cli_find_command(const char *name, GError **error)
{
    nz_suggestion nearest = {.word = name};
    for (const cli_command *const *command = cli_commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0)
            return *command;
        nz_suggest(&nearest, (*command)->name);
    }
    if (nearest.best)
        (void)CLI_WRONG_USAGE(error, "unknown command '%s'; did you mean %s?", name, nearest.best);
    else
        (void)CLI_WRONG_USAGE(error, "unknown command '%s'; see nonzero --help", name);
    return NULL;
}

static bool refuse_flag(const cli_command *command, const char *flag, GError **error)
{
    nz_suggestion nearest = {.word = flag + strspn(flag, "-")};
    for (const cli_option *option = command->options; option->name; option++)
        nz_suggest(&nearest, option->name);
    for (size_t i = 0; cli_setting_at(command, i); i++)
        nz_suggest(&nearest, cli_setting_at(command, i)->name);
    nz_suggest(&nearest, "help");
    if (nearest.best)
        return CLI_WRONG_USAGE(error, "unknown option %s; did you mean --%s?", flag, nearest.best);
    return CLI_WRONG_USAGE(error, "unknown option %s; see nonzero %s --help", flag, command->name);
}

/* Takes the next word if no value came after "=". It may be a negative number, or "-". */
static bool take_value(const char *flag, const char *placeholder, char *const **words,
                       const char **value, GError **error)
{
    if (!*value && **words && !g_str_has_prefix(**words, "--"))
        *value = *(*words)++;
    return (*value && **value) ||
           CLI_WRONG_USAGE(error, "%s needs a value: %s %s", flag, flag, placeholder);
}

static const char *long_name(const cli_command *command, const char *flag)
{
    if (flag[1] == '-')
        return flag + 2;
    for (size_t i = 0; command->options[i].name; i++)
        if (command->options[i].letter == flag[1] && !flag[2])
            return command->options[i].name;
    return "";
}

static bool refuse_second(const char *name, const char *first, const char *second, GError **error)
{
    return CLI_WRONG_USAGE(error, "--%s is given twice, as '%s' and as '%s'; give it once%s", name,
                           first, second,
                           g_str_equal(name, "hue") ? ", or give --classes for each colour" : "");
}

static bool store_option(cli_args *args, const cli_option *option, const char *value,
                         GError **error)
{
    static const char *const output_formats[] = {"csv", "jsonl", "nz", NULL};
    const char **slot = &args->values[option - args->command->options];
    if (option->names_output_format && g_strv_contains(output_formats, value))
        slot = &args->output_format;
    else if (option->names_output_format && !option->takes_other_formats)
        return CLI_WRONG_USAGE(error, "--format is '%s' but must be csv, jsonl or nz", value);
    if (*slot && !option->repeats && strcmp(*slot, value) != 0)
        return refuse_second(option->name, *slot, value, error);
    *slot = value;
    g_array_append_vals(args->flags, &(cli_flag){option->name, value}, 1);
    return true;
}

static bool store_setting(cli_args *args, const nz_setting *setting, const char *value,
                          GError **error)
{
    const char *name = setting->name, *text = *value ? value : "true";
    bool is_second = false;
    for (guint i = 0; i < args->flags->len; i++)
        is_second |= g_array_index(args->flags, cli_flag, i).setting == setting;
    g_autofree char *first = is_second ? g_strdup(nz_settings_get(args->settings, name)) : NULL;
    g_autofree char *joined =
        first && g_str_equal(name, "classes") ? g_strjoin(",", first, text, NULL) : NULL;
    double first_number = nz_settings_get_number(args->settings, name);

    g_array_append_vals(args->flags, &(cli_flag){name, value, setting}, 1);
    if (!cli_check_settings(nz_settings_set(args->settings, name, joined ? joined : text), error))
        return false;
    return !first || joined || cli_setting_is(args->settings, name, first) ||
           nz_settings_get_number(args->settings, name) == first_number ||
           refuse_second(name, first, text, error);
}

/* A boolean needs no value, and nor does a choice of true, false and auto. */
static bool is_switch(const nz_setting *setting, const char *next_word)
{
    const char *const *choices = setting->choices;
    return setting->type == NZ_SETTING_BOOLEAN ||
           (choices && g_strv_contains(choices, "true") &&
            !(next_word && g_strv_contains(choices, next_word)));
}

/* Consumes one flag and its value. */
static bool parse_flag(cli_args *args, char *const **words, GError **error)
{
    const char *word = *(*words)++;
    size_t length = strcspn(word, "=");
    g_autofree char *flag = g_strndup(word, length);
    const char *value = word[length] ? word + length + 1 : NULL;
    const char *name = length > 1 ? long_name(args->command, flag) : "";

    const cli_option *option = cli_find_option(args->command, name);
    if (option) {
        if (!option->placeholder && value)
            return CLI_WRONG_USAGE(error, "%s takes no value", flag);
        bool is_bare = !option->placeholder ||
                       (option->placeholder[0] == '[' && !value && (!**words || ***words == '-'));
        if (!is_bare && !take_value(flag, option->placeholder, words, &value, error))
            return false;
        return store_option(args, option, value ? value : "", error);
    }

    const nz_setting *setting = cli_find_setting(args->command, name);
    if (!setting)
        return refuse_flag(args->command, flag, error);
    if (!value && is_switch(setting, **words))
        return store_setting(args, setting, "", error);
    return take_value(flag, setting->placeholder, words, &value, error) &&
           store_setting(args, setting, value, error);
}

static bool apply_preset(const cli_args *args, GError **error)
{
    const char *name = cli_value(args, "preset");
    if (!name)
        return true;
    if (nz_settings_get(args->settings, "preset-file"))
        return CLI_WRONG_USAGE(error, "give --preset or --preset-file, not both");
    return nz_settings_use_preset(args->settings, name) == NZ_OK ||
           CLI_WRONG_USAGE(error, "%s", nz_last_error());
}

static void list_inputs(cli_args *args)
{
    const char **next = args->inputs;
    const nz_setting *setting;
    for (size_t i = 0; args->command->operands[i]; i++)
        *next++ = args->operands[i];
    for (size_t i = 0; (setting = nz_setting_at(i)); i++) {
        const char *path = nz_settings_get(args->settings, setting->name);
        if (path && (setting->type == NZ_SETTING_TABLE || setting->type == NZ_SETTING_PATH))
            *next++ = g_intern_string(path);
    }
}

static bool take_operand_option(cli_args *args, size_t *operand_count, GError **error)
{
    const cli_command *command = args->command;
    for (const cli_option *option = command->options; option->name; option++) {
        if (!option->is_operand || !cli_value(args, option->name))
            continue;
        if (!command->operands[*operand_count])
            return CLI_WRONG_USAGE(error, "give %s or --%s, not both",
                                   command->operands[*operand_count - 1], option->name);
        args->operands[(*operand_count)++] = cli_value(args, option->name);
    }
    return true;
}

static bool check_complete(const cli_args *args, size_t operand_count, GError **error)
{
    const cli_command *command = args->command;
    if (command->operands[operand_count])
        return CLI_WRONG_USAGE(error, "%s needs %s; see nonzero %s --help", command->name,
                               command->operands[operand_count], command->name);
    for (const cli_option *option = command->options; option->name; option++)
        if (option->required && !cli_value(args, option->name))
            return CLI_WRONG_USAGE(error, "%s needs --%s %s; see nonzero %s --help", command->name,
                                   option->name, option->placeholder, command->name);
    return apply_preset(args, error) &&
           cli_check_settings(nz_settings_check(args->settings), error) &&
           cli_check_needs(args, error);
}

static bool asks_for_help(char *const *words)
{
    for (; *words && strcmp(*words, "--") != 0; words++)
        if (strcmp(*words, "--help") == 0 || strcmp(*words, "-h") == 0)
            return true;
    return false;
}

bool cli_parse(cli_args *args, char *const *words, GError **error)
{
    args->wants_help = asks_for_help(words);
    if (args->wants_help)
        return true;

    size_t operand_count = 0;
    bool flags_ended = false;
    while (*words) {
        const char *word = *words;
        if (!flags_ended && strcmp(word, "--") == 0) {
            flags_ended = true;
            words++;
        } else if (!flags_ended && word[0] == '-' && word[1]) {
            if (!parse_flag(args, &words, error))
                return false;
        } else if (args->command->operands[operand_count]) {
            args->operands[operand_count++] = *words++;
        } else {
            return CLI_WRONG_USAGE(error, "unexpected argument '%s'; see nonzero %s --help", word,
                                   args->command->name);
        }
    }
    if (!take_operand_option(args, &operand_count, error) ||
        !check_complete(args, operand_count, error))
        return false;
    list_inputs(args);
    return true;
}
