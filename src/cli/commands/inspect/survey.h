/* What nonzero inspect learns from the frames that it reads. */
#pragma once

#include "cli/commands/inspect/tally.h"
#include "cli/replay/run.h"
#include "cli/support/samples.h"

typedef struct cli_survey {
    replay_viewer viewer;
    const nz_settings *rule;
    bool has_reference;
    cli_samples samples, signals; /**< The latest frame's; signals only with a reference. */
    cli_tally sample_tally, signal_tally;
    cli_tally step_tally; /**< Of the differences between nearby samples, which show the noise. */
    int64_t duration_ns;
} cli_survey;

/** Joins the run's viewers. */
cli_survey *cli_survey_new(replay_run *run);
void cli_survey_free(cli_survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cli_survey, cli_survey_free)

/** After the last frame. */
void cli_survey_print(cli_survey *survey, const replay_run *run, const cli_args *args);
