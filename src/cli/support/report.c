#include "cli/support/report.h"

#include "cli/support/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

G_DEFINE_QUARK(cli_usage_error_quark, cli_usage_error)

bool cli_check(nz_status status, GError **error)
{
    return status == NZ_OK || NZIO_FAIL(error, status, "%s", nz_last_error());
}

bool cli_pass_on(const GError *failure, GError **error)
{
    g_propagate_error(error, g_error_copy(failure));
    return false;
}

void cli_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    for (char *at = g_strchomp(line); *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    cli_progress_erase();
    fprintf(stderr, "nonzero: %s\n", line);
}

void cli_add_word(GString *command, const char *before, const char *word)
{
    bool is_plain =
        *word && !word[strspn(word, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+,-./:=_")];
    g_autofree char *quoted = is_plain ? g_strdup(word) : g_shell_quote(word);
    g_string_append_printf(command, "%s%s", before, quoted);
}

const char *cli_cuda_cause(const char *message)
{
    static const char preamble[] = "CUDA is unavailable: ";
    return g_str_has_prefix(message, preamble) ? message + strlen(preamble) : message;
}

cli_text cli_count(uint64_t count)
{
    char digits[24];
    int length = g_snprintf(digits, sizeof digits, "%" PRIu64, count);
    cli_text grouped = {{0}};
    char *end = grouped.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return grouped;
}

cli_text cli_size(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < G_N_ELEMENTS(units); unit++)
        amount /= 1024;
    cli_text size;
    g_snprintf(size.text, sizeof size.text, "%.*f %s", unit > 0, amount, units[unit]);
    return size;
}
