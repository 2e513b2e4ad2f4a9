#include "cli/commands/inspect/survey.h"

/* Two pixels on, a Bayer sample has the same colour, and a codec has smoothed less. */
#define NOISE_REACH 2

static bool see(replay_viewer *viewer, const nz_image *frame, const nz_record *list,
                G_GNUC_UNUSED const nz_record *result, GError **error)
{
    static const char *const unreferenced[] = {
        "reference", "none", "reference-image", NULL, "follow-exposure", "false", NULL};
    static const char *const unchanged[] = {NULL};
    cli_survey *survey = (cli_survey *)viewer;
    size_t width = frame->shape.width, pixels = width * frame->shape.height;

    if (!cli_samples_read(&survey->samples, frame, survey->rule, unreferenced, error) ||
        (survey->has_reference &&
         !cli_samples_read(&survey->signals, frame, survey->rule, unchanged, error)))
        return false;
    survey->duration_ns = list->stamp.duration_ns;
    const float *values = survey->samples.values;
    for (size_t i = 0; i < pixels; i++) {
        cli_tally_add(&survey->sample_tally, values[i]);
        if (i % width >= NOISE_REACH)
            cli_tally_add(&survey->step_tally, values[i] - values[i - NOISE_REACH]);
        if (survey->has_reference)
            cli_tally_add(&survey->signal_tally, survey->signals.values[i]);
    }
    return true;
}

cli_survey *cli_survey_new(replay_run *run)
{
    cli_survey *survey = g_new0(cli_survey, 1);
    survey->rule = run->files.settings;
    survey->has_reference = !g_str_equal(nz_settings_get(run->files.settings, "reference"), "none");
    replay_add_viewer(run, &survey->viewer, see);
    return survey;
}

void cli_survey_free(cli_survey *survey)
{
    cli_samples_clear(&survey->samples);
    cli_samples_clear(&survey->signals);
    cli_tally_clear(&survey->sample_tally);
    cli_tally_clear(&survey->signal_tally);
    cli_tally_clear(&survey->step_tally);
    g_free(survey);
}
