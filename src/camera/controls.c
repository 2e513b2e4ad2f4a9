#include "camera/controls.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#define MAX_MENU_ITEMS 256
#define FIRST_COMPOUND_TYPE 0x100

typedef struct change {
    nz_camera_control control; /* With the value from before. */
    int64_t value;
} change;

static bool is_menu(const nz_camera_control *control)
{
    return control->type == V4L2_CTRL_TYPE_MENU || control->type == V4L2_CTRL_TYPE_INTEGER_MENU;
}

static bool exchange_value(const nz_camera *camera, unsigned long request,
                           const nz_camera_control *control, int64_t *value)
{
    bool is_wide = control->type == V4L2_CTRL_TYPE_INTEGER64;
    struct v4l2_ext_control one = {.id = control->id};
    struct v4l2_ext_controls list = {.count = 1, .controls = &one};

    list.ctrl_class = V4L2_CTRL_ID2CLASS(control->id);
    if (is_wide)
        one.value64 = *value;
    else
        one.value = (int32_t)*value;
    bool done = nz_camera_call(camera, request, &list);
    *value = is_wide ? one.value64 : one.value;
    return done;
}

/* "White Balance, Automatic" becomes white_balance_automatic. */
static void spell_name(char *name, const char *label, size_t capacity)
{
    size_t length = 0;

    for (size_t i = 0; i + 1 < capacity && label[i]; i++) {
        if (!g_ascii_isalnum(label[i]))
            continue;
        if (length && !g_ascii_isalnum(label[i - 1]))
            name[length++] = '_';
        name[length++] = g_ascii_tolower(label[i]);
    }
}

bool nz_camera_control_next(const nz_camera *camera, nz_camera_control *control)
{
    struct v4l2_query_ext_ctrl answer = {.id = control->id};

    do {
        uint32_t earlier = answer.id;
        answer = (struct v4l2_query_ext_ctrl){.id = earlier | V4L2_CTRL_FLAG_NEXT_CTRL};
        if (!nz_camera_call(camera, VIDIOC_QUERY_EXT_CTRL, &answer) || answer.id <= earlier)
            return false;
    } while (answer.type == V4L2_CTRL_TYPE_CTRL_CLASS || answer.type == V4L2_CTRL_TYPE_STRING ||
             answer.type >= FIRST_COMPOUND_TYPE || answer.flags & V4L2_CTRL_FLAG_DISABLED);
    *control = (nz_camera_control){.id = answer.id,
                                   .type = answer.type,
                                   .flags = answer.flags,
                                   .minimum = answer.minimum,
                                   .maximum = answer.maximum,
                                   .step = MAX((int64_t)answer.step, 1),
                                   .default_value = answer.default_value,
                                   .value = answer.default_value};
    spell_name(control->name, answer.name, sizeof control->name);
    exchange_value(camera, VIDIOC_G_EXT_CTRLS, control, &control->value);
    return true;
}

bool nz_camera_control_find(const nz_camera *camera, const char *name, nz_camera_control *control)
{
    for (*control = (nz_camera_control){0}; nz_camera_control_next(camera, control);)
        if (strcmp(control->name, name) == 0)
            return true;
    return false;
}

char *nz_camera_control_item(const nz_camera *camera, const nz_camera_control *control,
                             int64_t value)
{
    struct v4l2_querymenu item = {.id = control->id, .index = (uint32_t)value};

    if (!is_menu(control) || !nz_camera_call(camera, VIDIOC_QUERYMENU, &item))
        return NULL;
    if (control->type == V4L2_CTRL_TYPE_INTEGER_MENU)
        return g_strdup_printf("%" PRId64, (int64_t)item.value);
    return g_utf8_make_valid((char *)item.name,
                             (gssize)strnlen((char *)item.name, sizeof item.name));
}

bool nz_camera_control_write(const nz_camera *camera, const nz_camera_control *control,
                             int64_t value)
{
    /* The kernel passes on only a change, and starting a CSI sensor has reset its registers. */
    if (camera->is_tegra && control->type == V4L2_CTRL_TYPE_INTEGER64 && control->value == value) {
        int64_t other = value > control->minimum ? value - control->step : value + control->step;
        exchange_value(camera, VIDIOC_S_EXT_CTRLS, control, &other);
    }
    return exchange_value(camera, VIDIOC_S_EXT_CTRLS, control, &value);
}

static bool refuse_name(const nz_camera *camera, const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (nz_camera_control each = {0}; nz_camera_control_next(camera, &each);)
        if (!(each.flags & V4L2_CTRL_FLAG_READ_ONLY))
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", each.name);
    return NZ_CAMERA_FAIL(error, MODE, "%s has no control '%s' that can be set. It has %s",
                          camera->path, name, names->len ? names->str : "none");
}

