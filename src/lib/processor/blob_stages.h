/* The stages after the list. They follow the lists' size, and the settings as they change. */
#pragma once

#include "lib/blobs/blobs.h"
#include "lib/compactor/counters.h"
#include "lib/compactor/hints.h"

typedef struct nz_blob_stages {
    nz_blobs *finder; /* NULL before the first list */
    uint32_t width, height;
    /* The next list takes a change in, since the latest record may still be in use. */
    bool has_live_change, needs_plan;
    uint32_t last_id; /* It outlasts every plan, so that no id is given twice. */
    nz_run_list runs; /* lent for the latest frame; if written, its list has no coordinates yet */
    nz_record record;
} nz_blob_stages;

/* Whether the stages could run with these settings. It changes nothing. */
nz_status nz_blob_stages_check(const nz_blob_stages *stages, const nz_settings *settings);
void nz_blob_stages_see_change(nz_blob_stages *stages, const nz_settings *from,
                               const nz_settings *to);

/* Comes before each list, with one of its size and flags. It ends the latest record. */
nz_status nz_blob_stages_prepare(nz_blob_stages *stages, const nz_settings *settings,
                                 const nz_points *like);

/* Fills in `stages->record`, and adds to the counters of blobs. */
nz_status nz_blob_stages_run(nz_blob_stages *stages, const nz_settings *settings,
                             const nz_record *list, uint64_t counters[NZ_COUNTER_END],
                             nz_hint_set *hints);

/* Of the largest record that they can give for lists like the latest; 0 before the first. */
uint64_t nz_blob_stages_record_bytes(const nz_blob_stages *stages);

void nz_blob_stages_free(nz_blob_stages *stages);
