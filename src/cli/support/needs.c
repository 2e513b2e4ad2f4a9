#include "cli/support/needs.h"

static bool is_among(const char *word, const char *choices)
{
    g_auto(GStrv) words = g_strsplit(choices, "|", -1);
    return g_strv_contains((const char *const *)words, word);
}

/* The library knows what settings need of each other, but not the command's own options. */
static const char *unmet_need(const cli_args *args, const cli_flag *flag)
{
    bool is_off = flag->setting && nz_settings_get_number(args->settings, flag->name) == 0;
    if (is_among(flag->name, "blobs|rows|ids|plot|preview") && !is_off &&
        cli_setting_is(args->settings, "coords", "none"))
        return "coords=xy or index, for the points' places; leave out --coords none";
    if (g_str_equal(flag->name, "file-mib") && !cli_value(args, "keep-mib"))
        return "keep-mib, the size of all the files";
    return flag->setting ? nz_settings_unmet_need(args->settings, flag->name) : NULL;
}

bool cli_check_needs(const cli_args *args, GError **error)
{
    for (guint i = 0; i < args->flags->len; i++) {
        const cli_flag *flag = &g_array_index(args->flags, cli_flag, i);
        const char *need = unmet_need(args, flag);
        if (need)
            return CLI_WRONG_USAGE(error, "--%s%s%s needs --%s", flag->name,
                                   flag->setting && *flag->value ? "=" : "",
                                   flag->setting ? flag->value : "", need);
    }
    return true;
}
