/* Settings that act only beside another. */
#include "lib/settings/settings.h"

#include <string.h>

typedef struct need {
    nz_key_id key, other;
    unsigned choices; /* a bit for each value of `other` that will do; 0 for any that asks for
                         something */
    const char *words;
} need;

#define BIT(choice) (1U << (choice))
#define HISTORY                                                                                    \
    (BIT(NZ_REFERENCE_PREVIOUS) | BIT(NZ_REFERENCE_AVERAGE) | BIT(NZ_REFERENCE_ADAPTIVE))
#define ON_CPU NZ_KEY_BACKEND, ~BIT(NZ_BACKEND_CUDA), "backend=cpu or auto"

static const need needs[] = {
    {NZ_KEY_WINDOW, NZ_KEY_REFERENCE, BIT(NZ_REFERENCE_LOCAL), "reference=local"},
    {NZ_KEY_ADAPT_RATE, NZ_KEY_REFERENCE, BIT(NZ_REFERENCE_AVERAGE), "reference=average"},
    {NZ_KEY_FOLLOW_EXPOSURE, NZ_KEY_REFERENCE, HISTORY, "reference=previous, average or adaptive"},
    {NZ_KEY_POLARITY, NZ_KEY_REFERENCE, 0, "reference; to keep dark pixels, set max"},
    {NZ_KEY_VALUE, NZ_KEY_REFERENCE, 0, "reference, such as local"},
    {NZ_KEY_STRETCH_MASK, NZ_KEY_MASK, 0, "mask"},
    {NZ_KEY_OVERFLOW, NZ_KEY_CAPACITY, 0, "capacity"},
    {NZ_KEY_THREADS, ON_CPU},
    {NZ_KEY_SIMD, ON_CPU},
    {NZ_KEY_THREADS, NZ_KEY_SIMD, ~BIT(NZ_SIMD_NONE),
     "simd=auto; the plain reference has one thread"},
    {NZ_KEY_MEMORY, NZ_KEY_BACKEND, ~BIT(NZ_BACKEND_CPU), "backend=cuda or auto"},
    {NZ_KEY_CONNECTIVITY, NZ_KEY_ROWS, BIT(false), "rows=false, for blobs that span rows"},
    {NZ_KEY_MAX_STEP, NZ_KEY_IDS, 0, "ids"},
    {NZ_KEY_ID_CONFIRM, NZ_KEY_IDS, 0, "ids"},
    {NZ_KEY_ID_MEMORY, NZ_KEY_IDS, 0, "ids"},
    {NZ_KEY_ID_MOTION, NZ_KEY_IDS, 0, "ids"},
};

/* Such a value may be given anywhere, as it must be to undo a preset's line. */
static bool asks_for_nothing(const nz_settings *settings, nz_key_id key)
{
    const nz_setting *setting = nz_setting_of(key);
    nz_value value = nz_settings_value(settings, key);
    if (setting->type == NZ_SETTING_TABLE)
        return !value.text && !nz_settings_table(settings, (nz_table_id)(key - NZ_KEY_MASK));
    if (setting->type == NZ_SETTING_BOOLEAN || setting->type == NZ_SETTING_CHOICE)
        return value.parts[0] == nz_settings_number(NULL, key);
    return !nz_settings_has(settings, key) || strcmp(value.text, "auto") == 0;
}

static bool is_met(const nz_settings *settings, const need *wanted)
{
    if (!wanted->choices)
        return !asks_for_nothing(settings, wanted->other);
    return wanted->choices & BIT((unsigned)nz_settings_number(settings, wanted->other));
}

const char *nz_settings_unmet_need(const nz_settings *settings, const char *name)
{
    nz_key_id key;
    if (nz_setting_find(name, &key) != NZ_OK || asks_for_nothing(settings, key))
        return NULL;
    for (const need *wanted = needs; wanted < needs + sizeof needs / sizeof needs[0]; wanted++)
        if (wanted->key == key && !is_met(settings, wanted))
            return wanted->words;
    return NULL;
}
