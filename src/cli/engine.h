/* A compactor with its one list, for commands that call the library themselves. */
#ifndef CLI_ENGINE_H
#define CLI_ENGINE_H

#include "cli/report.h"

#include <nonzero/compactor.h>

typedef struct cli_engine {
    nz_compactor *compactor;
    nz_list *list;
} cli_engine;

/** `engine` starts zeroed or stopped. Stop it whatever the result. */
bool cli_engine_start(cli_engine *engine, const nz_shape *shape, const nz_settings *settings,
                      GError **error);

/** The same, with settings given as "name=value name=value". */
bool cli_engine_start_with(cli_engine *engine, const nz_shape *shape, const char *settings,
                           GError **error);

/** The points, valid until the next call; NULL on failure. */
const nz_points *cli_engine_compact(cli_engine *engine, const nz_image *image, GError **error);

void cli_engine_stop(cli_engine *engine);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cli_engine, cli_engine_stop)

#endif
