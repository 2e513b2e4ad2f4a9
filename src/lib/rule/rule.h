/* From settings and a format to the rule that back ends run. */
#pragma once

#include "lib/base/view.h"
#include "lib/rule/job.h"
#include "lib/settings/settings.h"

/* A rule, with what the host needs to apply it to an image. */
typedef struct nz_host_rule {
    nz_rule rule;
    const nz_format *format;
    uint8_t channel;   /* never auto */
    uint8_t component; /* the one that NZ_LOAD_STORED reads */
    bool has_min_map;
    bool is_channel_auto, wants_signal;
    bool bounds_admit_nothing;
    bool is_plain; /* non-zero, and nothing more */
} nz_host_rule;

nz_status nz_host_rule_make(const nz_shape *shape, const nz_format *format,
                            const nz_settings *settings, nz_host_rule *host_rule);

/* Only the load stage: `channel` of such an image, unshifted. */
nz_status nz_host_rule_of_channel(const nz_shape *shape, const nz_format *format, unsigned channel,
                                  nz_host_rule *host_rule);

/* Takes the live settings anew. After a failure the rule is of no use. */
nz_status nz_host_rule_update(nz_host_rule *host_rule, const nz_settings *settings);

/* A bit for each component that the rule reads. */
unsigned nz_host_rule_components(const nz_host_rule *host_rule);

/* Starts a job: the rule, and the planes of `view` that it reads. */
nz_job nz_host_rule_job(const nz_host_rule *host_rule, const nz_view *view);

/* The share of red and of blue in luma, by the matrix that a shape's flags name. */
void nz_luma_weights(uint32_t shape_flags, double *red, double *blue);
