#include "io/read/folder.h"

#include "io/file/source.h"
#include "io/read/images.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>

/* Compares the runs of digits at both cursors by value, however long, and moves past them. */
static int compare_numbers(const char **left, const char **right)
{
    *left += strspn(*left, "0");
    *right += strspn(*right, "0");
    size_t left_digits = strspn(*left, G_CSET_DIGITS);
    size_t right_digits = strspn(*right, G_CSET_DIGITS);
    if (left_digits != right_digits)
        return left_digits < right_digits ? -1 : 1;
    int order = memcmp(*left, *right, left_digits);
    *left += left_digits;
    *right += right_digits;
    return order;
}

/* As people count, whatever the locale: "a2" comes before "a10". */
static int compare_naturally(const char *left, const char *right)
{
    const char *a = left;
    const char *b = right;
    while (*a || *b) {
        int order = g_ascii_isdigit(*a) && g_ascii_isdigit(*b)
                        ? compare_numbers(&a, &b)
                        : (guchar)g_ascii_tolower(*a++) - (guchar)g_ascii_tolower(*b++);
        if (order)
            return order;
    }
    return strcmp(left, right);
}

static int compare_paths(const void *left, const void *right)
{
    return compare_naturally(*(char *const *)left, *(char *const *)right);
}

static bool has_image_extension(const char *name)
{
    static const char *const extensions[] = {".png", ".tif", ".tiff", ".jpg", ".jpeg",
                                             ".pbm", ".pgm", ".ppm",  ".pnm"};
    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++)
        if (nzio_has_extension(name, extensions[i]))
            return true;
    return false;
}

static bool is_frame(const char *path, const char *name)
{
    if (name[0] == '.' || g_file_test(path, G_FILE_TEST_IS_DIR))
        return false;
    return has_image_extension(name) || nzio_is_image(path);
}

static bool add_frames(const char *folder, GPtrArray *paths, GError **error)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, NULL);
    if (count < 0)
        return NZIO_FAIL(error, NZ_ERROR_FILE, "cannot be listed: %s", g_strerror(errno));
    for (int i = 0; i < count; i++) {
        g_autofree char *path = g_build_filename(folder, entries[i]->d_name, NULL);
        if (is_frame(path, entries[i]->d_name))
            g_ptr_array_add(paths, g_steal_pointer(&path));
        free(entries[i]);
    }
    free((void *)entries);
    return paths->len > 0 ||
           NZIO_FAIL(error, NZ_ERROR_FILE, "the folder has no PNG, TIFF, JPEG, PGM or PPM image");
}

GPtrArray *nzio_folder_list(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (!add_frames(folder, paths, error)) {
        nzio_name_error(error, folder);
        return NULL;
    }
    g_ptr_array_sort(paths, compare_paths);
    return g_steal_pointer(&paths);
}
