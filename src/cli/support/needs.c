#include "cli/support/needs.h"

typedef struct need {
    const char *flags;  /**< Joined by |, as are */
    const char *other;  /**< a setting or an option, and */
    const char *values; /**< those that it may have; with NULL, any that asks for something. */
    const char *words;
} need;

#define PLACES "coords", "auto|xy|index", "the points' places; leave out --coords none"

static const need needs[] = {
    {"window", "reference", "local", "--reference local"},
    {"adapt-rate", "reference", "average", "--reference average"},
    {"follow-exposure", "reference", "previous|average|adaptive",
     "--reference previous, average or adaptive"},
    {"polarity", "reference", NULL, "a --reference; to keep dark pixels, use --max"},
    {"value", "reference", NULL, "a --reference, such as local"},
    {"stretch-mask", "mask", NULL, "--mask"},
    {"overflow", "capacity", NULL, "--capacity"},
    {"threads|simd", "backend", "auto|cpu", "--backend cpu or auto"},
    {"threads", "simd", "auto", "--simd auto; the plain reference has one thread"},
    {"memory", "backend", "auto|cuda", "--backend cuda or auto"},
    {"blobs|rows|ids|plot|preview", PLACES},
    {"connectivity", "rows", "false", "blobs that span rows; leave out --rows"},
    {"max-step|id-confirm|id-memory|id-motion", "ids", NULL, "--ids"},
    {"file-mib", "keep-mib", NULL, "--keep-mib, the size of all the files"},
};

static bool is_among(const char *word, const char *choices)
{
    g_auto(GStrv) words = g_strsplit(choices, "|", -1);
    return word && g_strv_contains((const char *const *)words, word);
}

/* Such a value may be given anywhere, as it must be to undo a preset's line. */
static bool asks_for_nothing(const cli_args *args, const char *name)
{
    const nz_setting *setting = cli_find_setting(NULL, name);
    const char *text = setting ? nz_settings_get(args->settings, name) : cli_value(args, name);
    if (!setting || !text)
        return !text;
    return is_among(text, "auto|sample|first") ||
           (g_str_equal(name, "reference") && g_str_equal(text, "none")) ||
           (setting->type == NZ_SETTING_BOOLEAN && !nz_settings_get_number(args->settings, name));
}

static bool is_met(const cli_args *args, const need *wanted)
{
    if (!wanted->values)
        return !asks_for_nothing(args, wanted->other);
    if (g_str_equal(wanted->values, "false"))
        return asks_for_nothing(args, wanted->other);
    return is_among(nz_settings_get(args->settings, wanted->other), wanted->values);
}

bool cli_check_needs(const cli_args *args, GError **error)
{
    for (guint i = 0; i < args->flags->len; i++) {
        const cli_flag *flag = &g_array_index(args->flags, cli_flag, i);
        for (const need *wanted = needs; wanted < needs + G_N_ELEMENTS(needs); wanted++)
            if (is_among(flag->name, wanted->flags) && !asks_for_nothing(args, flag->name) &&
                !is_met(args, wanted))
                return CLI_WRONG_USAGE(error, "--%s%s%s needs %s", flag->name,
                                       flag->setting && *flag->value ? "=" : "",
                                       flag->setting ? flag->value : "", wanted->words);
    }
    return true;
}
