#include "cli/commands/doctor/findings.h"

#include <gst/gst.h>
#include <string.h>

void cli_doctor_print(const cli_findings *found, const char *text)
{
    fputs(text, stdout);
    if (found->report)
        fputs(text, found->report);
    fflush(NULL);
}

void cli_doctor_line(const cli_findings *found, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_autofree char *line = g_strdup_printf("%-12s%s\n", label, text);
    va_end(arguments);
    cli_doctor_print(found, line);
}

void cli_doctor_advise(cli_findings *found, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!strstr(found->advice->str, text))
        g_string_append_printf(found->advice, "  - %s\n", text);
}

bool cli_has_element(const char *name)
{
    g_autoptr(GstElementFactory) factory =
        gst_is_initialized() ? gst_element_factory_find(name) : NULL;
    return factory != NULL;
}
