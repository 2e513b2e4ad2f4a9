#include "io/write/output.h"

#include "io/file/error.h"
#include "io/file/syncer.h"
#include "io/read/images/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_LINK_HOPS 40

struct nzio_output {
    char *name; /* For messages. */
    int fd;
    nzio_output_mode mode;
    gboolean live;
    off_t written;
    off_t reserved;           /* What the disk has set aside for the file. */
    gboolean input_is_live;   /* It cannot be read again. */
    off_t frames_end;         /* The offset after the latest whole frame of text, */
    off_t written_frames_end; /* and after the latest that has been written. */

    /* The rest is unset for an output that is written in place. */
    char *target; /* The path, with links followed. */
    char *folder;
    gboolean replaces;   /* An earlier file has the target's name. */
    char *draft;         /* The new file's temporary name, if it has one. */
    char *earlier;       /* Where the earlier file waits during a recording. */
    nzio_syncer *syncer; /* Set once a recording has the target's name. */
};

/* Where standard output went, and the name under which it was asked for. */
static int standard_output = STDOUT_FILENO;
static const char *standard_output_path = "-";

static gboolean is_standard_output(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, standard_output_path) == 0;
}

gboolean nzio_output_fail(const nzio_output *output, GError **error)
{
    int cause = errno;

    if (cause != ENOSPC && cause != EDQUOT)
        return NZIO_FAIL(error, NZ_ERROR_FILE, "cannot write %s: %s", output->name,
                         g_strerror(cause));
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOSPC,
                "cannot write %s: %s; the disk is full, so free some space or write elsewhere",
                output->name, g_strerror(cause));
    return FALSE;
}

static gboolean fail_with(int cause, const nzio_output *output, GError **error)
{
    errno = cause;
    return nzio_output_fail(output, error);
}

static int stat_output(const char *path, struct stat *status)
{
    return is_standard_output(path) ? fstat(standard_output, status) : stat(path, status);
}

static int stat_input(const char *path, struct stat *status)
{
    return strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, status) : stat(path, status);
}

static gboolean is_same_file(const char *input, const struct stat *file)
{
    struct stat status;

    return stat_input(input, &status) == 0 && status.st_dev == file->st_dev &&
           status.st_ino == file->st_ino;
}

void nzio_reserve_standard_output(const char *path)
{
    struct stat stream;

    if (fstat(STDOUT_FILENO, &stream) != 0 ||
        (!is_standard_output(path) && !is_same_file(path, &stream)))
        return;
    int reserved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (reserved < 0)
        return;
    standard_output = reserved;
    standard_output_path = path;
    dup2(STDERR_FILENO, STDOUT_FILENO);
}

gboolean nzio_output_is_terminal(const char *path)
{
    return is_standard_output(path) && isatty(standard_output);
}

static gboolean is_image_in(const char *folder, const struct stat *file)
{
    g_autoptr(GPtrArray) images = nzio_folder_list(folder, NULL, NULL);

    for (guint i = 0; images && i < images->len; i++)
        if (is_same_file(g_ptr_array_index(images, i), file))
            return TRUE;
    return FALSE;
}

/* A calibration is named as FILE[:CAMERA]. */
static gboolean is_camera_in(const char *input, const struct stat *file)
{
    const char *colon = access(input, F_OK) == 0 ? NULL : strrchr(input, ':');
    g_autofree char *path = colon ? g_strndup(input, (size_t)(colon - input)) : NULL;

    return path && is_same_file(path, file);
}

gboolean nzio_output_is_input(const char *path, const char *const *inputs)
{
    struct stat file;

    /* A terminal or a socket may well be both read and written. */
    if (stat_output(path, &file) != 0 || S_ISCHR(file.st_mode) || S_ISSOCK(file.st_mode))
        return FALSE;
    for (; inputs && *inputs; inputs++)
        if (is_same_file(*inputs, &file) || is_camera_in(*inputs, &file) ||
            (g_file_test(*inputs, G_FILE_TEST_IS_DIR) && is_image_in(*inputs, &file)))
            return TRUE;
    return FALSE;
}

