#include "cli/replay/blobs.h"

#include <stdio.h>

bool replay_blobs_configure(replay_blobs *blobs, const cli_args *args, GError **error)
{
    static const cli_option options[] = {REPLAY_BLOB_OPTIONS};
    *blobs = (replay_blobs){
        .is_wanted = cli_value(args, "blobs") != NULL,
        .connectivity = 8,
        .max_area = UINT32_MAX,
        .max_blobs = NZ_USUAL_MAX_BLOBS,
        .settings = args->settings,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        if (!blobs->is_wanted && cli_value(args, options[i].name))
            return CLI_WRONG_USAGE(error, "--%s needs --blobs", options[i].name);
    if (blobs->is_wanted && g_strcmp0(nz_settings_get(args->settings, "coords"), "none") == 0)
        return CLI_WRONG_USAGE(error, "--blobs needs the points' places; leave out --coords none");

    const char *connectivity = cli_value(args, "connectivity");
    if (g_strcmp0(connectivity, "4") == 0)
        blobs->connectivity = 4;
    else if (connectivity && g_strcmp0(connectivity, "8") != 0)
        return CLI_WRONG_USAGE(error, "--connectivity is '%s' but must be 4 or 8", connectivity);
    return cli_integer(args, "min-area", 0, UINT32_MAX, &blobs->min_area, error) &&
           cli_integer(args, "max-area", blobs->min_area, UINT32_MAX, &blobs->max_area, error) &&
           cli_integer(args, "max-blobs", 0, UINT32_MAX, &blobs->max_blobs, error);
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
    if (!cli_check(nz_blobs_create(points->width, points->height, (uint32_t)blobs->max_blobs,
                                   blobs->settings, &blobs->finder),
                   error))
        return false;
    blobs->arena_bytes = MAX(blobs->arena_bytes, nz_blobs_plan(blobs->finder)->total_bytes);
    return cli_check(nz_blobs_set_connectivity(blobs->finder, (uint32_t)blobs->connectivity),
                     error) &&
           cli_check(nz_blobs_set_area(blobs->finder, (uint32_t)blobs->min_area,
                                       (uint32_t)blobs->max_area),
                     error);
}

bool replay_blobs_find(replay_blobs *blobs, const nz_record *list, nz_record *found, GError **error)
{
    *found = (nz_record){NZ_RECORD_BLOBS, .stamp = list->stamp};
    if (!prepare(blobs, &list->points, error) ||
        !cli_check(nz_blobs_find(blobs->finder, &list->points, &found->points), error))
        return false;
    blobs->found += found->points.count;
    blobs->lost += found->points.total - found->points.count;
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
