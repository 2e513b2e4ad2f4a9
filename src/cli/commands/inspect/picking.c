#include "cli/commands/inspect/picking.h"

#include <stdio.h>

static bool see(replay_viewer *viewer, const nz_image *frame, G_GNUC_UNUSED const nz_record *list,
                G_GNUC_UNUSED const nz_record *result, GError **error)
{
    cli_picking *picking = (cli_picking *)viewer;
    return cli_channels_read(&picking->frame, frame, picking->settings, error);
}

bool cli_picking_open(cli_picking *picking, const cli_args *args, replay_run *run, GError **error)
{
    for (guint i = 0; i < args->flags->len; i++) {
        const cli_flag *flag = &g_array_index(args->flags, cli_flag, i);
        if (!g_str_equal(flag->name, "pick"))
            continue;
        if (picking->count == NZ_MAX_CLASSES)
            return CLI_WRONG_USAGE(error, "--pick may be given %d times, once for each class",
                                   NZ_MAX_CLASSES);
        if (!cli_rectangle_parse(flag->value, &picking->areas[picking->count++]))
            return CLI_WRONG_USAGE(error,
                                   "--pick is '%s' but must be X,Y,W,H in whole pixels, with a "
                                   "width and a height of at least 1",
                                   flag->value);
    }
    picking->settings = args->settings;
    replay_add_viewer(run, &picking->viewer, see);
    return true;
}

bool cli_picking_print(const cli_picking *picking, GError **error)
{
    const cli_channels *frame = &picking->frame;
    const cli_rectangle whole = {0, 0, frame->each[0].shape.width, frame->each[0].shape.height};
    nz_class classes[NZ_MAX_CLASSES];
    for (size_t i = 0; i < picking->count; i++)
        if (!cli_pick(frame, &picking->areas[i], 1, NULL, 0, &classes[i], error))
            return false;
    for (size_t i = 0; i < picking->count; i++)
        printf("%s%c", cli_class_text(&classes[i]).text, i + 1 < picking->count ? ',' : '\n');
    for (size_t i = 0; i < picking->count; i++) {
        const cli_rectangle area = picking->areas[i];
        uint64_t inside = cli_count_class(frame, &classes[i], area);
        uint64_t outside = cli_count_class(frame, &classes[i], whole) - inside;
        printf("class %zu    keeps %.3g%% of its rectangle, and %s pixels elsewhere (%.3g%% of the "
               "frame)\n",
               i + 1, 100.0 * (double)inside / area.width / area.height, cli_count(outside).text,
               100.0 * (double)outside / whole.width / whole.height);
    }
    return true;
}

void cli_picking_clear(cli_picking *picking)
{
    cli_channels_clear(&picking->frame);
}
