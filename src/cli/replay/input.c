#include "cli/replay/input.h"

#include "cli/support/progress.h"
#include "cli/support/report.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define V4L2_MAJOR 81

bool replay_is_camera(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0)
        return S_ISCHR(status.st_mode) && major(status.st_rdev) == V4L2_MAJOR;
    return g_str_has_prefix(path, "/dev/video") || g_str_has_prefix(path, "/dev/v4l/");
}

bool replay_input_open(replay_input *input, const char *path, GError **error)
{
    *input = (replay_input){REPLAY_CAMERA, path, path, .is_stdin = strcmp(path, "-") == 0};
    if (replay_is_camera(path))
        return true;
    nzio_source *source = input->source = nzio_source_open(path, error);
    if (!source)
        return false;
    source->is_interrupted = cli_interrupted;
    input->kind = source->is_folder ? REPLAY_FOLDER : source->is_pipe ? REPLAY_PIPE : REPLAY_FILE;
    input->path = input->is_stdin ? "/dev/stdin" : path;
    input->name = source->name;
    if (isatty(source->fd))
        return CLI_WRONG_USAGE(error, "%s is a terminal; pipe a video in, or name a file",
                               input->name);
    return source->is_folder || nzio_source_read(source, 0, &(char){0}, 1, 1) ||
           (nzio_source_check(source, error) &&
            NZIO_FAIL(error, NZ_ERROR_DATA, "%s is empty", input->name));
}
