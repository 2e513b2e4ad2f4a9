/* The settings and the camera's controls, as the page reads and changes them. */
#pragma once

#include "cli/replay/run.h"

bool tune_names_a_file(const nz_setting *setting);

/** Changes a copy of the settings, as a request asks. Empty text unsets. No file can be named. */
bool tune_set(const cli_command *command, nz_settings *settings, const char *name, const char *text,
              GError **error);

/** Sets one control on the camera, and notes in `controls` what must be set again next time. */
bool tune_set_control(const replay_run *run, nz_settings *settings, const char *name,
                      const char *value, GError **error);

/** Puts `settings` in force, in the processor and on the camera; or fails, and changes nothing. */
bool tune_apply(replay_run *run, const nz_settings *before, const nz_settings *settings,
                GError **error);

/** These add the members `settings` and `controls`. */
void tune_describe_settings(const cli_command *command, const nz_settings *settings, GString *json);
void tune_describe_controls(const replay_run *run, GString *json);
