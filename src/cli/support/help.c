#include "cli/support/help.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    LINE_COLUMNS = 80,
    HELP_COLUMN = 26,
    SUMMARY_COLUMN = 12,
};

char *cli_synopsis(const cli_command *command)
{
    GString *text = g_string_new("nonzero ");
    g_string_append(text, command->name);
    for (const char *const *operand = command->operands; *operand; operand++)
        g_string_append_printf(text, " %s", *operand);
    for (const cli_option *option = command->options; option->name; option++) {
        g_string_append(text, option->required ? " " : " [");
        if (option->letter)
            g_string_append_printf(text, "-%c", option->letter);
        else
            g_string_append_printf(text, "--%s", option->name);
        if (option->placeholder)
            g_string_append_printf(text, " %s", option->placeholder);
        g_string_append(text, option->required ? "" : "]");
    }
    g_string_append(text, command->stages & CLI_COMPACTOR ? " [settings]" : "");
    return g_string_free(text, FALSE);
}

char *cli_option_label(const cli_option *option)
{
    GString *text = g_string_new(NULL);
    if (option->letter)
        g_string_append_printf(text, "-%c, ", option->letter);
    g_string_append_printf(text, "--%s", option->name);
    if (option->placeholder)
        g_string_append_printf(text, " %s", option->placeholder);
    return g_string_free(text, FALSE);
}

char *cli_setting_label(const nz_setting *setting)
{
    if (setting->type == NZ_SETTING_BOOLEAN)
        return g_strdup_printf("--%s[=false]", setting->name);
    g_autofree char *value = setting->type == NZ_SETTING_CHOICE
                                 ? g_strjoinv("|", (char **)setting->choices)
                                 : g_strdup(setting->placeholder);
    return g_strdup_printf("--%s %s", setting->name, value);
}

char *cli_sentence(const char *text)
{
    char *sentence = g_strconcat(text, g_str_has_suffix(text, ".") ? "" : ".", NULL);
    sentence[0] = g_ascii_toupper(sentence[0]);
    return sentence;
}

char *cli_setting_range(const nz_setting *setting)
{
    if (setting->type == NZ_SETTING_INTEGER)
        return g_strdup_printf("%s %s %s", cli_count((uint64_t)setting->minimum).text,
                               strchr(setting->placeholder, '|') ? "or" : "to",
                               cli_count((uint64_t)setting->maximum).text);
    if (setting->type == NZ_SETTING_NUMBER && isfinite(setting->maximum))
        return g_strdup_printf("%g to %g", setting->minimum, setting->maximum);
    return NULL;
}

char *cli_setting_help(const nz_setting *setting)
{
    g_autofree char *sentence = cli_sentence(setting->help);
    g_autofree char *range = cli_setting_range(setting);
    GString *help = g_string_new(sentence);
    if (range)
        g_string_append_printf(help, strstr(range, " or ") ? " Either %s." : " From %s.", range);
    if (setting->default_text)
        g_string_append_printf(help, " Default: %s.", setting->default_text);
    return g_string_free(help, FALSE);
}

bool cli_starts_group(const cli_command *command, size_t index)
{
    return index == 0 || strcmp(cli_setting_at(command, index)->group,
                                cli_setting_at(command, index - 1)->group) != 0;
}

const char *cli_group_title(const nz_setting *setting)
{
    if (strcmp(setting->group, "rule") == 0)
        return "the rule";
    return strcmp(setting->group, "memory") == 0 ? "back ends and memory" : setting->group;
}

/* The cursor is at column `indent` already. */
static void print_wrapped(const char *text, int indent)
{
    int column = indent;
    while (*text) {
        int length = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + length > LINE_COLUMNS)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length;
        if (*text == '\n')
            column = printf("\n\n%*s", indent, "") - 2;
        text += *text != '\0';
    }
    putchar('\n');
}

static void print_entry(const char *label, const char *help, int help_column)
{
    int column = printf("  %s", label);
    if (column + 2 > help_column) {
        putchar('\n');
        column = 0;
    }
    printf("%*s", help_column - column, "");
    print_wrapped(help, help_column);
}

void cli_print_overview(void)
{
    puts("nonzero: " CLI_TAGLINE "\n\nUsage: nonzero COMMAND [ARGUMENT...]\n\nCommands:");
    for (const cli_command *const *command = cli_commands; *command; command++)
        print_entry((*command)->name, (*command)->summary, SUMMARY_COLUMN);
    puts("\nnonzero COMMAND --help describes one; nonzero --version gives the version.\n"
         "Exit status: 0 done, 1 failed, 2 wrong usage.");
}

void cli_print_help(const cli_command *command)
{
    g_autofree char *synopsis = cli_synopsis(command);
    print_wrapped(synopsis, printf("Usage: "));
    putchar('\n');
    print_wrapped(command->description, 0);
    if (command->example)
        printf("\nExample:\n  nonzero %s %s\n", command->name, command->example);

    if (command->options[0].name)
        puts("\nOptions:");
    for (const cli_option *option = command->options; option->name; option++) {
        g_autofree char *label = cli_option_label(option);
        g_autofree char *help = cli_sentence(option->help);
        print_entry(label, help, HELP_COLUMN);
    }

    const nz_setting *setting;
    for (size_t i = 0; (setting = cli_setting_at(command, i)); i++) {
        g_autofree char *label = cli_setting_label(setting);
        g_autofree char *help = cli_setting_help(setting);
        if (cli_starts_group(command, i))
            printf("\nSettings for %s:\n", cli_group_title(setting));
        print_entry(label, help, HELP_COLUMN);
    }
}