/* Unlike realpath(), this follows a link to a file that does not exist yet. */
static char *follow_links(const char *path)
{
    char *current = g_strdup(path);

    for (int hop = 0; hop < MAX_LINK_HOPS; hop++) {
        g_autofree char *link = g_file_read_link(current, NULL);
        if (!link)
            break;
        g_autofree char *folder = g_path_get_dirname(current);
        g_free(current);
        current = g_path_is_absolute(link) ? g_strdup(link) : g_build_filename(folder, link, NULL);
    }
    return current;
}

static gboolean lies_in(const char *path, const char *folder)
{
    g_autofree char *own = g_path_get_dirname(path);
    struct stat status;

    return stat(own, &status) == 0 && is_same_file(folder, &status);
}

static gboolean is_frame_of(const char *path, const char *folder)
{
    g_autofree char *name = g_path_get_basename(path);

    return nzio_is_frame_name(name) && lies_in(path, folder);
}

gboolean nzio_output_joins_input(const char *path, const char *const *inputs)
{
    g_autofree char *target = follow_links(path);

    for (; inputs && *inputs; inputs++)
        if (is_frame_of(path, *inputs) || is_frame_of(target, *inputs))
            return TRUE;
    return FALSE;
}

gboolean nzio_outputs_collide(const char *one, const char *other)
{
    g_autofree char *first = follow_links(one), *second = follow_links(other);
    g_autofree char *name = g_path_get_basename(first), *other_name = g_path_get_basename(second);
    g_autofree char *folder = g_path_get_dirname(second);

    return strcmp(name, other_name) == 0 && lies_in(first, folder);
}

static char *draft_name(const char *folder)
{
    return g_strdup_printf("%s/.nonzero-%08x%08x", folder, g_random_int(), g_random_int());
}

/* A nameless file leaves nothing behind if the process is killed. FAT and NFS cannot make one, and
 * without /proc it could never be named: then `name` receives a hidden name. */
