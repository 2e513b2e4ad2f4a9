/* Checks NVMM on this machine: frames that pass through it must give the ordinary records. */
#pragma once

#include "cli/support/gstreamer.h"

typedef struct cli_nvmm_outcome {
    char *route;   /**< To free. */
    char *warning; /**< The first, to free; or NULL. */
    double fastest_us;
} cli_nvmm_outcome;

/** `settings` are properties of nzcompact. All the words are ours or GStreamer's, not a user's. */
bool cli_nvmm_check(const char *converter, const char *format, const char *settings,
                    cli_nvmm_outcome *outcome, GError **error);
