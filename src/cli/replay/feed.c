#include "cli/replay/feed.h"

#include "cli/support/progress.h"

bool replay_feed(replay_run *run, replay_next_frame next, void *source, GError **error)
{
    while (!replay_has_enough(run)) {
        nzio_frame frame;
        const nz_record *record;
        if (!next(source, &frame, error)) {
            /* Ctrl-C also ends whatever writes to our pipe, which is not worth an error. */
            if (cli_interrupted())
                g_clear_error(error);
            return !*error;
        }
        if (!frame.image)
            break;
        nz_stamp stamp = {run->frames, frame.time_ns, frame.duration_ns, NZ_TIME_NONE};
        run->arrived_us = g_get_monotonic_time();
        run->permille = (int)(frame.progress * 1000);
        if (!cli_check(nz_process(run->processor, frame.image, &stamp, &record), error) ||
            !replay_take(run, frame.image, record, error))
            return false;
    }
    return true;
}
