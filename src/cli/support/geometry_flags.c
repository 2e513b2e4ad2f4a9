#include "cli/support/geometry_flags.h"

#include <nonzero/geometry.h>

bool cli_check_geometry(const cli_args *args, GError **error)
{
    const char *path = cli_value(args, "output");
    if (path && nzio_writer_holds_geometry(path, args->output_format)) {
        nz_geometry *geometry = NULL;
        nz_status status = nz_geometry_create(args->settings, &geometry);
        nz_geometry_destroy(geometry);
        return status == NZ_OK || CLI_WRONG_USAGE(error, "%s", nz_last_error());
    }

    /* A preset may serve other outputs too. */
    const char *flag = cli_flag_of_stage(args, NZ_STAGE_GEOMETRY);
    if (flag && !path)
        return CLI_WRONG_USAGE(error, "--%s needs --output, such as -o cloud.ply", flag);
    if (flag)
        return CLI_WRONG_USAGE(error,
                               "a .nz recording holds only pixels, so --%s would be lost; write "
                               "another format, or give it to nonzero convert later",
                               flag);
    if (path && (nz_settings_get(args->settings, "intrinsics") ||
                 nz_settings_get(args->settings, "calibration")))
        cli_say("a .nz recording holds only pixels, so the preset's intrinsics are not applied; "
                "give them to nonzero convert later");
    return true;
}

nzio_writer *cli_open_writer(const cli_args *args, GError **error)
{
    nzio_writer *writer =
        nzio_writer_open(cli_value(args, "output"), args->output_format, args->inputs, error);
    if (!writer || nzio_writer_set_geometry(writer, args->settings, error))
        return writer;
    g_free(nzio_writer_abandon(writer));
    return NULL;
}

bool cli_close_writer(nzio_writer *writer, GError **error)
{
    uint64_t left_out = nzio_writer_left_out(writer);
    if (!nzio_writer_close(writer, error))
        return false;
    if (left_out > 0)
        cli_say("the cloud leaves out %s with no depth above 0, or no ray through the lens",
                cli_count(left_out).text);
    return true;
}
