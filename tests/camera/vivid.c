#include "vivid.h"

#include <sys/wait.h>

char *vivid_run(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *output = NULL;
    g_autofree char *errors = NULL;
    int result = 0;

    if (!g_spawn_command_line_sync(line, &output, &errors, &result, NULL))
        fail_msg("cannot run %s", line);
    if (!WIFEXITED(result) || WEXITSTATUS(result) != status)
        fail_msg("%s ended with wait status %d: %s", line, result, errors);
    return g_strconcat(output, errors, NULL);
}
