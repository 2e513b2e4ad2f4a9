#include "cli/tune/playing.h"

#include "cli/support/progress.h"
#include "cli/tune/json.h"
#include "lib/base/format.h"

#include <string.h>

#define POLL_US 100000
#define UNTIMED_FRAME_US 100000
#define LONGEST_FRAME_US G_USEC_PER_SEC

static void copy_pixels(tune_shot *shot, const nz_image *frame)
{
    const nz_format *format = nz_format_find(frame->shape.format);
    const size_t width = frame->shape.width, sample = nz_sample_size(format->type);
    size_t size = 0;
    for (unsigned i = 0; i < NZ_MAX_PLANES; i++)
        size +=
            nz_format_row_bytes(format, i, width) * nz_format_rows(format, i, frame->shape.height);
    uint8_t *to = g_byte_array_set_size(shot->pixels, (guint)size)->data;
    shot->image = (nz_image){{format->name, width, frame->shape.height, frame->shape.flags}};
    for (unsigned i = 0; i < NZ_MAX_PLANES; i++) {
        const size_t row_bytes = nz_format_row_bytes(format, i, width);
        ptrdiff_t stride = frame->step ? frame->step * (ptrdiff_t)width : (ptrdiff_t)row_bytes;
        stride = frame->strides[i] ? frame->strides[i] : stride;
        if (!row_bytes || !frame->planes[i])
            continue;
        shot->image.planes[i] = to;
        for (size_t y = 0; y < nz_format_rows(format, i, frame->shape.height); y++) {
            const uint8_t *from = (const uint8_t *)frame->planes[i] + (ptrdiff_t)y * stride;
            for (size_t x = 0; frame->step && x < width; x++)
                memcpy(to + x * sample, from + (ptrdiff_t)x * frame->step, sample);
            if (!frame->step)
                memcpy(to, from, row_bytes);
            to += row_bytes;
        }
    }
}

static bool copy_record(GByteArray *bytes, nz_record record, GError **error)
{
    record.flags |= NZ_RECORD_NO_CHECKSUM;
    g_byte_array_set_size(bytes, (guint)nz_record_size(&record));
    return cli_check(nz_record_write(&record, bytes->data, bytes->len), error);
}

static bool leave_shot(tune_player *player, const nz_image *frame, const nz_record *blobs,
                       GError **error)
{
    tune_shot *shot = player->filling, *last = &player->last;
    const gint64 arrived_us = player->run->arrived_us;
    *shot = (tune_shot){.pixels = shot->pixels,
                        .list = shot->list,
                        .blobs = shot->blobs,
                        .serial = last->serial + 1,
                        .number = last->number,
                        .drops = last->drops,
                        .arrived_us = arrived_us,
                        .rate = last->rate,
                        .milliseconds = (double)(g_get_monotonic_time() - arrived_us) / 1000};
    if (!copy_record(shot->list, *nz_processor_list(player->run->processor), error) ||
        !copy_record(shot->blobs, *blobs, error))
        return false;
    copy_pixels(shot, frame);
    *last = *shot;
    g_mutex_lock(&player->lock);
    player->filling = player->latest;
    player->latest = shot;
    g_mutex_unlock(&player->lock);
    return true;
}

static bool process_again(tune_player *player, GError **error)
{
    const nz_image frame = player->last.image;
    const nz_record *blobs;
    player->run->arrived_us = g_get_monotonic_time();
    return cli_check(nz_process(player->run->processor, &frame, NULL, &blobs), error) &&
           leave_shot(player, &frame, blobs, error);
}

static bool can_read_again(const replay_input *input)
{
    return !input->is_stdin && (input->kind == REPLAY_FILE || input->kind == REPLAY_FOLDER);
}

/* Waits until the next frame is wanted. */
static bool hold(tune_player *player, GError **error)
{
    nzio_reading *reading = &player->run->files.reading;
    bool is_sound = true;
    g_mutex_lock(&player->lock);
    while (is_sound && !cli_interrupted()) {
        gint64 now_us = g_get_monotonic_time();
        bool is_held = player->has_ended || (player->is_paused && !player->wants_step);
        /* A JPEG is decoded as the rule calls for, so a still one is read again. */
        if (player->has_ended && !player->failure && can_read_again(&player->run->input) &&
            reading->wants_rgb != player->wants_rgb)
            break;
        if (!is_held && (player->is_paused || now_us >= player->due_us))
            break;
        if (is_held && player->is_stale) {
            player->is_stale = false;
            g_mutex_unlock(&player->lock);
            is_sound = process_again(player, error);
            g_mutex_lock(&player->lock);
        } else {
            g_cond_wait_until(&player->woken, &player->lock,
                              is_held ? now_us + POLL_US : player->due_us);
        }
    }
    player->wants_step = player->is_stale = false;
    reading->wants_rgb = player->wants_rgb;
    g_mutex_unlock(&player->lock);
    return is_sound;
}

