#include "io/write/rotation.h"

#include "io/file/error.h"
#include "io/write/writer.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXTENSION ".nz"
#define DISK_BLOCK_BYTES 4096 /* What even the smallest file takes. */

struct nzio_rotation {
    char *folder;
    char *prefix; /* Of the files' names, up to the number. */
    uint64_t file_bytes, total_bytes;
    uint64_t number;     /* The highest so far. */
    nzio_writer *writer; /* NULL until the first record. */
    uint64_t room;       /* Bytes that its file may still take. */
    uint64_t sacrificed; /* Files deleted because the disk was full. */
};

typedef struct part {
    uint64_t number, bytes;
} part;

static char *part_path(const nzio_rotation *rotation, uint64_t number)
{
    return g_strdup_printf("%s/%s%08" PRIu64 EXTENSION, rotation->folder, rotation->prefix, number);
}

/* Only a regular file with exactly a name that we would give is ours to delete. */
static gboolean find_part(const nzio_rotation *rotation, const char *name, part *found)
{
    struct stat status;

    if (!g_str_has_prefix(name, rotation->prefix))
        return FALSE;
    found->number = g_ascii_strtoull(name + strlen(rotation->prefix), NULL, 10);

    g_autofree char *path = part_path(rotation, found->number);
    if (strcmp(strrchr(path, '/') + 1, name) != 0 || lstat(path, &status) != 0 ||
        !S_ISREG(status.st_mode))
        return FALSE;
    found->bytes = MAX((uint64_t)status.st_size, DISK_BLOCK_BYTES);
    return TRUE;
}

static int newest_first(gconstpointer left, gconstpointer right)
{
    uint64_t a = ((const part *)left)->number;
    uint64_t b = ((const part *)right)->number;

    return (a < b) - (a > b);
}

static GArray *list_parts(const nzio_rotation *rotation, GError **error)
{
    g_autoptr(GDir) folder = g_dir_open(rotation->folder, 0, error);

    if (!folder)
        return NULL;

    GArray *parts = g_array_new(FALSE, FALSE, sizeof(part));
    part found;
    for (const char *name = g_dir_read_name(folder); name; name = g_dir_read_name(folder))
        if (find_part(rotation, name, &found))
            g_array_append_val(parts, found);
    g_array_sort(parts, newest_first);
    return parts;
}

static gboolean delete_part(const nzio_rotation *rotation, uint64_t number, GError **error)
{
    g_autofree char *path = part_path(rotation, number);

    return unlink(path) == 0 || errno == ENOENT ||
           NZIO_FAIL(error, NZ_ERROR_FILE, "cannot delete %s to make room: %s", path,
                     g_strerror(errno));
}

static gboolean make_room(const nzio_rotation *rotation, const GArray *parts, uint64_t bytes,
                          GError **error)
{
    for (guint i = 0; i < parts->len; i++) {
        const part *older = &g_array_index(parts, part, i);
        bytes += older->bytes;
        if (bytes > rotation->total_bytes && !delete_part(rotation, older->number, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean close_file(nzio_rotation *rotation, GError **error)
{
    return !rotation->writer || nzio_writer_close(g_steal_pointer(&rotation->writer), error);
}

static gboolean next_file(nzio_rotation *rotation, uint64_t record_bytes, GError **error)
{
    uint64_t room = MAX(rotation->file_bytes, record_bytes);

    if (room > rotation->total_bytes)
        return NZIO_FAIL(error, NZ_ERROR_LIMIT,
                         "a record of %" PRIu64 " bytes is larger than the %" PRIu64
                         " allowed for all files; allow more, or lower capacity",
                         record_bytes, rotation->total_bytes);
    if (!close_file(rotation, error))
        return FALSE;
    /* The folder is read afresh each time, since the user may take files away. */
    g_autoptr(GArray) parts = list_parts(rotation, error);
    if (!parts)
        return FALSE;
    if (parts->len > 0)
        rotation->number = MAX(rotation->number, g_array_index(parts, part, 0).number);

    /* Nothing is deleted for a file that cannot be made. */
    g_autofree char *path = part_path(rotation, ++rotation->number);
    rotation->writer = nzio_writer_open(path, NULL, NULL, error);
    rotation->room = room;
    if (rotation->writer && make_room(rotation, parts, room, error))
        return TRUE;
    g_free(nzio_writer_abandon(g_steal_pointer(&rotation->writer)));
    return FALSE;
}

static gboolean spares_inputs(const nzio_rotation *rotation, const char *const *inputs,
                              GError **error)
{
    g_autoptr(GArray) parts = list_parts(rotation, error);

    for (guint i = 0; parts && i < parts->len; i++) {
        g_autofree char *path = part_path(rotation, g_array_index(parts, part, i).number);
        if (nzio_output_is_input(path, inputs))
            return NZIO_FAIL(error, NZ_ERROR_FILE,
                             "making room could delete the input %s; choose another output", path);
    }
    return parts != NULL;
}

nzio_rotation *nzio_rotation_open(const char *path, const char *const *inputs, uint64_t file_bytes,
                                  uint64_t total_bytes, GError **error)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *folder = g_path_get_dirname(path);

    if (!g_str_has_suffix(name, EXTENSION)) {
        nzio_set_error(error, NZ_ERROR_ARGUMENT, "only .nz files can be rotated, not %s", path);
        return NULL;
    }
    if (access(folder, W_OK | X_OK) != 0) {
        nzio_set_error(error, NZ_ERROR_FILE, "cannot write in %s: %s", folder, g_strerror(errno));
        return NULL;
    }

    nzio_rotation *rotation = g_new0(nzio_rotation, 1);
    rotation->folder = g_steal_pointer(&folder);
    rotation->prefix = g_strdup_printf("%.*s-", (int)(strlen(name) - strlen(EXTENSION)), name);
    rotation->file_bytes = file_bytes;
    rotation->total_bytes = total_bytes;
    if (spares_inputs(rotation, inputs, error))
        return rotation;
    nzio_rotation_close(rotation, NULL);
    return NULL;
}

static gboolean try_to_add(nzio_rotation *rotation, const nz_record *record, GError **error)
{
    uint64_t size = nz_record_size(record);

    if ((!rotation->writer || size > rotation->room) && !next_file(rotation, size, error))
        return FALSE;
    rotation->room -= size;
    if (nzio_writer_add(rotation->writer, record, error))
        return TRUE;
    g_free(nzio_writer_abandon(g_steal_pointer(&rotation->writer)));
    return FALSE;
}

/* False if there is none, or it must stay. */
static gboolean delete_oldest(nzio_rotation *rotation)
{
    g_autoptr(GArray) parts = list_parts(rotation, NULL);

    if (!parts || parts->len == 0 ||
        !delete_part(rotation, g_array_index(parts, part, parts->len - 1).number, NULL))
        return FALSE;
    rotation->sacrificed++;
    return TRUE;
}

gboolean nzio_rotation_add(nzio_rotation *rotation, const nz_record *record, GError **error)
{
    GError *failure = NULL;

    while (!try_to_add(rotation, record, &failure)) {
        if (!g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_NOSPC) ||
            !delete_oldest(rotation)) {
            g_propagate_error(error, failure);
            return FALSE;
        }
        g_clear_error(&failure);
    }
    return TRUE;
}

uint64_t nzio_rotation_sacrificed(const nzio_rotation *rotation)
{
    return rotation->sacrificed;
}

gboolean nzio_rotation_close(nzio_rotation *rotation, GError **error)
{
    gboolean closed = close_file(rotation, error);

    g_free(rotation->folder);
    g_free(rotation->prefix);
    g_free(rotation);
    return closed;
}
