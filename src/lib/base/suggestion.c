#include "lib/base/suggestion.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#define LONGEST_NAME 31

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t edits_between(const char *left, const char *right)
{
    size_t rows = strnlen(left, LONGEST_NAME), columns = strnlen(right, LONGEST_NAME);
    size_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t least = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            least = MIN(least,
                        cost[i - 1][j - 1] + (tolower((unsigned char)left[i - 1]) != right[j - 1]));
            if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1])
                least = MIN(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = least;
        }
    return cost[rows][columns];
}

void nz_suggest(nz_suggestion *nearest, const char *name)
{
    size_t allowed = 1 + strlen(name) / 5;
    size_t edits = edits_between(nearest->word, name);
    /* A name cut short, or with an ending added, is the last resort. */
    if (edits > allowed && strlen(nearest->word) >= 3 &&
        strncmp(name, nearest->word, MIN(strlen(name), strlen(nearest->word))) == 0)
        edits = allowed = LONGEST_NAME;
    if (edits <= allowed && (!nearest->best || edits < nearest->edits)) {
        nearest->best = name;
        nearest->edits = edits;
    }
}
