/* The flags of the geometry, for the commands that write lists. */
#pragma once

#include "cli/support/command.h"
#include "io/write/writer.h"

/** Refuses a calibration that is unsound, and flags that the output would have to ignore. */
bool cli_check_geometry(const cli_args *args, GError **error);

/** Opens --output, with the columns that the geometry adds. */
nzio_writer *cli_open_writer(const cli_args *args, GError **error);

/** Says how many items a cloud has left out, and closes it as nzio_writer_close() does. */
bool cli_close_writer(nzio_writer *writer, GError **error);
