#include "cli/commands/inspect/tally.h"

#include <math.h>
#include <string.h>

#define PAGE_BINS 4096
#define SIGN (1U << 23) /* of a float's top 24 bits, which pick its bin */
#define MAD_TO_DEVIATION 1.4826

void cli_tally_add(cli_tally *tally, float value)
{
    guint32 bits = 0;
    if (!isfinite(value))
        return;
    if (value != 0)
        memcpy(&bits, &value, sizeof bits);
    guint32 key = value < 0 ? ~bits >> 8 : bits >> 8 | SIGN;
    guint64 **page = &tally->pages[key / PAGE_BINS];
    if (!*page)
        *page = g_new0(guint64, PAGE_BINS);
    (*page)[key % PAGE_BINS]++;
    tally->count++;
}

void cli_tally_close(cli_tally *tally)
{
    tally->bins = g_array_new(FALSE, FALSE, sizeof(cli_tally_bin));
    for (guint32 page = 0; page < CLI_TALLY_PAGES; page++) {
        for (guint32 i = 0; tally->pages[page] && i < PAGE_BINS; i++) {
            guint32 key = page * PAGE_BINS + i, bits = (key & SIGN ? key ^ SIGN : ~key) << 8;
            float value;
            memcpy(&value, &bits, sizeof value);
            if (tally->pages[page][i])
                g_array_append_vals(tally->bins, &(cli_tally_bin){value, tally->pages[page][i]}, 1);
        }
    }
}

void cli_tally_clear(cli_tally *tally)
{
    for (size_t page = 0; page < CLI_TALLY_PAGES; page++)
        g_free(tally->pages[page]);
    g_clear_pointer(&tally->bins, g_array_unref);
}

static cli_tally_bin bin_at(const cli_tally *tally, guint index)
{
    return g_array_index(tally->bins, cli_tally_bin, index);
}

double cli_tally_quantile(const cli_tally *tally, double share)
{
    guint index = 0;
    for (guint64 below = bin_at(tally, 0).count;
         (double)below < share * (double)tally->count && index + 1 < tally->bins->len;)
        below += bin_at(tally, ++index).count;
    return bin_at(tally, index).value;
}

guint64 cli_tally_within(const cli_tally *tally, double least, double most)
{
    guint64 count = 0;
    for (guint i = 0; i < tally->bins->len; i++)
        if (bin_at(tally, i).value >= least && bin_at(tally, i).value <= most)
            count += bin_at(tally, i).count;
    return count;
}

/* A whole number stands for all that round to it, so noise of less than one level still shows. */
static double share_near(const cli_tally *tally, double centre, double reach, double step)
{
    double count = 0;
    for (guint i = 0; i < tally->bins->len; i++) {
        double distance = fabs(bin_at(tally, i).value - centre);
        double inside = step ? fmin(distance + step / 2, reach) - fmax(distance - step / 2, -reach)
                             : distance <= reach;
        count += (double)bin_at(tally, i).count * fmax(inside, 0);
    }
    return count / (double)tally->count;
}

double cli_tally_deviation(const cli_tally *tally, double centre, double step)
{
    if (tally->count == 0 || 10 * cli_tally_within(tally, centre, centre) >= 9 * tally->count)
        return 0;
    double low = 0, high = cli_tally_quantile(tally, 1) - cli_tally_quantile(tally, 0) + step;
    for (int halving = 0; halving < 60; halving++)
        *(share_near(tally, centre, (low + high) / 2, step) < 0.5 ? &low : &high) =
            (low + high) / 2;
    return MAD_TO_DEVIATION * low;
}
