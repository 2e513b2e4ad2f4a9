#include "cli/support/progress.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum {
    BAR_CELLS = 24,
    REDRAW_US = 100000,
    DEFAULT_COLUMNS = 80,
    SAME_REQUEST_US = 500000,
};

static gint64 started_us, drawn_us;
static atomic_bool on_screen;
static _Atomic gint64 interrupted_us;

static int terminal_columns(void)
{
    struct winsize size = {0};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col
                                                                           : DEFAULT_COLUMNS;
}

static void append_bar(GString *line, double fraction)
{
    g_string_append_c(line, '[');
    for (int cell = 1; cell <= BAR_CELLS; cell++)
        g_string_append_c(line, cell <= fraction * BAR_CELLS ? '#' : '-');
    g_string_append_printf(line, "] %3d%%  ", (int)(fraction * 100));
}

static void append_time_left(GString *line, double fraction, double elapsed_s)
{
    if (fraction < 0.001 || elapsed_s < 1)
        return;
    long left_s = (long)(elapsed_s * (1 - fraction) / fraction);
    g_string_append_printf(line, ", %ld:%02ld left", left_s / 60, left_s % 60);
}

void cli_progress_show(double fraction, const char *format, ...)
{
    gint64 now_us = g_get_monotonic_time();
    if (!started_us)
        started_us = now_us;
    else if (now_us - drawn_us < REDRAW_US)
        return;
    drawn_us = now_us;
    if (!isatty(STDERR_FILENO))
        return;

    g_autoptr(GString) line = g_string_new(NULL);
    fraction = MIN(fraction, 1);
    if (fraction >= 0)
        append_bar(line, fraction);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(line, format, arguments);
    va_end(arguments);
    append_time_left(line, fraction, (double)(now_us - started_us) / G_USEC_PER_SEC);

    /* A line that wrapped could not be redrawn in place. */
    fprintf(stderr, "\r%.*s\033[K", terminal_columns() - 1, line->str);
    on_screen = true;
}

void cli_progress_erase(void)
{
    if (atomic_exchange(&on_screen, false))
        fputs("\r\033[K", stderr);
}

/*
 * A later signal has its usual effect, in case the clean ending is stuck. But one request may come
 * twice: timeout signals its child, and then its whole group.
 */
static void note_interrupt(int number)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    gint64 now_us = (gint64)now.tv_sec * G_USEC_PER_SEC + now.tv_nsec / 1000, first_us = 0;
    if (atomic_compare_exchange_strong(&interrupted_us, &first_us, now_us) ||
        now_us - first_us < SAME_REQUEST_US)
        return;
    signal(number, SIG_DFL);
    raise(number);
}

void cli_catch_interrupts(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction inherited;
        /* nohup, for one, has asked for its signal to be ignored. */
        if (sigaction(numbers[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
}

bool cli_interrupted(void)
{
    return interrupted_us != 0;
}
