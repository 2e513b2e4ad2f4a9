#include "cli/support/reduction.h"

#include "cli/support/progress.h"

#include <dlfcn.h>

bool cli_take_reduction_options(const cli_args *args, GError **error)
{
    static const cli_option options[] = {CLI_REDUCTION_OPTIONS};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        const char *text = cli_value(args, options[i].name);
        if (text &&
            !cli_check_settings(nz_settings_set(args->settings, options[i].name, text), error))
            return false;
    }
    return true;
}

bool cli_follow_stretch(void *stretch, double fraction)
{
    const cli_stretch *s = stretch;
    double done = s->start + s->length * fraction;
    cli_progress_show(done, "%s", "");
    return !cli_interrupted();
}

bool cli_check_file(const char *path, nz_status status, GError **error)
{
    if (cli_check(status, error))
        return true;
    g_prefix_error(error, "%s: ", path);
    return false;
}

void cli_say_reduced(const char *work, gint64 start_us, const char *backend, const char *fallback,
                     const nz_plan *plan)
{
    double seconds = (double)(g_get_monotonic_time() - start_us) / G_USEC_PER_SEC;
    /* Most machines have no driver, which is not worth a line. */
    if (fallback && dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD))
        cli_say("not CUDA: %s", cli_cuda_cause(fallback));
    cli_say("%s in %.3f s on %s, in an arena of %s", work, seconds, backend,
            cli_size(plan->total_bytes).text);
}
