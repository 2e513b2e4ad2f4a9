#include "samples.h"

double uniform(void)
{
    static uint64_t state = 42;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (double)(state >> 11) * 0x1p-53;
}

double *uniforms(size_t count, double low, double high)
{
    double *numbers = malloc((count + 1) * sizeof *numbers);
    assert_non_null(numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = low + (high - low) * uniform();
    return numbers;
}

nz_pairsum *pairsum_of(const double *points, size_t count, const char *settings)
{
    nz_pairsum *pairsum;
    nz_settings *parsed = settings_from(settings);
    assert_ok(nz_pairsum_create(count, parsed, &pairsum));
    nz_settings_destroy(parsed);
    assert_ok(nz_pairsum_set_points(pairsum, points, NZ_REAL_FLOAT64, count, 3, 0));
    return pairsum;
}

nz_lattice *lattice_of(const double *points, size_t count, const char *settings)
{
    nz_lattice *lattice;
    nz_settings *parsed = settings_from(settings);
    assert_ok(nz_lattice_create(count, parsed, &lattice));
    nz_settings_destroy(parsed);
    assert_ok(nz_lattice_set_points(lattice, points, NZ_REAL_FLOAT64, count, 3, 0));
    return lattice;
}

bool listen_to(void *user, double fraction)
{
    listener *heard = user;
    assert_true(fraction > heard->fraction && fraction <= 1);
    heard->fraction = fraction;
    return ++heard->calls != heard->cancel_at;
}
