/* What a stream needs of the blob finder, beyond the public calls. */
#pragma once

#include "lib/ids/tracker.h"
#include "lib/rule/run_list.h"

#include <nonzero/blobs.h>

/* nz_blobs_create(), for lists like this one: their flags may settle `by-value`. */
nz_status nz_blobs_create_for(const nz_points *list, const nz_settings *settings, nz_blobs **blobs);

/* Whether the plan is for lists of that size, and holds their runs however they are split. */
bool nz_blobs_suit(const nz_blobs *blobs, const nz_points *list);

/* Room for the runs of a list like this one, which the plan must suit. It ends the last search. */
nz_run_list nz_blobs_lend_runs(nz_blobs *blobs, const nz_points *list);

/* nz_blobs_find(), which reads no coordinates if `runs` were lent and have been written. */
nz_status nz_blobs_find_in_runs(nz_blobs *blobs, const nz_points *list, const nz_run_list *runs,
                                nz_blob_list *found);

/* NULL unless the plan has `ids`. */
nz_tracker *nz_blobs_tracker(nz_blobs *blobs);
