/* Preset files. A refused one changes nothing, and an accepted value reads back as itself. */
#include "fuzz/fuzz.h"

#include <nonzero/settings.h>
#include <unistd.h>

static nz_status load(nz_settings *settings, const uint8_t *data, size_t size)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("nonzero-XXXXXX.conf", &path, NULL);
    g_assert_true(fd >= 0 && write(fd, data, size) == (ssize_t)size);
    close(fd);
    nz_status status = nz_settings_set(settings, "preset-file", path);
    unlink(path);
    return status;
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
