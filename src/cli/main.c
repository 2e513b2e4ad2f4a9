/* The nonzero command: picks a subcommand, and turns its outcome into a line and a status. */
#include "cli/support/args.h"
#include "cli/support/help.h"
#include "cli/support/progress.h"
#include "io/write/output.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

enum {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_WRONG_USAGE = 2,
};

static bool run_command(const cli_command *command, char *const *words, GError **error)
{
    g_autoptr(nz_settings) settings = NULL;
    if (!cli_check(nz_settings_create(&settings), error))
        return false;
    g_autoptr(GArray) flags = g_array_new(FALSE, FALSE, sizeof(cli_flag));
    cli_args args = {.command = command, .settings = settings, .flags = flags};
    if (!cli_parse(&args, words, error))
        return false;
    if (args.wants_help) {
        cli_print_help(command);
        return true;
    }
    if (cli_value(&args, "output"))
        nzio_reserve_standard_output(cli_value(&args, "output"));
    return command->run(&args, error);
}

static bool run(char *const *words, GError **error)
{
    static const char *const help_words[] = {"--help", "-h", "help", NULL};
    if (!words[0])
        return CLI_WRONG_USAGE(error, "no command given; see nonzero --help");
    if (strcmp(words[0], "--version") == 0) {
        printf("nonzero %s\n", nz_version());
        return true;
    }
    bool wants_help = g_strv_contains(help_words, words[0]);
    if (wants_help && !words[1]) {
        cli_print_overview();
        return true;
    }

    const cli_command *command = cli_find_command(words[wants_help], error);
    if (!command)
        return false;
    if (!wants_help)
        return run_command(command, words + 1, error);
    cli_print_help(command);
    return true;
}

static bool flush_results(GError **error)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           NZIO_FAIL(error, NZ_ERROR_FILE, "cannot write to standard output: %s",
                     g_strerror(errno));
}

int main(int argc, char **argv)
{
    /* A file size limit should fail the write, as a full disk does, and not end the process. */
    signal(SIGXFSZ, SIG_IGN);

    g_autoptr(GError) error = NULL;
    bool done = run(argv + (argc > 0), &error) && flush_results(&error);
    cli_progress_erase();
    if (done)
        return STATUS_DONE;
    cli_say("%s", error->message);
    return error->domain == CLI_USAGE_ERROR ? STATUS_WRONG_USAGE : STATUS_FAILED;
}
