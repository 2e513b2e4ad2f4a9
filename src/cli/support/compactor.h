/* A compactor with its one list, for commands that call the library themselves. */
#pragma once

#include "cli/support/report.h"

#include <nonzero/compactor.h>

typedef struct cli_compactor {
    nz_compactor *compactor;
    nz_list *list;
} cli_compactor;

/** `worker` starts zeroed or stopped. Stop it whatever the result. */
bool cli_compactor_start(cli_compactor *worker, const nz_shape *shape, const nz_settings *settings,
                         GError **error);

/** The same, with settings given as "name=value name=value". */
bool cli_compactor_start_with(cli_compactor *worker, const nz_shape *shape, const char *settings,
                              GError **error);

/** The points, valid until the next call; NULL on failure. */
const nz_points *cli_compactor_run(cli_compactor *worker, const nz_image *image, GError **error);

void cli_compactor_stop(cli_compactor *worker);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cli_compactor, cli_compactor_stop)
