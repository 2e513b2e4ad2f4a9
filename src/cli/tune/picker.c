#include "cli/tune/picker.h"

#define SIDE 128U /* A larger rectangle is sampled. */
#define PATCH_PIXELS ((size_t)SIDE * SIDE)

static size_t patch_count(const tune_board *board)
{
    return board->counts[0] + board->counts[1];
}

static cli_rectangle *add_patch(tune_board *board, const cli_channels *frame, bool is_background)
{
    const size_t above = patch_count(board);
    board->pixels.is_colour = true;
    for (int i = 0; i < 3; i++) {
        cli_samples *channel = &board->pixels.each[i];
        channel->shape = (nz_shape){frame->each[0].shape.format, SIDE, (above + 1) * SIDE};
        channel->values = g_renew(float, channel->values, (above + 1) * PATCH_PIXELS);
    }
    cli_rectangle *patch = &board->patches[is_background][board->counts[is_background]++];
    *patch = (cli_rectangle){0, above * SIDE};
    return patch;
}

static void copy_pixel(tune_board *board, size_t to, const cli_channels *frame, size_t from)
{
    for (int i = 0; i < 3; i++)
        board->pixels.each[i].values[to] = frame->each[i].values[from];
}

static void add_area(tune_board *board, const cli_channels *frame, cli_rectangle area,
                     bool is_background)
{
    cli_rectangle *patch = add_patch(board, frame, is_background);
    patch->width = MIN(area.width, SIDE);
    patch->height = MIN(area.height, SIDE);
    for (size_t y = 0; y < patch->height; y++)
        for (size_t x = 0; x < patch->width; x++)
            copy_pixel(board, (patch->y + y) * SIDE + x, frame,
                       (area.y + y * area.height / patch->height) * frame->each[0].shape.width +
                           area.x + x * area.width / patch->width);
}

/* A class that was typed or loaded starts from its range, and the pixels that it now holds. */
static void add_held_pixels(tune_board *board, const cli_channels *frame, const nz_class *colours)
{
    const nz_shape *shape = &frame->each[0].shape;
    board->start = *colours;
    board->has_start = true;
    g_autoptr(GArray) held = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t at = 0; at < shape->width * shape->height; at++)
        if (cli_count_class(frame, colours,
                            (cli_rectangle){at % shape->width, at / shape->width, 1, 1}))
            g_array_append_val(held, at);
    if (held->len == 0)
        return;
    cli_rectangle *patch = add_patch(board, frame, false);
    patch->width = patch->height = SIDE;
    for (size_t i = 0; i < PATCH_PIXELS; i++)
        copy_pixel(board, (size_t)patch->y * SIDE + i, frame,
                   g_array_index(held, size_t, i * held->len / PATCH_PIXELS));
}

static bool is_board_of(const tune_board *board, const nz_class *colours)
{
    return g_str_equal(board->range.text, cli_class_text(colours).text);
}

/* The board that gave this class, or else an empty one in place of one that is out of use. */
static tune_board *find_board(tune_picker *picker, const nz_class *classes, size_t count,
                              size_t index)
{
    tune_board *spare = picker->boards;
    for (tune_board *board = spare; board < picker->boards + NZ_MAX_CLASSES; board++) {
        bool is_used = false;
        if (index < count && is_board_of(board, &classes[index]))
            return board;
        for (size_t i = 0; i < count; i++)
            is_used |= is_board_of(board, &classes[i]);
        spare = is_used ? spare : board;
    }
    cli_channels_clear(&spare->pixels);
    *spare = (tune_board){0};
    return spare;
}

static bool refine(tune_board *board, const cli_channels *frame, cli_rectangle area,
                   bool is_background, nz_class *colours, GError **error)
{
    const nz_shape *shape = &frame->each[0].shape;
    if ((uint64_t)area.x + area.width > shape->width ||
        (uint64_t)area.y + area.height > shape->height)
        return CLI_WRONG_USAGE(error, "the rectangle does not lie within the frame");
    if (is_background && board->counts[0] == 0)
        return CLI_WRONG_USAGE(error, "pick the thing first, and then its background");
    if (patch_count(board) == TUNE_MOST_PATCHES)
        return CLI_WRONG_USAGE(error, "a class takes %d samples; remove it, and pick it anew",
                               TUNE_MOST_PATCHES);
    add_area(board, frame, area, is_background);
    nz_class picked;
    if (!cli_pick_from(board->has_start ? &board->start : NULL, &board->pixels, board->patches[0],
                       board->counts[0], board->patches[1], board->counts[1], &picked, error))
        return false;
    g_strlcpy(picked.name, colours->name, sizeof picked.name);
    *colours = picked;
    board->range = cli_class_text(colours);
    return true;
}

char *tune_pick(tune_picker *picker, const nz_settings *settings, const cli_channels *frame,
                cli_rectangle area, size_t index, bool is_background, GError **error)
{
    nz_class classes[NZ_MAX_CLASSES] = {0};
    size_t count = nz_settings_get_classes(settings, classes);
    index = MIN(index, count);
    if (!frame->is_colour || index == NZ_MAX_CLASSES) {
        (void)CLI_WRONG_USAGE(error, "%s",
                              frame->is_colour ? "there can be 8 classes; remove one first"
                                               : "this frame has no colours; set min or max");
        return NULL;
    }
    tune_board *board = find_board(picker, classes, count, index);
    if (index < count && patch_count(board) == 0)
        add_held_pixels(board, frame, &classes[index]);
    if (!refine(board, frame, area, is_background, &classes[index], error))
        return NULL;
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < MAX(count, index + 1); i++)
        g_string_append_printf(text, "%s%s%s%s", i ? "," : "", classes[i].name,
                               *classes[i].name ? "=" : "", cli_class_text(&classes[i]).text);
    return g_string_free(text, FALSE);
}

void tune_picker_clear(tune_picker *picker)
{
    for (size_t i = 0; i < NZ_MAX_CLASSES; i++)
        cli_channels_clear(&picker->boards[i].pixels);
}
