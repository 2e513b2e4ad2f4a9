#include "io/read/recording.h"

#include <glib.h>
#include <inttypes.h>

char *nzio_describe_gap(const nz_gap *gap)
{
    if (gap->is_tail)
        return g_strdup_printf("the end is cut short or damaged: skipped the last %" PRIu64
                               " bytes, from byte %" PRIu64 " (%s)",
                               gap->size, gap->offset, gap->reason);
    return g_strdup_printf("skipped %" PRIu64 " damaged bytes at byte %" PRIu64 " (%s)", gap->size,
                           gap->offset, gap->reason);
}