static bool check_value(const nz_camera *camera, const change *wanted, GError **error)
{
    const nz_camera_control *control = &wanted->control;
    g_autofree char *item = nz_camera_control_item(camera, control, wanted->value);
    g_autoptr(GString) allowed = g_string_new(NULL);

    if (control->type == V4L2_CTRL_TYPE_BUTTON ||
        (wanted->value >= control->minimum && wanted->value <= control->maximum &&
         (is_menu(control) ? item != NULL
                           : ((uint64_t)wanted->value - control->minimum) % control->step == 0)))
        return true;
    for (int64_t i = control->minimum;
         is_menu(control) && i <= MIN(control->maximum, MAX_MENU_ITEMS); i++) {
        g_autofree char *each = nz_camera_control_item(camera, control, i);
        if (each)
            g_string_append_printf(allowed, "%s%" PRId64 " (%s)", allowed->len ? " or " : "", i,
                                   each);
    }
    if (!allowed->len)
        g_string_printf(allowed, "from %" PRId64 " to %" PRId64 " in steps of %" PRId64,
                        control->minimum, control->maximum, control->step);
    return NZ_CAMERA_FAIL(error, MODE, "the control %s of %s is %" PRId64 " but must be %s",
                          control->name, camera->path, wanted->value, allowed->str);
}

static bool read_change(const nz_camera *camera, char *pair, change *wanted, GError **error)
{
    static const char *const of_the_mode[] = {"sensor_mode", "frame_rate", "bypass_mode", NULL};
    char *value = strchr(pair, '=');
    gint64 number = 0;

    if (!value ||
        !g_ascii_string_to_signed(g_strstrip(value + 1), 10, G_MININT64, G_MAXINT64, &number, NULL))
        return NZ_CAMERA_FAIL(
            error, MODE, "controls has '%s', but each must be NAME=NUMBER, such as gain=20", pair);
    *value = '\0';
    wanted->value = number;
    if (!nz_camera_control_find(camera, g_strstrip(pair), &wanted->control) ||
        wanted->control.flags & V4L2_CTRL_FLAG_READ_ONLY)
        return refuse_name(camera, pair, error);
    if (camera->is_tegra && g_strv_contains(of_the_mode, pair))
        return NZ_CAMERA_FAIL(error, MODE,
                              "the control %s of %s follows from the size and the rate; ask for "
                              "those instead",
                              pair, camera->path);
    return check_value(camera, wanted, error);
}

static bool make_change(const nz_camera *camera, const change *wanted, GError **error)
{
    nz_camera_control now = {.id = wanted->control.id - 1};

    if (nz_camera_control_next(camera, &now) && now.flags & V4L2_CTRL_FLAG_INACTIVE)
        return NZ_CAMERA_FAIL(error, MODE,
                              "the control %s of %s is inactive; turn its automatic control off in "
                              "the same list, as with auto_exposure=1",
                              now.name, camera->path);
    if ((now.flags & V4L2_CTRL_FLAG_GRABBED && now.value == wanted->value) ||
        nz_camera_control_write(camera, &wanted->control, wanted->value))
        return true;
    if (errno != EINVAL && errno != ERANGE && errno != EACCES && errno != EBUSY)
        return nz_camera_explain(camera, "set a control", error);
    return NZ_CAMERA_FAIL(error, MODE,
                          "%s refuses %s=%" PRId64 " (%s); an automatic control or a running "
                          "stream may hold it",
                          camera->path, wanted->control.name, wanted->value, g_strerror(errno));
}

/* A switch or a menu may turn off the automatic control that holds a number, so those go first. */
static int compare_changes(gconstpointer a, gconstpointer b)
{
    const nz_camera_control *first = a, *second = b;

    return (is_menu(second) || second->type == V4L2_CTRL_TYPE_BOOLEAN) -
           (is_menu(first) || first->type == V4L2_CTRL_TYPE_BOOLEAN);
}

bool nz_camera_controls_set(const nz_camera *camera, const char *text, GError **error)
{
    g_auto(GStrv) pairs = g_strsplit(text ? text : "", ",", -1);
    guint count = g_strv_length(pairs), made = 0;
    g_autoptr(GArray) list = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(change)), count);
    change *changes = (change *)list->data;

    for (guint i = 0; i < count; i++) {
        if (!read_change(camera, pairs[i], &changes[i], error))
            return false;
        for (guint j = 0; j < i; j++)
            if (changes[j].control.id == changes[i].control.id)
                return NZ_CAMERA_FAIL(error, MODE, "controls has %s twice; remove one", pairs[i]);
    }
    g_array_sort(list, compare_changes);
    while (made < count && make_change(camera, &changes[made], error))
        made++;
    if (made == count)
        return true;
    while (made-- > 0)
        if (changes[made].control.type != V4L2_CTRL_TYPE_BUTTON)
            nz_camera_control_write(camera, &changes[made].control, changes[made].control.value);
    return false;
}