static int create_draft(const char *folder, char **name)
{
    int fd = -1;

    if (access("/proc/self/fd", X_OK) == 0)
        fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    if (fd >= 0)
        return fd;

    g_autofree char *hidden = draft_name(folder);
    fd = open(hidden, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
    if (fd >= 0)
        *name = g_steal_pointer(&hidden);
    return fd;
}

static gboolean name_draft(nzio_output *output)
{
    if (output->draft)
        return TRUE;

    g_autofree char *handle = g_strdup_printf("/proc/self/fd/%d", output->fd);
    g_autofree char *name = draft_name(output->folder);
    if (linkat(AT_FDCWD, handle, AT_FDCWD, name, AT_SYMLINK_FOLLOW) != 0)
        return FALSE;
    output->draft = g_steal_pointer(&name);
    return TRUE;
}

static gboolean draft_becomes_target(nzio_output *output)
{
    if (rename(output->draft, output->target) != 0)
        return FALSE;
    g_clear_pointer(&output->draft, g_free);
    return TRUE;
}

/* For "a.nz" it is "a.LABEL.nz", or "a.LABEL-2.nz" if that is taken. */
static char *spare_name(const char *path, const char *label)
{
    const char *dot = strrchr(path, '.');
    const char *ending = dot && !strchr(dot, '/') ? dot : path + strlen(path);
    int stem = (int)(ending - path);

    for (unsigned n = 1;; n++) {
        g_autofree char *name = n == 1
                                    ? g_strdup_printf("%.*s.%s%s", stem, path, label, ending)
                                    : g_strdup_printf("%.*s.%s-%u%s", stem, path, label, n, ending);
        struct stat taken;
        if (lstat(name, &taken) != 0)
            return g_steal_pointer(&name);
    }
}

/* Returns the file's new name, or NULL on failure. */
static char *set_aside(const char *path, const char *label)
{
    g_autofree char *name = spare_name(path, label);

    return rename(path, name) == 0 ? g_steal_pointer(&name) : NULL;
}

static gboolean start_recording(nzio_output *output)
{
    if (!name_draft(output))
        return FALSE;
    if (output->replaces) {
        output->earlier = set_aside(output->target, "earlier");
        if (!output->earlier && errno != ENOENT)
            return FALSE;
    }
    if (!draft_becomes_target(output))
        return FALSE;
    output->syncer = nzio_syncer_start(output->fd, output->folder);
    return TRUE;
}

static gboolean open_draft(nzio_output *output, const char *path, const struct stat *earlier)
{
    output->target = follow_links(path);
    output->folder = g_path_get_dirname(output->target);
    output->replaces = earlier != NULL;
    if (earlier && access(path, W_OK) != 0)
        return FALSE;
    output->fd = create_draft(output->folder, &output->draft);
    if (output->fd >= 0 && earlier)
        fchmod(output->fd, earlier->st_mode & 0777); /* FAT has no modes to keep. */
    return output->fd >= 0;
}

static gboolean open_file(nzio_output *output, const char *path, const char *const *inputs,
                          GError **error)
{
    struct stat status;
    gboolean is_stdout = is_standard_output(path);

    if (nzio_output_is_input(path, inputs))
        return NZIO_FAIL(error, NZ_ERROR_FILE,
                         "writing %s would overwrite an input; choose another output",
                         output->name);
    if (nzio_output_joins_input(path, inputs))
        return NZIO_FAIL(error, NZ_ERROR_FILE,
                         "%s would become a frame of the input folder; write it elsewhere", path);
    if (stat_output(path, &status) != 0)
        return (errno == ENOENT && open_draft(output, path, NULL)) ||
               nzio_output_fail(output, error);
    output->live = is_stdout || !S_ISREG(status.st_mode);
    if (is_stdout)
        output->fd = fcntl(standard_output, F_DUPFD_CLOEXEC, 0);
    else if (output->live)
        output->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    else
        open_draft(output, path, &status);
    return output->fd >= 0 || nzio_output_fail(output, error);
}

static void free_output(nzio_output *output)
{
    nzio_syncer_stop(output->syncer);
    if (output->fd >= 0)
        close(output->fd);
    if (output->draft)
        unlink(output->draft);
    g_free(output->name);
    g_free(output->target);
    g_free(output->folder);
    g_free(output->draft);
    g_free(output->earlier);
    g_free(output);
}

nzio_output *nzio_output_open(const char *path, const char *const *inputs, nzio_output_mode mode,
                              GError **error)
{
    nzio_output *output = g_new0(nzio_output, 1);

    output->name = g_strdup(strcmp(path, "-") == 0 ? "standard output" : path);
    output->fd = -1;
    output->mode = mode;
    struct stat input;
    output->input_is_live = inputs && *inputs && stat_input(*inputs, &input) == 0 &&
                            !S_ISREG(input.st_mode) && !S_ISDIR(input.st_mode);
    if (open_file(output, path, inputs, error))
        return output;
    free_output(output);
    return NULL;
}

gboolean nzio_output_is_live(const nzio_output *output)
{
    return output->live;
}

int nzio_output_open_scratch(const nzio_output *output, GError **error)
{
    g_autofree char *name = NULL;
    int fd = create_draft(output->folder ? output->folder : g_get_tmp_dir(), &name);

    if (fd < 0)
        nzio_output_fail(output, error);
    if (name)
        unlink(name);
    return fd;
}

gboolean nzio_output_keeps_frames(const nzio_output *output)
{
    return output->input_is_live && output->target;
}

gboolean nzio_reserve(int fd, off_t start, off_t end)
{
    do
        errno = posix_fallocate(fd, start, end - start);
    while (errno == EINTR);
    return errno == 0;
}

gboolean nzio_output_reserve(nzio_output *output, off_t bytes, GError **error)
{
    off_t start = output->reserved;

    output->reserved += bytes; /* A failure too may lengthen the file. */
    return nzio_reserve(output->fd, start, output->reserved) || nzio_output_fail(output, error);
}

gboolean nzio_write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(fd, (const char *)bytes + done, size - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return FALSE;
    }
    return TRUE;
}

