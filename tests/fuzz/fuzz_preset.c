/* Preset files. A refused one changes nothing, and an accepted value reads back as itself. */
#include "fuzz/fuzz.h"

#include <nonzero/settings.h>
#include <stdio.h>
#include <unistd.h>

static nz_status load(nz_settings *settings, const uint8_t *data, size_t size)
{
    static FILE *file;
    if (!file)
        file = tmpfile();
    g_assert_true(file && pwrite(fileno(file), data, size, 0) == (ssize_t)size);
    g_assert_true(ftruncate(fileno(file), (off_t)size) == 0);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fileno(file));
    return nz_settings_set(settings, "preset-file", path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    nz_settings *loaded = NULL;
    nz_settings *other = NULL;
    g_assert_true(nz_settings_create(&loaded) == NZ_OK && nz_settings_create(&other) == NZ_OK);
    bool accepted = load(loaded, data, size) == NZ_OK;
    if (!accepted || nz_settings_check(loaded) != NZ_OK)
        check_message(nz_last_error());

    const nz_setting *setting;
    for (size_t i = 0; (setting = nz_setting_at(i)); i++) {
        const char *text = nz_settings_get(loaded, setting->name);
        if (accepted && setting->type == NZ_SETTING_PATH)
            continue;
        if (accepted)
            g_assert_true(nz_settings_set(other, setting->name, text) == NZ_OK);
        g_assert_cmpstr(nz_settings_get(other, setting->name), ==, text);
    }
    nz_settings_destroy(loaded);
    nz_settings_destroy(other);
    return 0;
}
