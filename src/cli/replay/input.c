#include "cli/replay/input.h"

#include "cli/replay/camera.h"
#include "cli/support/progress.h"
#include "cli/support/report.h"

#include <string.h>
#include <unistd.h>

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
