/* nonzero bench: each back end and kind of memory on this machine. */
#include "cli/support/command.h"
#include "cli/support/timing.h"
#include "io/read/tables.h"

#include <stdio.h>

#define LEAST_RATE 0.1
#define MOST_RATE 100000

static bool take_pace(const cli_args *args, cli_pace *pace, GError **error)
{
    const char *rate = cli_value(args, "rate");
    *pace = (cli_pace){.seconds = rate ? 4 : 0.25};
    if (!cli_integer(args, "frames", 1, CLI_MOST_TIMED_FRAMES, &pace->frames, error) ||
        !cli_number(args, "rate", &pace->rate, error))
        return false;
    return !rate || (pace->rate >= LEAST_RATE && pace->rate <= MOST_RATE) ||
           CLI_WRONG_USAGE(error, "--rate is %s but must be from %g to %d frames a second", rate,
                           LEAST_RATE, MOST_RATE);
}

static bool run_bench(const cli_args *args, GError **error)
{
    const char *format = cli_value(args, "format");
    nz_shape shape = {format ? format : "GRAY8", 1920, 1080};
    cli_pace pace;
    if (!cli_integer(args, "width", 1, UINT16_MAX, &shape.width, error) ||
        !cli_integer(args, "height", 1, UINT16_MAX, &shape.height, error) ||
        !take_pace(args, &pace, error))
        return false;

    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(nzio_tables) tables = nzio_tables_load(args->settings, error);
    if (!tables || !cli_time_backends(&shape, args->settings, pace, text, error))
        return false;
    fputs(text->str, stdout);
    return true;
}

const cli_command cli_bench = {
    .name = "bench",
    .summary = "time the back ends on this machine, and name the fastest",
    .description = "Times each back end and kind of memory with your settings, on frames of noise "
                   "at several densities, from writing the frame to the finished record. It says "
                   "whether backend=auto takes the faster one, and ends with the fastest, as "
                   "settings for an element or a preset. doctor --report times NVMM.\n"
                   "With --rate, frames come as a camera's do, and the CPU and the GPU idle "
                   "between them. It then gives the median and the 99th percentile of the latency, "
                   "and the CPU time of all threads.",
    .example = "--width 1280 --height 720 --format NV12 --min 200",
    .options = {{"width", "W", "Pixels in a row; 1920 by default"},
                {"height", "H", "Rows in a frame; 1080 by default"},
                {"format", "F", "A format such as GRAY8 (the default), NV12 or YUY2"},
                {"rate", "FPS", "Frames a second; by default they come back to back"},
                {"frames", "N",
                 "How many frames to time for each figure; by default a quarter of a second's, or "
                 "with --rate four seconds'"},
                CLI_PRESET_OPTION},
    .stages = CLI_COMPACTOR,
    .run = run_bench,
};
