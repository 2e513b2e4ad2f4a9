/* Long runs: a progress bar, and stopping on request. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/** Stands for the fraction done when the end is unknown. */
#define CLI_PROGRESS_UNKNOWN (-1.0)

/**
 * Redraws the bar, ten times a second at most and only if standard error is a terminal. The text
 * goes beside it. One thread at a time.
 */
void cli_progress_show(double fraction, const char *format, ...) G_GNUC_PRINTF(2, 3);

/** Takes the bar off the screen, if it is there. Call it before printing anything else. */
void cli_progress_erase(void);

/** From now on the first SIGINT, SIGTERM or SIGHUP only makes cli_interrupted() true. */
void cli_catch_interrupts(void);

/** Safe from any thread. */
bool cli_interrupted(void);
