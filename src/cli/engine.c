#include "cli/engine.h"

#include "cli/command.h"

bool cli_engine_start(cli_engine *engine, const nz_shape *shape, const nz_settings *settings,
                      GError **error)
{
    return cli_check(nz_compactor_create(shape, settings, &engine->compactor), error) &&
           cli_check(nz_list_acquire(engine->compactor, &engine->list), error);
}

bool cli_engine_start_with(cli_engine *engine, const nz_shape *shape, const char *settings,
                           GError **error)
{
    g_autoptr(nz_settings) values = NULL;
    g_auto(GStrv) words = g_strsplit_set(settings, " =", -1);
    bool set = cli_check(nz_settings_create(&values), error);
    for (char **word = words; set && word[0] && word[1]; word += 2)
        set = cli_check(nz_settings_set(values, word[0], word[1]), error);
    return set && cli_engine_start(engine, shape, values, error);
}

const nz_points *cli_engine_compact(cli_engine *engine, const nz_image *image, GError **error)
{
    return cli_check(nz_compact(engine->compactor, image, engine->list), error)
               ? nz_list_points(engine->list)
               : NULL;
}

void cli_engine_stop(cli_engine *engine)
{
    nz_list_release(g_steal_pointer(&engine->list));
    nz_compactor_destroy(g_steal_pointer(&engine->compactor));
}
