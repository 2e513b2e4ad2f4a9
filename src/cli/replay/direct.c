#include "cli/replay/direct.h"

#include <string.h>

static bool fits(const replay_direct *direct, const nz_shape *shape)
{
    return direct->worker.compactor && strcmp(direct->shape.format, shape->format) == 0 &&
           direct->shape.width == shape->width && direct->shape.height == shape->height &&
           direct->shape.flags == shape->flags;
}

static bool start(replay_direct *direct, const nz_shape *shape, GError **error)
{
    replay_direct_stop(direct);
    direct->shape = *shape;
    direct->shape.format = g_intern_string(shape->format);
    return cli_compactor_start(&direct->worker, shape, direct->job->settings, error);
}

bool replay_direct_compact(replay_direct *direct, const nz_image *page, GError **error)
{
    if (!fits(direct, &page->shape) && !start(direct, &page->shape, error))
        return false;
    const nz_points *points = cli_compactor_run(&direct->worker, page, error);
    if (!points)
        return false;
    nz_record record = {
        .kind = NZ_RECORD_POINTS,
        .stamp = replay_still_stamp(direct->job),
        .points = *points,
    };
    return replay_take(direct->job, &record, error);
}

void replay_direct_stop(replay_direct *direct)
{
    const nz_compactor *compactor = direct->worker.compactor;
    if (!compactor)
        return;
    replay_usage usage = {
        .backend = (char *)nz_compactor_backend(compactor),
        .fallback = (char *)nz_compactor_fallback(compactor),
        .arena_bytes = nz_compactor_counter(compactor, "arena-bytes"),
        .copied = nz_compactor_counter(compactor, "frames-copied"),
        .uploaded = nz_compactor_counter(compactor, "frames-uploaded"),
    };
    replay_add_usage(direct->job, &usage);
    cli_compactor_stop(&direct->worker);
}
