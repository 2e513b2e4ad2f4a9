/* Stands in for libFuzzer in ordinary builds: runs a target on each file in a folder. */
#include "fuzz/fuzz.h"

int main(int argc, char **argv)
{
    g_assert_true(argc == 2);
    g_autoptr(GDir) folder = g_dir_open(argv[1], 0, NULL);
    g_assert_nonnull(folder);
    int files = 0;
    for (const char *name; (name = g_dir_read_name(folder)); files++) {
        g_autofree char *path = g_build_filename(argv[1], name, NULL);
        g_autofree char *data = NULL;
        size_t size = 0;
        g_print("%s\n", name);
        g_assert_true(g_file_get_contents(path, &data, &size, NULL));
        LLVMFuzzerTestOneInput((const uint8_t *)data, size);
    }
    return files > 0 ? 0 : 1;
}
