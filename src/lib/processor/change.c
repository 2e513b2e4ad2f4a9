/* Changes of settings, which are all or nothing. */
#include "lib/processor/processor.h"

/* What a change asks of the compactor. */
typedef struct change {
    unsigned tables; /* a bit for each that has new pixels */
    bool is_live, needs_plan;
} change;

static change compare(const nz_settings *from, const nz_settings *to)
{
    change found = {0};
    for (nz_key_id key = 0; key < NZ_KEY_COUNT; key++) {
        const nz_setting *setting = nz_setting_of(key);
        if (setting->stage != NZ_STAGE_COMPACTOR || !nz_settings_differ(from, to, key))
            continue;
        unsigned table = key - NZ_KEY_MASK;
        if (table < NZ_TABLE_COUNT)
            found.tables |= 1U << table;
        else
            *(setting->live ? &found.is_live : &found.needs_plan) = true;
    }
    return found;
}

/* Adds a bit to `replaced` for each table that it has written over. */
static nz_status replace_tables(nz_compactor *compactor, const nz_settings *settings,
                                unsigned tables, unsigned *replaced)
{
    for (nz_table_id id = 0; id < NZ_TABLE_COUNT; id++) {
        if (tables >> id & 1) {
            NZ_TRY(nz_compactor_set_table(compactor, nz_table_name(id),
                                          nz_settings_table(settings, id)));
            *replaced |= 1U << id;
        }
    }
    return NZ_OK;
}

/* What the compactor cannot take in place, a new one may; and if not, its message says why. */
static nz_status change_compactor(nz_processor *processor, change wanted)
{
    const nz_settings *to = &processor->proposed;
    const nz_image *mask = nz_settings_table(to, NZ_TABLE_MASK);
    /* A stretched mask may change sides with no new plan. */
    if (mask && mask->shape.flags & NZ_SHAPE_ON_DEVICE && processor->compactor->spec.stretches_mask)
        NZ_TRY(nz_processor_move_to_gpu(processor));
    nz_compactor *compactor = processor->compactor;
    unsigned replaced = 0;
    if (!wanted.needs_plan && replace_tables(compactor, to, wanted.tables, &replaced) == NZ_OK &&
        (!wanted.is_live || nz_compactor_update(compactor, to) == NZ_OK))
        return NZ_OK;
    nz_status status = nz_processor_plan(processor, processor->shape, to);
    if (status != NZ_OK)
        NZ_TRY(replace_tables(compactor, &processor->settings, replaced, &replaced));
    return status;
}

static nz_status adopt_proposal(nz_processor *processor, unsigned rewritten_tables)
{
    const nz_settings *from = &processor->settings, *to = &processor->proposed;
    NZ_TRY(nz_settings_check_bounds(to));
    /* Blobs may be of recorded lists, for which a preset's rule need not be whole. */
    NZ_TRY(processor->kind == NZ_RECORD_BLOBS ? nz_blob_stages_check(&processor->blob_stages, to)
                                              : nz_settings_check(to));
    if (processor->compactor) {
        change wanted = compare(from, to);
        wanted.tables |= rewritten_tables;
        NZ_TRY(change_compactor(processor, wanted));
    }
    nz_blob_stages_see_change(&processor->blob_stages, from, to);
    processor->settings = *to;
    return NZ_OK;
}

nz_status nz_processor_update(nz_processor *processor, const nz_settings *settings)
{
    NZ_REQUIRE(processor);
    NZ_REQUIRE(settings);
    pthread_mutex_lock(&processor->lock);
    processor->proposed = *settings;
    nz_status status = adopt_proposal(processor, 0);
    pthread_mutex_unlock(&processor->lock);
    return status;
}

nz_status nz_processor_set(nz_processor *processor, const char *name, const char *text)
{
    NZ_REQUIRE(processor);
    pthread_mutex_lock(&processor->lock);
    processor->proposed = processor->settings;
    nz_status status = nz_settings_set(&processor->proposed, name, text);
    if (status == NZ_OK)
        status = adopt_proposal(processor, 0);
    pthread_mutex_unlock(&processor->lock);
    return status;
}

nz_status nz_processor_set_table(nz_processor *processor, const char *name, const nz_image *table)
{
    NZ_REQUIRE(processor);
    nz_table_id id;
    NZ_TRY(nz_table_find(name, &id));
    pthread_mutex_lock(&processor->lock);
    processor->proposed = processor->settings;
    nz_status status = nz_settings_set_table(&processor->proposed, name, table);
    if (status == NZ_OK)
        status = adopt_proposal(processor, table ? 1U << id : 0);
    pthread_mutex_unlock(&processor->lock);
    return status;
}

void nz_processor_settings(nz_processor *processor, nz_settings *settings)
{
    pthread_mutex_lock(&processor->lock);
    *settings = processor->settings;
    pthread_mutex_unlock(&processor->lock);
}
