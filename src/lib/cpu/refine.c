/* The test stage for what nz_select() cannot do alone, in loops that the compiler vectorises. */
#include "lib/cpu/simd.h"
#include "lib/cpu/stages.h"

/* Runs `statement` with TYPE as a constant, so that each type gets its own loop. */
#define WITH_TYPE(TYPE, type, statement)                                                           \
    do {                                                                                           \
        if ((type) == NZ_U8) {                                                                     \
            const uint32_t TYPE = NZ_U8;                                                           \
            statement;                                                                             \
        } else if ((type) == NZ_U16) {                                                             \
            const uint32_t TYPE = NZ_U16;                                                          \
            statement;                                                                             \
        } else if ((type) == NZ_I32) {                                                             \
            const uint32_t TYPE = NZ_I32;                                                          \
            statement;                                                                             \
        } else {                                                                                   \
            const uint32_t TYPE = NZ_F32;                                                          \
            statement;                                                                             \
        }                                                                                          \
    } while (0)

NZ_INLINE uint32_t element(const uint8_t *array, size_t index, uint32_t type)
{
    return nz_read(array + index * nz_type_size(type), nz_type_size(type));
}

NZ_INLINE void test_range(uint8_t *restrict keeps, const uint8_t *restrict signals, size_t count,
                          nz_range range, uint32_t type)
{
    uint8_t outside = range.outside != 0;
    for (size_t i = 0; i < count; i++) {
        /* In the sample's own width, so that a vector holds more of them. */
        uint32_t distance = nz_key(type, element(signals, i, type)) - range.low;
        uint8_t inside = type == NZ_U8    ? (uint8_t)distance <= (uint8_t)range.span
                         : type == NZ_U16 ? (uint16_t)distance <= (uint16_t)range.span
                                          : distance <= range.span;
        keeps[i] = inside ^ outside;
    }
}

NZ_INLINE void test_lows(uint8_t *restrict keeps, const uint8_t *restrict signals,
                         const uint8_t *restrict lows, size_t count, uint32_t type,
                         uint32_t low_type)
{
    for (size_t i = 0; i < count; i++)
        keeps[i] &= (uint8_t)nz_at_least(type, element(signals, i, type), low_type,
                                         element(lows, i, low_type));
}

NZ_INLINE void test_mask(uint8_t *restrict keeps, const uint8_t *restrict mask, size_t count,
                         uint32_t type)
{
    uint32_t significant = type == NZ_F32 ? ~NZ_SIGN_BIT : UINT32_MAX;
    for (size_t i = 0; i < count; i++)
        keeps[i] &= (uint8_t)((element(mask, i, type) & significant) != 0);
}

static void refine_by_min_map(const nz_job *job, nz_rect strip, const uint8_t *signals,
                              uint8_t *keeps, uint8_t *spare)
{
    const uint8_t *lows = nz_load(&job->min_map, strip, 0, spare);
    WITH_TYPE(type, job->rule.type,
              WITH_TYPE(low_type, job->min_map.type,
                        test_lows(keeps, signals, lows, nz_pixels_in(strip), type, low_type)));
}

static void refine_by_mask(const nz_job *job, nz_rect strip, uint8_t *keeps, uint8_t *spare)
{
    const uint8_t *mask = nz_load(&job->mask, strip, 0, spare);
    WITH_TYPE(type, job->mask.type, test_mask(keeps, mask, nz_pixels_in(strip), type));
}

void nz_refine(const nz_job *job, nz_rect strip, const uint8_t *signals, nz_colors *colors,
               const uint8_t *labels, uint8_t *keeps, uint8_t *spare)
{
    const nz_rule *rule = &job->rule;
    size_t count = nz_pixels_in(strip);
    WITH_TYPE(type, rule->type, test_range(keeps, signals, count, rule->range, type));
    if (rule->reference == NZ_REFERENCE_ADAPTIVE)
        WITH_TYPE(type, rule->type, test_lows(keeps, signals, spare, count, type, type));
    if (job->min_map.first)
        refine_by_min_map(job, strip, signals, keeps, spare);
    if (rule->tests_color && !labels)
        nz_classify(job, strip, colors, keeps, spare);
    if (rule->tests_color)
        test_mask(keeps, labels ? labels : spare, count, NZ_U8);
    if (rule->invert)
        for (size_t i = 0; i < count; i++)
            keeps[i] ^= 1;
    if (job->mask.first)
        refine_by_mask(job, strip, keeps, spare);
}
