/* How often each value occurs: exactly for 16-bit samples, and to 16 significant bits for others.
 */
#pragma once

#include <glib.h>

#define CLI_TALLY_PAGES 4096

/** Start it zeroed. Add values, close it, and then ask. */
typedef struct cli_tally {
    guint64 *pages[CLI_TALLY_PAGES];
    guint64 count;
    GArray *bins; /**< Of cli_tally_bin, rising, once closed. */
} cli_tally;

typedef struct cli_tally_bin {
    double value;
    guint64 count;
} cli_tally_bin;

/** Ignores NaN and the infinities. */
void cli_tally_add(cli_tally *tally, float value);
void cli_tally_close(cli_tally *tally);
void cli_tally_clear(cli_tally *tally);

/** The least value that `share` of them do not exceed. There must be one. */
double cli_tally_quantile(const cli_tally *tally, double share);
guint64 cli_tally_within(const cli_tally *tally, double least, double most);

/** The median distance from `centre`, as a standard deviation. `step` is 1 for whole numbers. */
double cli_tally_deviation(const cli_tally *tally, double centre, double step);
