/* nonzero plan: the memory that a job would take. */
#include "cli/support/file_flags.h"
#include "cli/support/processing.h"

#include <nonzero/blobs.h>
#include <stdio.h>

static void print_items(const nz_plan *plan)
{
    for (size_t i = 0; i < plan->item_count; i++) {
        const nz_plan_item *item = &plan->items[i];
        uint64_t bytes = item->count * item->bytes_each;
        printf("%-24s %-8s %5s %15s %15s %11s\n", item->name, item->memory,
               cli_count(item->count).text, cli_count(item->bytes_each).text, cli_count(bytes).text,
               cli_size(bytes).text);
    }
}

static void print_plan(const nz_shape *shape, const nz_plan *plan, const nz_plan *blobs)
{
    uint64_t total = plan->total_bytes + blobs->total_bytes;
    printf("%" G_GUINT64_FORMAT "x%" G_GUINT64_FORMAT " %s on %s, in %s memory\n\n", shape->width,
           shape->height, shape->format, plan->backend, plan->memory);
    printf("%-24s %-8s %5s %15s %15s %11s\n", "item", "memory", "count", "bytes each", "bytes",
           "size");
    print_items(plan);
    print_items(blobs);
    printf("%-55s %15s %11s\n", "total", cli_count(total).text, cli_size(total).text);
}

/* With backend=auto, where the frames lie may decide. */
static void print_choice(nz_shape shape, const nz_settings *settings, const nz_plan *plan)
{
    nz_plan other;
    shape.flags ^= NZ_SHAPE_ORDINARY_MEMORY;
    if (nz_plan_compactor(&shape, settings, &other) == NZ_OK && other.backend != plan->backend)
        cli_say("backend=auto takes CUDA for frames in slots, and the CPU for frames in ordinary "
                "memory (--frame-slots 0), where it is estimated to be faster");
}

static bool run_plan(const cli_args *args, GError **error)
{
    const char *format = cli_value(args, "format");
    nz_shape shape = {.format = format ? format : "GRAY8"};
    /* The library knows the limits, and names the one that a size breaks. */
    if (!cli_integer(args, "width", 0, UINT64_MAX, &shape.width, error) ||
        !cli_integer(args, "height", 0, UINT64_MAX, &shape.height, error))
        return false;
    g_auto(cli_files) files;
    cli_files_init(&files, args);
    nz_record_kind kind;
    if (!cli_choose_kind(args, &kind, error) || !cli_files_load_tables(&files, NULL, error))
        return false;

    if (nz_settings_get_number(args->settings, "frame-slots") == 0)
        shape.flags = NZ_SHAPE_ORDINARY_MEMORY;
    nz_plan plan = {0}, blobs = {0};
    nz_status status = nz_plan_compactor(&shape, args->settings, &plan);
    if (status == NZ_OK && kind == NZ_RECORD_BLOBS)
        status = nz_plan_blobs(shape.width, shape.height, args->settings, &blobs);
    if (status == NZ_OK || (status == NZ_ERROR_LIMIT && plan.item_count > 0))
        print_plan(&shape, &plan, &blobs);
    if (status == NZ_OK)
        print_choice(shape, args->settings, &plan);
    return cli_check(status, error);
}

const cli_command cli_plan = {
    .name = "plan",
    .summary = "list the memory that a job would take",
    .description = "Prints each item that a compactor would allocate for frames of this size and "
                   "format, and allocates none of it. A plan above --memory-limit is printed, and "
                   "then refused. With --frame-slots 0, it is for frames in ordinary memory.",
    .example = "--width 1920 --height 1080 --format NV12 --capacity 50000",
    .options = {{"width", "W", "Pixels in a row", .required = true},
                {"height", "H", "Rows in a frame", .required = true},
                {"format", "F",
                 "A GStreamer format such as GRAY8 (the default), NV12 or rggb, or one of uint8, "
                 "uint16, int32 and float32"},
                {"blobs", NULL, "Add the memory for finding blobs"},
                CLI_READING_OPTIONS,
                CLI_PRESET_OPTION},
    .stages = CLI_COMPACTOR | CLI_BLOBS,
    .only_plans = true,
    .run = run_plan,
};