static void count_frame(tune_player *player, uint64_t number)
{
    const replay_run *run = player->run;
    const gint64 elapsed_us = run->arrived_us - player->counted_us;
    bool is_recorded = tune_player_can_pause(player);
    player->last.number = is_recorded ? run->frames : number;
    if (!is_recorded && number > player->next_number)
        player->last.drops += number - player->next_number;
    player->next_number = number + 1;
    player->counted_frames++;
    if (elapsed_us < G_USEC_PER_SEC)
        return;
    if (player->counted_us)
        player->last.rate = (double)player->counted_frames * G_USEC_PER_SEC / (double)elapsed_us;
    player->counted_frames = 0;
    player->counted_us = run->arrived_us;
}

static bool see(replay_viewer *viewer, const nz_image *frame, const nz_record *list,
                const nz_record *blobs, GError **error)
{
    tune_player *player = (tune_player *)viewer;
    gint64 lasts_us =
        list->stamp.duration_ns > 0 ? list->stamp.duration_ns / 1000 : UNTIMED_FRAME_US;
    count_frame(player, list->stamp.frame);
    if (!leave_shot(player, frame, blobs, error))
        return false;
    /* A late frame is made up for, but a pause or a step is not. */
    const gint64 now_us = player->run->arrived_us;
    player->due_us =
        CLAMP(player->due_us, now_us - POLL_US, now_us) + MIN(lasts_us, LONGEST_FRAME_US);
    return !tune_player_can_pause(player) || player->has_ended || hold(player, error);
}

/* Returns whether there is to be another pass. */
static bool play_once(tune_player *player, const cli_args *args, GError **error)
{
    replay_run *run = player->run;
    replay_input *input = &run->input;
    bool is_first = player->last.serial == 0;
    run->frames = 0;
    if (!is_first) {
        nzio_source_close(g_steal_pointer(&input->source));
        input->name = input->path;
        input->source = nzio_source_open(input->path, error);
        if (!input->source)
            return false;
        nz_processor_restart(run->processor);
    }
    bool is_whole = replay_read(run, args, error);
    bool loops = run->frames > 1 && can_read_again(input);
    if (loops && g_error_matches(*error, NZIO_ERROR, NZ_ERROR_INCOMPLETE)) {
        if (is_first)
            cli_say("%s", (*error)->message);
        g_clear_error(error);
        return true;
    }
    return is_whole && loops;
}

bool tune_play(tune_player *player, const cli_args *args, GError **error)
{
    while (!cli_interrupted()) {
        g_autoptr(GError) failure = NULL;
        if (play_once(player, args, &failure))
            continue;
        if (player->last.serial == 0)
            return cli_pass_on(failure, error);
        if (cli_interrupted())
            break;
        if (failure)
            cli_say("holding the last frame, so that you can still save: %s", failure->message);
        g_mutex_lock(&player->lock);
        player->has_ended = player->is_stale = true;
        player->failure = failure ? g_strdup(failure->message) : NULL;
        g_mutex_unlock(&player->lock);
        while (!hold(player, NULL))
            cli_say("%s", nz_last_error());
        if (failure)
            return cli_pass_on(failure, error);
    }
    return true;
}

void tune_player_init(tune_player *player, replay_run *run)
{
    tune_shot *shots = player->shots;
    *player = (tune_player){.run = run, .filling = shots, .latest = shots + 1, .taken = shots + 2};
    player->wants_rgb = run->reading->wants_rgb;
    g_mutex_init(&player->lock);
    g_cond_init(&player->woken);
    for (size_t i = 0; i < G_N_ELEMENTS(player->shots); i++)
        shots[i] = (tune_shot){
            .pixels = g_byte_array_new(), .list = g_byte_array_new(), .blobs = g_byte_array_new()};
    replay_add_viewer(run, &player->viewer, see);
}

void tune_player_clear(tune_player *player)
{
    for (size_t i = 0; i < G_N_ELEMENTS(player->shots); i++) {
        g_byte_array_unref(player->shots[i].pixels);
        g_byte_array_unref(player->shots[i].list);
        g_byte_array_unref(player->shots[i].blobs);
    }
    g_mutex_clear(&player->lock);
    g_cond_clear(&player->woken);
    g_free(player->failure);
}

const tune_shot *tune_player_take(tune_player *player)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&player->lock);
    tune_shot *newer = player->latest;
    if (newer->serial > player->taken->serial) {
        player->latest = player->taken;
        player->taken = newer;
    }
    return player->taken;
}

bool tune_player_can_pause(const tune_player *player)
{
    return player->run->input.kind != REPLAY_CAMERA && player->run->input.kind != REPLAY_LAUNCH;
}

void tune_player_pause(tune_player *player, bool pauses, bool steps)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&player->lock);
    player->is_paused = pauses;
    player->wants_step = steps;
    g_cond_signal(&player->woken);
}

void tune_player_refresh(tune_player *player, const nz_settings *settings)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&player->lock);
    player->is_stale = true;
    player->wants_rgb = cli_goes_by_colour(settings);
    g_cond_signal(&player->woken);
}

void tune_player_describe(tune_player *player, GString *json)
{
    g_mutex_lock(&player->lock);
    const char *failure = player->failure, *state = player->is_paused ? "paused" : "playing";
    state = player->has_ended ? "still" : tune_player_can_pause(player) ? state : "live";
    g_mutex_unlock(&player->lock);
    json_text(json, "playing", state);
    json_text(json, "failure", failure);
}
