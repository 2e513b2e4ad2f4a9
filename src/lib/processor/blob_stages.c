#include "lib/processor/blob_stages.h"

#include "lib/base/error.h"

nz_status nz_blob_stages_check(const nz_blob_stages *stages, const nz_settings *settings)
{
    nz_plan plan;
    return nz_plan_blobs(stages->width, stages->height, settings, &plan);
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

static nz_status follow(nz_blob_stages *stages, const nz_settings *settings, const nz_points *list)
{
    if (!stages->finder || stages->needs_plan || stages->width != list->width ||
        stages->height != list->height) {
        nz_blob_stages_free(stages);
        NZ_TRY(nz_blobs_create(list->width, list->height, settings, &stages->finder));
        stages->width = list->width;
        stages->height = list->height;
    } else if (stages->has_live_change) {
        NZ_TRY(nz_blobs_update(stages->finder, settings));
    }
    stages->has_live_change = false;
    return NZ_OK;
}

nz_status nz_blob_stages_run(nz_blob_stages *stages, const nz_settings *settings,
                             const nz_record *list, uint64_t counters[NZ_COUNTER_END],
                             nz_hint_set *hints)
{
    const nz_blob_list *found = &stages->record.blobs;
    NZ_TRY(follow(stages, settings, &list->points));
    stages->record = (nz_record){NZ_RECORD_BLOBS, list->flags, .stamp = list->stamp};
    NZ_TRY(nz_blobs_find(stages->finder, &list->points, &stages->record.blobs));

    counters[NZ_COUNTER_BLOBS] += found->count;
    counters[NZ_COUNTER_BLOBS_TRUNCATED] += (found->flags & NZ_POINTS_TRUNCATED) != 0;
    counters[NZ_COUNTER_BLOBS_LOST] += found->total - found->count;
    counters[NZ_COUNTER_BLOBS_BYTES] = nz_blobs_plan(stages->finder)->total_bytes;
    if (found->total > found->count)
        nz_hint_raise(hints, NZ_HINT_BLOBS_LOST);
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
    *stages = (nz_blob_stages){0};
}
