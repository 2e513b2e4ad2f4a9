/* nonzero bench: each back end and kind of memory on this machine. */
#include "cli/support/command.h"
#include "cli/support/timing.h"
#include "io/read/tables.h"

#include <stdio.h>

static bool run_bench(const cli_args *args, GError **error)
{
    const char *format = cli_value(args, "format");
    nz_shape shape = {format ? format : "GRAY8", 1920, 1080};
    uint64_t frames = 0;
    if (!cli_integer(args, "width", 1, UINT16_MAX, &shape.width, error) ||
        !cli_integer(args, "height", 1, UINT16_MAX, &shape.height, error) ||
        !cli_integer(args, "frames", 1, CLI_MOST_TIMED_FRAMES, &frames, error))
        return false;

    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(nzio_tables) tables = nzio_tables_load(args->settings, error);
    if (!tables || !cli_time_backends(&shape, args->settings, (unsigned)frames, text, error))
        return false;
    fputs(text->str, stdout);
    return true;
}

const cli_command cli_bench = {
    .name = "bench",
    .summary = "time the back ends on this machine, and name the fastest",
    .description = "Times each back end and kind of memory with your settings, on frames of noise "
                   "at several densities, from writing the frame to the finished record. It ends "
                   "with the fastest, as settings for an element or a preset. Frames are in "
                   "ordinary memory; doctor --report times NVMM.",
    .example = "--width 1280 --height 720 --format NV12 --min 200",
    .options = {{"width", "W", "Pixels in a row; 1920 by default"},
                {"height", "H", "Rows in a frame; 1080 by default"},
                {"format", "F", "A format such as GRAY8 (the default), NV12 or YUY2"},
                {"frames", "N",
                 "How many frames to time; by default up to 128 MiB of them, to outgrow the cache"},
                CLI_PRESET_OPTION},
    .stages = CLI_COMPACTOR,
    .run = run_bench,
};
