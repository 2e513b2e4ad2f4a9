#include "cli/replay/blobs.h"

#include <stdio.h>

bool replay_blobs_configure(replay_blobs *blobs, const cli_args *args, GError **error)
{
    /* A preset alone never turns points into blobs, but --rows does. */
    bool by_row = args->blob_flag && nz_settings_get_number(args->settings, "rows") != 0;
    *blobs =
        (replay_blobs){.is_wanted = by_row || cli_value(args, "blobs"), .settings = args->settings};
    if (!blobs->is_wanted && args->blob_flag)
        return CLI_WRONG_USAGE(error, "--%s needs --blobs", args->blob_flag);
    if (blobs->is_wanted && g_strcmp0(nz_settings_get(args->settings, "coords"), "none") == 0)
        return CLI_WRONG_USAGE(error, "--%s needs the points' places; leave out --coords none",
                               by_row ? "rows" : "blobs");

    double least = nz_settings_get_number(args->settings, "min-area");
    double most = nz_settings_get_number(args->settings, "max-area");
    return !blobs->is_wanted || least <= MAX(most, 1) ||
           CLI_WRONG_USAGE(error, "--max-area is %.0f, but --min-area is %.0f", most, least);
}

void replay_blobs_clear(replay_blobs *blobs)
{
    g_clear_pointer(&blobs->finder, nz_blobs_destroy);
}

static bool prepare(replay_blobs *blobs, const nz_points *points, GError **error)
{
    if (blobs->finder && blobs->width == points->width && blobs->height == points->height)
        return true;
    replay_blobs_clear(blobs);
    blobs->width = points->width;
    blobs->height = points->height;
    if (!cli_check(nz_blobs_create(points->width, points->height, blobs->settings, &blobs->finder),
                   error))
        return false;
    blobs->arena_bytes = MAX(blobs->arena_bytes, nz_blobs_plan(blobs->finder)->total_bytes);
    return true;
}

bool replay_blobs_find(replay_blobs *blobs, const nz_record *list, nz_record *found, GError **error)
{
    if (list->kind != NZ_RECORD_POINTS)
        return NZIO_FAIL(error, NZ_ERROR_DATA,
                         "--blobs and --rows need points, but the records already hold blobs");
    *found = (nz_record){NZ_RECORD_BLOBS, .stamp = list->stamp};
    if (!prepare(blobs, &list->points, error) ||
        !cli_check(nz_blobs_find(blobs->finder, &list->points, &found->blobs), error))
        return false;
    blobs->found += found->blobs.count;
    blobs->lost += found->blobs.total - found->blobs.count;
    return true;
}

void replay_blobs_print(const replay_blobs *blobs, uint64_t frames)
{
    fprintf(stderr, "blobs      %s (%.1f a frame), in a plan of %s", cli_count(blobs->found).text,
            (double)blobs->found / (double)frames, cli_size(blobs->arena_bytes).text);
    if (blobs->lost)
        fprintf(stderr, "; %s more did not fit, so raise --max-blobs", cli_count(blobs->lost).text);
    fputc('\n', stderr);
}
