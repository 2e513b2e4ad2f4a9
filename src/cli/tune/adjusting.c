#include "cli/tune/adjusting.h"

#include "camera/controls.h"
#include "cli/tune/json.h"

#include <inttypes.h>
#include <string.h>

#define MOST_MENU_ITEMS 64

bool tune_names_a_file(const nz_setting *setting)
{
    return setting->type == NZ_SETTING_PATH || setting->type == NZ_SETTING_TABLE;
}

bool tune_set(const cli_command *command, nz_settings *settings, const char *name, const char *text,
              GError **error)
{
    const nz_setting *setting = cli_find_setting(command, name);
    if (!setting)
        return CLI_WRONG_USAGE(error, "there is no setting '%.80s'", name);
    if (tune_names_a_file(setting))
        return CLI_WRONG_USAGE(error, "the page cannot name a file; start tune with --%s", name);
    if (!g_regex_match_simple("^[ -~]*\\z", text, G_REGEX_RAW, 0))
        return CLI_WRONG_USAGE(error, "%s must be one line of ASCII text", name);
    return cli_check(nz_settings_set(settings, name, *text ? text : NULL), error);
}

static nz_camera *open_camera(const replay_run *run, GError **error)
{
    if (run->input.kind == REPLAY_CAMERA)
        return nz_camera_open(run->input.path, error);
    (void)CLI_WRONG_USAGE(error, "controls are for a camera, such as /dev/video0");
    return NULL;
}

static bool holds_a_value(const nz_camera_control *control)
{
    return control->type != V4L2_CTRL_TYPE_BUTTON &&
           !(control->flags & (V4L2_CTRL_FLAG_READ_ONLY | V4L2_CTRL_FLAG_WRITE_ONLY));
}

/* What an automatic control has just let go of is stored too, and what it has taken is dropped. */
bool tune_set_control(const replay_run *run, nz_settings *settings, const char *name,
                      const char *value, GError **error)
{
    g_autoptr(nz_camera) camera = open_camera(run, error);
    nz_camera_control each = {0};
    if (!camera)
        return false;
    if (!nz_camera_control_find(camera, name, &each) || !holds_a_value(&each) || strchr(value, ','))
        return CLI_WRONG_USAGE(error, "the camera has no control '%.80s' that takes that", name);
    const char *stored = nz_settings_get(settings, "controls");
    g_autoptr(GString) names = g_string_new(NULL);
    g_string_printf(names, "%s=,%s", name, stored ? stored : "");
    for (each = (nz_camera_control){0}; nz_camera_control_next(camera, &each);)
        if (each.flags & V4L2_CTRL_FLAG_INACTIVE)
            g_string_append_printf(names, ",%s=", each.name);
    g_autofree char *change = g_strdup_printf("%s=%s", name, value);
    if (!nz_camera_controls_set(camera, change, error))
        return false;

    g_autoptr(GString) text = g_string_new(NULL);
    for (each = (nz_camera_control){0}; nz_camera_control_next(camera, &each);) {
        g_autofree char *pattern = g_strdup_printf("(^|,)\\s*%s\\s*=", each.name);
        if (holds_a_value(&each) && !(each.flags & V4L2_CTRL_FLAG_INACTIVE) &&
            g_regex_match_simple(pattern, names->str, 0, 0))
            g_string_append_printf(text, "%s%s=%" PRId64, text->len ? "," : "", each.name,
                                   each.value);
    }
    return cli_check(nz_settings_set(settings, "controls", text->len ? text->str : NULL), error);
}

static bool apply_controls(replay_run *run, const char *controls, GError **error)
{
    g_autoptr(GObject) source = g_weak_ref_get(&run->camera);
    g_autoptr(nz_camera) camera = controls ? open_camera(run, error) : NULL;
    if (controls && !(camera && nz_camera_controls_set(camera, controls, error)))
        return false;
    /* The element sets them again after a reconnect. */
    if (source)
        g_object_set(source, "controls", controls, NULL);
    return true;
}

bool tune_apply(replay_run *run, const nz_settings *before, const nz_settings *settings,
                GError **error)
{
    const char *controls = nz_settings_get(settings, "controls");
    if (cli_setting_is(settings, "coords", "none"))
        return CLI_WRONG_USAGE(error,
                               "the page needs the points' places, so coords cannot be none");
    if (!cli_check(nz_settings_check(settings), error) ||
        !cli_check(nz_processor_update(run->processor, settings), error))
        return false;
    if (cli_setting_is(before, "controls", controls) || apply_controls(run, controls, error))
        return true;
    (void)nz_processor_update(run->processor, before);
    return false;
}

void tune_describe_settings(const cli_command *command, const nz_settings *settings, GString *json)
{
    const nz_setting *setting;
    json_add(json, "settings", "[");
    for (size_t i = 0; (setting = cli_setting_at(command, i)); i++) {
        const char *name = setting->name;
        json_add(json, NULL, "{");
        json_text(json, "name", name);
        json_text(json, "group", setting->group);
        json_text(json, "help", setting->help);
        json_text(json, "hint",
                  setting->default_text ? setting->default_text : setting->placeholder);
        json_text(json, "value", nz_settings_get(settings, name));
        json_number(json, "number", nz_settings_get_number(settings, name));
        json_text(json, "need", nz_settings_unmet_need(settings, name));
        json_bool(json, "isSet", nz_settings_is_set(settings, name));
        json_bool(json, "isFile", tune_names_a_file(setting));
        json_bool(json, "isSwitch", setting->type == NZ_SETTING_BOOLEAN);
        json_add(json, "choices", "[");
        for (const char *const *choice = setting->choices; choice && *choice; choice++)
            json_text(json, NULL, *choice);
        g_string_append(json, "]}");
    }
    g_string_append_c(json, ']');
}

void tune_describe_controls(const replay_run *run, GString *json)
{
    g_autoptr(nz_camera) camera = open_camera(run, NULL);
    json_add(json, "controls", "[");
    for (nz_camera_control each = {0}; camera && nz_camera_control_next(camera, &each);) {
        if (!holds_a_value(&each))
            continue;
        json_add(json, NULL, "{");
        json_text(json, "name", each.name);
        json_number(json, "value", (double)each.value);
        json_number(json, "min", (double)each.minimum);
        json_number(json, "max", (double)each.maximum);
        json_number(json, "step", (double)each.step);
        json_bool(json, "isSwitch", each.type == V4L2_CTRL_TYPE_BOOLEAN);
        json_bool(json, "isInactive", each.flags & V4L2_CTRL_FLAG_INACTIVE);
        json_add(json, "items", "[");
        for (int64_t i = MAX(each.minimum, 0); i <= MIN(each.maximum, MOST_MENU_ITEMS); i++) {
            g_autofree char *item = nz_camera_control_item(camera, &each, i);
            if (!item)
                continue;
            json_add(json, NULL, "[");
            json_number(json, NULL, (double)i);
            json_text(json, NULL, item);
            g_string_append_c(json, ']');
        }
        g_string_append(json, "]}");
    }
    g_string_append_c(json, ']');
}
