#include "io/read/images/folder.h"

#include "io/file/foreign.h"
#include "io/read/images/images.h"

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

/* The same for digits after a decimal point, where 5 is more than 25. */
static int compare_fractions(const char **left, const char **right)
{
    while (g_ascii_isdigit(**left) || g_ascii_isdigit(**right)) {
        int a = g_ascii_isdigit(**left) ? *(*left)++ : '0';
        int b = g_ascii_isdigit(**right) ? *(*right)++ : '0';
        if (a != b)
            return a - b;
    }
    return 0;
}

static bool starts_fraction(const char *name, const char *at)
{
    return at - name >= 2 && at[-1] == '.' && g_ascii_isdigit(at[-2]) && g_ascii_isdigit(*at);
}

/* As people count, whatever the locale: "a2" comes before "a10". */
static int compare_naturally(const char *left, const char *right, bool as_decimals)
{
    const char *a = left;
    const char *b = right;
    while (*a || *b) {
        int order = 0;
        if (!g_ascii_isdigit(*a) || !g_ascii_isdigit(*b))
            order = (guchar)g_ascii_tolower(*a++) - (guchar)g_ascii_tolower(*b++);
        else if (as_decimals && starts_fraction(left, a))
            order = compare_fractions(&a, &b);
        else
            order = compare_numbers(&a, &b);
        if (order)
            return order;
    }
    return strcmp(left, right);
}

static int compare_paths(const void *left, const void *right, void *as_decimals)
{
    return compare_naturally(*(char *const *)left, *(char *const *)right, *(bool *)as_decimals);
}

static const char *name_of(const GPtrArray *paths, guint index)
{
    return strrchr(paths->pdata[index], '/') + 1;
}

/* A padded counter is never longer than its fellows, so 0.05 beside 0.1 must be a decimal. */
static bool shows_decimals(const GPtrArray *paths)
{
    size_t shortest = SIZE_MAX, longest_with_zero = 0;
    for (guint i = 0; i < paths->len; i++) {
        const char *name = name_of(paths, i), *last = NULL;
        for (const char *at = name; *at; at++)
            last = starts_fraction(name, at) ? at : last;
        size_t digits = last ? strspn(last, G_CSET_DIGITS) : SIZE_MAX;
        shortest = MIN(shortest, digits);
        if (last && *last == '0')
            longest_with_zero = MAX(longest_with_zero, digits);
    }
    return longest_with_zero > shortest;
}

static void sort_frames(GPtrArray *paths, const nzio_reading *reading)
{
    bool as_decimals = shows_decimals(paths);
    g_ptr_array_sort_with_data(paths, compare_paths, &as_decimals);
    for (guint i = 1; reading && i < paths->len; i++)
        if (compare_naturally(paths->pdata[i - 1], paths->pdata[i], true) > 0) {
            nzio_note(reading,
                      "is read with %s before %s; if those are decimals, the order is wrong, so "
                      "give every name the same number of digits",
                      name_of(paths, i - 1), name_of(paths, i));
            return;
        }
}

static bool has_image_extension(const char *name)
{
    static const char *const extensions[] = {".png",  ".tif",  ".tiff", ".jpg", ".jpeg", ".pbm",
                                             ".pgm",  ".ppm",  ".pnm",  ".bmp", ".fit",  ".fts",
                                             ".fits", ".cine", ".ser",  ".stk"};
    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++)
        if (nzio_has_extension(name, extensions[i]))
            return true;
    return false;
}

/* Pipes and devices stay unread. */
static bool is_file_of_kind(const char *path, bool (*is_of_kind)(nzio_source *source))
{
    g_autoptr(nzio_source) source =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? nzio_source_open(path, NULL) : NULL;
    return source && is_of_kind(source);
}

static bool is_frame(const char *path)
{
    return has_image_extension(path) ? !g_file_test(path, G_FILE_TEST_IS_DIR)
                                     : is_file_of_kind(path, nzio_is_image);
}

/* ROS 2 names its files in a list. A recorder that was stopped leaves none. */
static bool is_bag(const char *folder, const GPtrArray *frames, const GPtrArray *others)
{
    g_autofree char *list = g_build_filename(folder, "metadata.yaml", NULL);
    bool may_be = frames->len == 0 || g_file_test(list, G_FILE_TEST_EXISTS);
    for (guint i = 0; may_be && i < others->len; i++)
        if (is_file_of_kind(others->pdata[i], nzio_is_bag) ||
            g_str_has_suffix(others->pdata[i], ".db3.zstd") ||
            g_str_has_suffix(others->pdata[i], ".mcap.zstd"))
            return true;
    return false;
}

static bool add_frames(const char *folder, GPtrArray *paths, GPtrArray *others, GError **error)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0)
        return NZIO_FAIL(error, NZ_ERROR_FILE, "cannot be listed: %s", g_strerror(errno));
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.') {
            char *path = g_build_filename(folder, entries[i]->d_name, NULL);
            g_ptr_array_add(is_frame(path) ? paths : others, path);
        }
        free(entries[i]);
    }
    free((void *)entries);
    if (is_bag(folder, paths, others))
        return nzio_refuse_bag("the folder", error);
    return paths->len > 0 ||
           NZIO_FAIL(error, NZ_ERROR_FILE, "the folder has no PNG, TIFF, JPEG or other picture");
}

GPtrArray *nzio_folder_list(const char *folder, const nzio_reading *reading, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    nzio_reading of_folder = nzio_reading_of(reading, folder);
    if (!add_frames(folder, paths, others, error)) {
        nzio_name_error(error, folder);
        return NULL;
    }
    if (reading && others->len == 1)
        nzio_note(&of_folder, "has 1 entry that is no picture, and is left out: %s",
                  name_of(others, 0));
    else if (reading && others->len > 1)
        nzio_note(&of_folder, "has %u entries that are no pictures, and are left out, such as %s",
                  others->len, name_of(others, 0));
    sort_frames(paths, reading ? &of_folder : NULL);
    return g_steal_pointer(&paths);
}

bool nzio_is_frame_name(const char *name)
{
    return name[0] != '.' && has_image_extension(name);
}
