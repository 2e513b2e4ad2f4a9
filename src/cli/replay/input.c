#include "cli/replay/input.h"

#include "cli/replay/camera.h"
#include "cli/support/progress.h"
#include "cli/support/report.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    POLL_MS = 100
};

static bool fail_to_read(const replay_input *input, GError **error)
{
    return NZIO_FAIL(error, NZ_ERROR_FILE, "cannot read %s: %s", input->name, g_strerror(errno));
}

static bool read_some(replay_input *input, void *bytes, size_t capacity, size_t *size,
                      GError **error)
{
    struct pollfd readable = {.fd = input->fd, .events = POLLIN};
    *size = 0;
    while (!input->closing && !cli_interrupted()) {
        if (poll(&readable, 1, POLL_MS) <= 0)
            continue;
        ssize_t count = read(input->fd, bytes, capacity);
        if (count >= 0) {
            *size = (size_t)count;
            break;
        }
        if (errno != EINTR && errno != EAGAIN)
            return fail_to_read(input, error);
    }
    return true;
}

static bool read_head(replay_input *input, GError **error)
{
    for (size_t size = 1; size > 0 && input->head_size < sizeof input->head;) {
        if (!read_some(input, input->head + input->head_size, sizeof input->head - input->head_size,
                       &size, error))
            return false;
        input->head_size += size;
    }
    return input->head_size > 0 || NZIO_FAIL(error, NZ_ERROR_DATA, "%s is empty", input->name);
}

bool replay_input_open(replay_input *input, const char *path, GError **error)
{
    if (replay_is_camera(path)) {
        *input = (replay_input){.kind = REPLAY_CAMERA, .path = path, .name = path, .fd = -1};
        return true;
    }
    bool is_stdin = strcmp(path, "-") == 0;
    *input = (replay_input){
        .path = is_stdin ? "/dev/stdin" : path,
        .name = is_stdin ? "standard input" : path,
        .is_stdin = is_stdin,
        .fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                       : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY),
    };
    struct stat status;
    if (input->fd < 0 || fstat(input->fd, &status) != 0)
        return fail_to_read(input, error);
    if (isatty(input->fd))
        return CLI_WRONG_USAGE(error, "%s is a terminal; pipe a video in, or name a file",
                               input->name);

    input->size = (uint64_t)status.st_size;
    input->kind = S_ISDIR(status.st_mode)   ? REPLAY_FOLDER
                  : S_ISREG(status.st_mode) ? REPLAY_FILE
                                            : REPLAY_PIPE;
    return input->kind == REPLAY_FOLDER || read_head(input, error);
}

void replay_input_close(replay_input *input)
{
    if (input->fd >= 0)
        close(input->fd);
}

bool replay_input_read(replay_input *input, void *bytes, size_t capacity, size_t *size,
                       GError **error)
{
    if (input->position < input->head_size) {
        *size = MIN(capacity, input->head_size - input->position);
        memcpy(bytes, input->head + input->position, *size);
    } else if (!read_some(input, bytes, capacity, size, error)) {
        return false;
    }
    input->position += *size;
    return true;
}

double replay_input_fraction(const replay_input *input)
{
    return input->kind == REPLAY_FILE ? (double)input->position / (double)input->size
                                      : CLI_PROGRESS_UNKNOWN;
}

static bool read_at(void *source, uint64_t offset, void *bytes, size_t capacity, size_t *size,
                    GError **error)
{
    replay_input *input = source;
    if (input->kind == REPLAY_PIPE)
        return replay_input_read(input, bytes, capacity, size, error);
    bool has_bytes = offset < input->size && !cli_interrupted();
    ssize_t count = has_bytes ? pread(input->fd, bytes, capacity, (off_t)offset) : 0;
    *size = (size_t)MAX(count, 0);
    return count >= 0 || fail_to_read(input, error);
}

nzio_stream replay_input_stream(replay_input *input)
{
    return (nzio_stream){read_at, input, input->kind == REPLAY_FILE ? input->size : 0};
}
