#include "cli/tune/requests.h"

#include "cli/tune/adjusting.h"
#include "cli/tune/json.h"
#include "cli/tune/saving.h"
#include "io/write/marks.h"

extern const unsigned char tune_page_html[], tune_page_css[], tune_page_js[];

/** Adds members to the reply. If it fails, the reply is the error alone. */
typedef bool action(tune_session *session, const tune_request *request, GString *json,
                    GError **error);

static const char *word(const tune_request *request, const char *name)
{
    const char *value = g_hash_table_lookup(request->query, name);
    return value ? value : "";
}

static uint64_t number(const tune_request *request, const char *name)
{
    return g_ascii_strtoull(word(request, name), NULL, 10);
}

static bool get_state(tune_session *session, G_GNUC_UNUSED const tune_request *request,
                      GString *json, G_GNUC_UNUSED GError **error)
{
    nz_class classes[NZ_MAX_CLASSES];
    size_t count = nz_settings_get_classes(session->settings, classes);
    json_number(json, "revision", (double)session->revision);
    json_text(json, "input", session->args->operands[0]);
    json_text(json, "save", cli_value(session->args, "save"));
    tune_describe_settings(session->args->command, session->settings, json);
    tune_describe_controls(session->player.run, json);
    json_add(json, "classes", "[");
    for (size_t i = 0; i < count; i++) {
        json_add(json, NULL, "{");
        json_text(json, "name", classes[i].name);
        json_text(json, "range", cli_class_text(&classes[i]).text);
        g_string_append_c(json, '}');
    }
    json_add(g_string_append_c(json, ']'), "palette", "[");
    for (int i = 0; i < NZIO_CLASS_COLOURS; i++)
        json_number(json, NULL, nzio_class_colour(i));
    g_string_append_c(json, ']');
    return true;
}

/* The page asks for each frame, so a slow one only sees fewer. */
static bool get_frame(tune_session *session, const tune_request *request, GString *json,
                      GError **error)
{
    const tune_shot *shot = tune_player_take(&session->player);
    const uint64_t after = number(request, "after");
    json_number(json, "revision", (double)session->revision);
    tune_player_describe(&session->player, json);
    /* A page that has a picture is spared those that a change has outdated. */
    if (shot->serial <= after || (after && shot->arrived_us < session->changed_us))
        return true;
    if (!tune_view_show(&session->view, shot, session->settings, error))
        return false;
    json_add(json, "frame", "{");
    g_string_append_c(g_string_append(json, session->view.json->str), '}');
    return true;
}

static bool get_pixel(tune_session *session, const tune_request *request, GString *json,
                      G_GNUC_UNUSED GError **error)
{
    tune_view_probe(&session->view, number(request, "x"), number(request, "y"), json);
    return true;
}

static bool post_play(tune_session *session, const tune_request *request,
                      G_GNUC_UNUSED GString *json, G_GNUC_UNUSED GError **error)
{
    bool steps = g_str_equal(word(request, "action"), "step");
    tune_player_pause(&session->player, steps || g_str_equal(word(request, "action"), "pause"),
                      steps);
    return true;
}

static bool post_save(tune_session *session, G_GNUC_UNUSED const tune_request *request,
                      GString *json, GError **error)
{
    return tune_save(session->args, &session->player.run->input, session->settings, json, error);
}

static bool edit_settings(tune_session *session, const tune_request *request, nz_settings *draft,
                          GError **error)
{
    GHashTableIter pairs;
    void *name, *text;
    g_hash_table_iter_init(&pairs, request->query);
    while (g_hash_table_iter_next(&pairs, &name, &text))
        if (!tune_set(session->args->command, draft, name, text, error))
            return false;
    return true;
}

static bool edit_classes(tune_session *session, const tune_request *request, nz_settings *draft,
                         GError **error)
{
    /* Beside classes, these would test a class's number, and so keep nothing. */
    static const char *const replaced[] = {"min",        "max",     "sigma", "hue",
                                           "saturation", "channel", "shift", "invert"};
    cli_rectangle area;
    if (!session->view.serial || !cli_rectangle_parse(word(request, "area"), &area))
        return CLI_WRONG_USAGE(error, "a pick needs a frame, and an area of it as X,Y,W,H");
    size_t index = *word(request, "class") ? number(request, "class") : NZ_MAX_CLASSES;
    g_autofree char *classes = tune_pick(&session->picker, draft, &session->view.channels, area,
                                         index, number(request, "background"), error);
    for (size_t i = 0; !nz_settings_get(draft, "classes") && i < G_N_ELEMENTS(replaced); i++)
        (void)nz_settings_set(draft, replaced[i], NULL);
    return classes && cli_check(nz_settings_set(draft, "classes", classes), error);
}

static bool post_change(tune_session *session, const tune_request *request, GString *json,
                        GError **error)
{
    replay_run *run = session->player.run;
    g_autoptr(nz_settings) draft = NULL;
    /* Only a frame can show whether a value suits it. */
    if (tune_player_take(&session->player)->serial == 0)
        return CLI_WRONG_USAGE(error, "no frame has come yet");
    if (!cli_check(nz_settings_copy(session->settings, &draft), error))
        return false;
    bool is_drafted =
        g_str_equal(request->path, "set") ? edit_settings(session, request, draft, error)
        : g_str_equal(request->path, "pick")
            ? edit_classes(session, request, draft, error)
            : tune_set_control(run, draft, word(request, "name"), word(request, "value"), error);
    if (!is_drafted || !tune_apply(run, session->settings, draft, error))
        return false;
    cli_samples_clear(&session->view.signals);
    nz_settings_destroy(session->settings);
    session->settings = g_steal_pointer(&draft);
    session->revision++;
    session->changed_us = g_get_monotonic_time();
    tune_player_refresh(&session->player, session->settings);
    return get_state(session, request, json, error);
}

static const struct {
    const char *path;
    bool is_post;
    action *act;
    const char *type;
    const unsigned char *file;
} answers[] = {
    {"", .type = "text/html; charset=utf-8", .file = tune_page_html},
    {"page.css", .type = "text/css; charset=utf-8", .file = tune_page_css},
    {"page.js", .type = "text/javascript; charset=utf-8", .file = tune_page_js},
    {"state", false, get_state},
    {"frame", false, get_frame},
    {"pixel", false, get_pixel},
    {"play", true, post_play},
    {"save", true, post_save},
    {"set", true, post_change},
    {"pick", true, post_change},
    {"control", true, post_change},
};

void tune_handle(void *context, const tune_request *request, tune_reply *reply)
{
    g_autoptr(GError) error = NULL;
    size_t i = 0;
    while (i < G_N_ELEMENTS(answers) &&
           !(g_str_equal(answers[i].path, request->path) && answers[i].is_post == request->is_post))
        i++;
    bool is_known = i < G_N_ELEMENTS(answers);
    if (is_known && answers[i].file) {
        reply->type = answers[i].type;
        g_string_assign(reply->body, (const char *)answers[i].file);
        return;
    }
    if (!is_known || !answers[i].act(context, request, g_string_assign(reply->body, "{"), &error)) {
        reply->status = is_known ? 422 : 404;
        json_text(g_string_assign(reply->body, "{"), "error",
                  is_known ? error->message : "there is no such request");
    }
    g_string_append_c(reply->body, '}');
}
