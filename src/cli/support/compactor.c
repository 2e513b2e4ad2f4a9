#include "cli/support/compactor.h"

#include "cli/support/command.h"

bool cli_compactor_start(cli_compactor *worker, const nz_shape *shape, const nz_settings *settings,
                         GError **error)
{
    return cli_check(nz_compactor_create(shape, settings, &worker->compactor), error) &&
           cli_check(nz_list_acquire(worker->compactor, &worker->list), error);
}

bool cli_compactor_start_with(cli_compactor *worker, const nz_shape *shape, const char *settings,
                              GError **error)
{
    g_autoptr(nz_settings) values = NULL;
    g_auto(GStrv) words = g_strsplit_set(settings, " =", -1);
    bool set = cli_check(nz_settings_create(&values), error);
    for (char **word = words; set && word[0] && word[1]; word += 2)
        set = cli_check(nz_settings_set(values, word[0], word[1]), error);
    return set && cli_compactor_start(worker, shape, values, error);
}

const nz_points *cli_compactor_run(cli_compactor *worker, const nz_image *image, GError **error)
{
    return cli_check(nz_compact(worker->compactor, image, worker->list), error)
               ? nz_list_points(worker->list)
               : NULL;
}

void cli_compactor_stop(cli_compactor *worker)
{
    nz_list_release(g_steal_pointer(&worker->list));
    nz_compactor_destroy(g_steal_pointer(&worker->compactor));
}
