#include "cli/support/presets.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#define EXTENSION ".conf"

char *cli_beside_program(const char *path)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program ? program : ".");
    return g_build_filename(folder, path, NULL);
}

static int is_preset(const struct dirent *entry)
{
    return g_str_has_suffix(entry->d_name, EXTENSION);
}

char *cli_find_preset(const char *name, GError **error)
{
    g_autofree char *folder = cli_beside_program(NZ_BIN_TO_DATA "/nonzero/presets");
    g_autoptr(GString) names = g_string_new(NULL);
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_preset, alphasort);
    char *path = NULL;

    for (int i = 0; i < count; i++) {
        const char *file = entries[i]->d_name;
        g_autofree char *stem = g_strndup(file, strlen(file) - strlen(EXTENSION));
        if (!path && g_str_equal(stem, name))
            path = g_build_filename(folder, file, NULL);
        g_string_append_printf(names, "%s%s", i ? ", " : "", stem);
        free(entries[i]);
    }
    free((void *)entries);
    if (count <= 0)
        nzio_set_error(error, NZ_ERROR_FILE, "there are no presets in %s; install nonzero again",
                       folder);
    else if (!path)
        (void)CLI_WRONG_USAGE(error,
                              "there is no preset '%s'; choose from %s, or use --preset-file", name,
                              names->str);
    return path;
}
