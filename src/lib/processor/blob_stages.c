#include "lib/processor/blob_stages.h"

#include "lib/base/error.h"

#define MOST_EARLY_DROPS 16

nz_status nz_blob_stages_check(const nz_blob_stages *stages, const nz_settings *settings)
{
    if (stages->record.blobs.sample_type == NZ_SAMPLE_FLOAT32 &&
        nz_settings_number(settings, NZ_KEY_BY_VALUE) == NZ_BY_VALUE_TRUE)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "by-value needs whole numbers, but the stream's values are float32");
    nz_plan items;
    return nz_plan_blobs(stages->width, stages->height, settings, &items);
}

void nz_blob_stages_see_change(nz_blob_stages *stages, const nz_settings *from,
                               const nz_settings *to)
{
    for (nz_key_id key = 0; key < NZ_KEY_COUNT; key++) {
        const nz_setting *setting = nz_setting_of(key);
        bool is_read = setting->stage == NZ_STAGE_BLOBS || key == NZ_KEY_CAPACITY;
        if (is_read && nz_settings_differ(from, to, key))
            *(setting->live ? &stages->has_live_change : &stages->needs_plan) = true;
    }
}

/* Tracks outlast a new plan for the same size. For another, the old plan can go first. */
static nz_status plan(nz_blob_stages *stages, const nz_settings *settings, const nz_points *list)
{
    nz_blobs *made;
    if (stages->width != list->width || stages->height != list->height)
        nz_blob_stages_free(stages);
    NZ_TRY(nz_blobs_create_for(list, settings, &made));
    if (stages->finder && nz_blobs_tracker(stages->finder) && nz_blobs_tracker(made))
        nz_tracker_inherit(nz_blobs_tracker(made), nz_blobs_tracker(stages->finder));
    nz_blob_stages_free(stages);
    stages->finder = made;
    stages->width = list->width;
    stages->height = list->height;
    return NZ_OK;
}

nz_status nz_blob_stages_prepare(nz_blob_stages *stages, const nz_settings *settings,
                                 const nz_points *like)
{
    stages->runs.is_written = false;
    if (!stages->finder || stages->needs_plan || !nz_blobs_suit(stages->finder, like))
        NZ_TRY(plan(stages, settings, like));
    else if (stages->has_live_change)
        NZ_TRY(nz_blobs_update(stages->finder, settings));
    stages->has_live_change = false;
    stages->runs = nz_blobs_lend_runs(stages->finder, like);
    return NZ_OK;
}

static nz_status find(nz_blob_stages *stages, const nz_settings *settings, const nz_record *list)
{
    const nz_sample_type last_type = stages->record.blobs.sample_type;
    stages->record = (nz_record){NZ_RECORD_BLOBS, list->flags, .stamp = list->stamp};
    NZ_TRY(
        nz_blobs_find_in_runs(stages->finder, &list->points, &stages->runs, &stages->record.blobs));

    nz_tracker *tracker = nz_blobs_tracker(stages->finder);
    if (!tracker)
        return NZ_OK;
    /* A recording need not flag a change of type as a restart. */
    if (last_type && last_type != list->points.sample_type)
        tracker->track_count = 0;
    tracker->last_id = stages->last_id;
    NZ_TRY(nz_tracker_follow(tracker, settings, &stages->record));
    stages->last_id = tracker->last_id;
    return NZ_OK;
}

nz_status nz_blob_stages_run(nz_blob_stages *stages, const nz_settings *settings,
                             const nz_record *list, uint64_t counters[NZ_COUNTER_END],
                             nz_hint_set *hints)
{
    const nz_blob_list *found = &stages->record.blobs;
    NZ_TRY(find(stages, settings, list));

    counters[NZ_COUNTER_BLOBS] += found->count;
    counters[NZ_COUNTER_BLOBS_TRUNCATED] += (found->flags & NZ_POINTS_TRUNCATED) != 0;
    counters[NZ_COUNTER_BLOBS_LOST] += found->total - found->count;
    counters[NZ_COUNTER_BLOBS_BYTES] = nz_blobs_plan(stages->finder)->total_bytes;
    if (found->total > found->count)
        nz_hint_raise(hints, NZ_HINT_BLOBS_LOST);
    const nz_tracker *tracker = nz_blobs_tracker(stages->finder);
    if (tracker && tracker->early_drops > MOST_EARLY_DROPS)
        nz_hint_raise(hints, NZ_HINT_UNCONFIRMED);
    return NZ_OK;
}

uint64_t nz_blob_stages_record_bytes(const nz_blob_stages *stages)
{
    if (!stages->finder)
        return 0;
    nz_record largest = stages->record;
    largest.blobs.count = nz_blobs_capacity(stages->finder);
    return nz_record_size(&largest);
}

void nz_blob_stages_free(nz_blob_stages *stages)
{
    nz_blobs_destroy(stages->finder);
    *stages = (nz_blob_stages){.last_id = stages->last_id};
}