gboolean nzio_output_write(nzio_output *output, const void *bytes, size_t size, GError **error)
{
    gboolean recording = output->target && output->mode == NZIO_OUTPUT_RECORDING;
    int cause = nzio_syncer_failure(output->syncer);

    if (cause != 0)
        return fail_with(cause, output, error);
    if (!nzio_write_all(output->fd, bytes, size)) {
        nzio_output_fail(output, error);
        if (recording && ftruncate(output->fd, output->written) != 0)
            g_prefix_error(error, "the last record is cut short: ");
        return FALSE;
    }
    output->written += (off_t)size;
    output->written_frames_end = output->frames_end;
    nzio_syncer_advance(output->syncer, output->written);
    return !recording || output->syncer || start_recording(output) ||
           nzio_output_fail(output, error);
}

void nzio_output_end_frame(nzio_output *output, size_t unwritten)
{
    output->frames_end = output->written + (off_t)unwritten;
    if (unwritten == 0)
        output->written_frames_end = output->written;
}

/* The earlier file may go only when the new one is on the disk. Returns 0 or an errno. */
static int finish_recording(nzio_output *output)
{
    int cause = nzio_syncer_stop(g_steal_pointer(&output->syncer));

    if (cause == 0)
        cause = nzio_sync_file(output->fd);
    if (cause == 0 && output->earlier)
        unlink(output->earlier);
    return cause;
}

static int finish_draft(nzio_output *output)
{
    if (output->reserved > 0 && ftruncate(output->fd, output->written) != 0)
        return errno;

    int cause = output->replaces ? nzio_sync_file(output->fd) : 0;
    if (cause != 0)
        return cause;
    if (!name_draft(output))
        return errno;

    /* A network file system reports a full disk only now. */
    int fd = output->fd;
    output->fd = -1;
    return close(fd) == 0 && draft_becomes_target(output) ? 0 : errno;
}

/* Gives the target's name back to the earlier file. Returns where a recording that had it went. */
static char *restore_earlier(nzio_output *output, gboolean recorded)
{
    if (!output->earlier)
        return recorded ? g_strdup(output->name) : NULL;

    char *partial = recorded ? set_aside(output->target, "partial") : NULL;
    if (recorded && !partial)
        return g_strdup(output->name); /* Both stay where they are, so neither is lost. */
    if (rename(output->earlier, output->target) == 0)
        g_clear_pointer(&output->earlier, g_free);
    return partial;
}

char *nzio_output_spare_earlier(nzio_output *output)
{
    if (!output->replaces)
        return NULL;
    if (output->syncer) {
        char *partial = restore_earlier(output, TRUE);
        g_clear_pointer(&output->earlier, g_free); /* Whatever its name now, it must stay. */
        return partial;
    }

    g_autofree char *taken = output->target;
    output->target = spare_name(taken, "partial");
    output->replaces = FALSE;
    return g_strdup(output->target);
}

void nzio_output_keep_frames(nzio_output *output, GError **error)
{
    if (!nzio_output_keeps_frames(output) || output->written_frames_end == 0 ||
        ftruncate(output->fd, output->written_frames_end) != 0)
        return;
    g_free(nzio_output_spare_earlier(output));
    if (finish_draft(output) == 0 && error && *error) {
        g_autofree char *cause = (*error)->message;
        (*error)->message =
            g_strdup_printf("%s; the lists so far are in %s", cause, output->target);
    }
}

gboolean nzio_output_close(nzio_output *output, GError **error)
{
    gboolean recorded = output->syncer != NULL;
    int cause = 0;

    if (output->target)
        cause = recorded ? finish_recording(output) : finish_draft(output);
    if (cause != 0) {
        fail_with(cause, output, error);
        g_free(restore_earlier(output, recorded));
    }
    free_output(output);
    return cause == 0;
}

char *nzio_output_abandon(nzio_output *output)
{
    if (!output)
        return NULL;

    char *kept = restore_earlier(output, output->syncer != NULL);
    free_output(output);
    return kept;
}
