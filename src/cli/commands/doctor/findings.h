/* What nonzero doctor has found so far, and the parts that find it. */
#pragma once

#include "cli/support/processing.h"

#include <stdio.h>

typedef struct cli_findings {
    FILE *report; /**< Gets a copy of all that is printed; NULL without --report. */
    GString *advice;
    bool has_gpu;
    unsigned faults; /**< Things that are broken, not merely absent. */
} cli_findings;

/** Each is flushed, so that a driver that hangs or crashes leaves the lines before it. */
void cli_doctor_print(const cli_findings *found, const char *text);
void cli_doctor_line(const cli_findings *found, const char *label, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/** Each piece of advice is given once. */
void cli_doctor_advise(cli_findings *found, const char *format, ...) G_GNUC_PRINTF(2, 3);

bool cli_has_element(const char *name);

/* machine.c */
void cli_examine_machine(cli_findings *found);
/* routes.c */
void cli_examine_backends(cli_findings *found);
void cli_examine_nvmm(cli_findings *found);
void cli_examine_speed(cli_findings *found);

/* self_check.c */
/** Plans for `shape`, with settings given as "name=value name=value". NULL on failure. */
nz_processor *cli_start_processor(const nz_shape *shape, const char *settings, GError **error);

/** `settings` is such as "backend=cuda". Gives the number of points that it compared. */
bool cli_self_check(const char *settings, uint64_t *points, GError **error);

/* nvmm_check.c */
typedef struct cli_nvmm_outcome {
    char *route;   /**< To free. */
    char *warning; /**< The first, to free; or NULL. */
    double fastest_us;
} cli_nvmm_outcome;

/** `settings` are properties of nzcompact. All the words are ours or GStreamer's, not a user's. */
bool cli_nvmm_check(const char *converter, const char *format, const char *settings,
                    cli_nvmm_outcome *outcome, GError **error);
