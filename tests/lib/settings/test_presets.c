/* The presets that are built into the library. */
#include "lib/settings/preset.h"
#include "tests/lib/harness.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

TEST(each_is_found_by_its_name_and_a_wrong_name_lists_them)
{
    nz_settings *settings = settings_from("");
    for (const nz_shipped_preset *preset = nz_shipped_presets; preset->name; preset++) {
        assert_ok(nz_settings_set(settings, "preset-file", preset->name));
        assert_refused(nz_settings_set(settings, "preset-file", "moving"), NZ_ERROR_FILE,
                       preset->name);
    }
    assert_ok(nz_settings_set(settings, "preset-file", "moving-objects"));
    assert_string_equal(nz_settings_get(settings, "reference"), "adaptive");
    nz_settings_destroy(settings);
}

TEST(a_file_of_that_name_comes_first_but_a_folder_does_not)
{
    char folder[] = "presets-XXXXXX";
    nz_settings *settings = settings_from("");
    assert_int_equal(chdir(mkdtemp(folder)) || mkdir("detector", S_IRWXU), 0);
    assert_ok(nz_settings_set(settings, "preset-file", "detector"));
    assert_string_equal(nz_settings_get(settings, "min"), "1");

    assert_int_equal(rmdir("detector"), 0);
    FILE *file = fopen("detector", "w");
    assert_true(file && fputs("min = 77\n", file) >= 0 && fclose(file) == 0);
    assert_ok(nz_settings_set(settings, "preset-file", "detector"));
    assert_string_equal(nz_settings_get(settings, "min"), "77");
    assert_ok(nz_settings_use_preset(settings, "detector"));
    assert_string_equal(nz_settings_get(settings, "min"), "1");
    assert_int_equal(unlink("detector") || chdir("..") || rmdir(folder), 0);
    nz_settings_destroy(settings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_is_found_by_its_name_and_a_wrong_name_lists_them),
        cmocka_unit_test(a_file_of_that_name_comes_first_but_a_folder_does_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
