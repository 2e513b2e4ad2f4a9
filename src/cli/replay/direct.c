#include "cli/replay/direct.h"

#include "cli/support/samples.h"

static void advise(const replay_direct *direct)
{
    for (const char *hint; (hint = nz_hint_text(nz_compactor_take_hint(direct->worker.compactor)));)
        replay_advise(direct->job, hint);
}

static bool start(replay_direct *direct, const nz_shape *shape, GError **error)
{
    replay_direct_stop(direct);
    direct->shape = *shape;
    direct->shape.format = g_intern_string(shape->format);
    g_autoptr(nz_settings) settings = NULL;
    return cli_check(nz_settings_copy(direct->job->settings, &settings), error) &&
           (!direct->has_left_gpu ||
            cli_check(nz_settings_set(settings, "backend", "cpu"), error)) &&
           cli_compactor_start(&direct->worker, shape, settings, error);
}

/* As nzcompact does, backend=auto outlives its GPU. */
static const nz_points *run(replay_direct *direct, const nz_image *frame, GError **error)
{
    g_autoptr(GError) fault = NULL;
    const nz_points *points = cli_compactor_run(&direct->worker, frame, &fault);
    if (points)
        return points;
    if (!g_str_has_prefix(nz_compactor_backend(direct->worker.compactor), "cuda") ||
        !g_str_equal(nz_settings_get(direct->job->settings, "backend"), "auto") ||
        (fault->code != NZ_ERROR_DEVICE && fault->code != NZ_ERROR_MEMORY)) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return NULL;
    }
    cli_say("going on with the CPU: %s", fault->message);
    direct->has_left_gpu = true;
    return start(direct, &frame->shape, error) ? cli_compactor_run(&direct->worker, frame, error)
                                               : NULL;
}

bool replay_direct_compact(replay_direct *direct, const nz_image *frame, nz_stamp stamp,
                           GError **error)
{
    bool fits = direct->worker.compactor && cli_same_shape(&direct->shape, &frame->shape);
    if (!fits && !start(direct, &frame->shape, error))
        return false;
    const nz_points *points = run(direct, frame, error);
    if (!points)
        return false;
    advise(direct);
    nz_record record = {
        .kind = NZ_RECORD_POINTS,
        .stamp = stamp,
        .points = *points,
    };
    return replay_take(direct->job, &record, error);
}

void replay_direct_end(replay_direct *direct)
{
    if (!direct->worker.compactor)
        return;
    nz_compactor_end_input(direct->worker.compactor);
    advise(direct);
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
