#include "cli/support/self_check.h"

#include "cli/support/compactor.h"
#include "cli/support/noise.h"

#include <string.h>

typedef struct check {
    nz_shape shape;
    const char *rule;
} check;

/* Each sample type and kind of layout and rule, at widths that leave a tail after any vector. */
static const check checks[] = {
    {{"GRAY8", 643, 481}, "min=1"},
    {{"GRAY8", 131, 37}, "min=20 max=200 invert=true roi=3,2,120,30 capacity=1000"},
    {{"GRAY16_BE", 131, 37}, "min=300 coords=index"},
    {{"NV12", 134, 38}, "reference=previous min=26 value=signal"},
    {{"YUY2", 134, 37}, "reference=average polarity=brighter min=10"},
    {{"BGRx", 131, 37}, "hue=165:60 min=30"},
    {{"int32", 5003, 1, NZ_SHAPE_ARRAY}, "coords=index"},
    {{"float32", 131, 37}, "min=1e-30"},
};

static const double densities[] = {0.002, 0.6, 0, 0.05};

static bool same_points(const nz_points *left, const nz_points *right)
{
    return left->count == right->count && left->total == right->total &&
           left->flags == right->flags &&
           memcmp(left->coords, right->coords, left->count * sizeof(nz_xy)) == 0 &&
           memcmp(left->values, right->values, left->count * nz_sample_size(left->sample_type)) ==
               0;
}

static bool compare_frames(cli_compactor *tested, cli_compactor *reference, nz_frame *frame,
                           uint64_t *points, GError **error)
{
    size_t size = 0;
    uint8_t *pixels = nz_frame_data(frame, &size);
    for (uint32_t i = 0; i < G_N_ELEMENTS(densities); i++) {
        cli_fill_noise(pixels, size, densities[i], i);
        const nz_points *right = cli_compactor_run(reference, nz_frame_image(frame), error);
        const nz_points *got =
            right ? cli_compactor_run(tested, nz_frame_image(frame), error) : NULL;
        if (!got)
            return false;
        if (!same_points(got, right))
            return NZIO_FAIL(error, NZ_ERROR_DATA,
                             "frame %u gives %u points that differ from the reference's %u", i,
                             got->total, right->total);
        *points += got->count;
    }
    return true;
}

static bool run_check(const check *trial, const char *backend, uint64_t *points, GError **error)
{
    g_autofree char *fast = g_strdup_printf("%s frame-slots=1 %s", backend, trial->rule);
    g_autofree char *plain = g_strdup_printf("backend=cpu simd=none %s", trial->rule);
    g_auto(cli_compactor) tested = {0};
    g_auto(cli_compactor) reference = {0};
    nz_frame *frame = NULL;
    bool agrees = cli_compactor_start_with(&tested, &trial->shape, fast, error) &&
                  cli_compactor_start_with(&reference, &trial->shape, plain, error) &&
                  cli_check(nz_frame_acquire(tested.compactor, &frame), error) &&
                  compare_frames(&tested, &reference, frame, points, error);
    nz_frame_release(frame);
    if (!agrees)
        g_prefix_error(error, "%s with %s: ", trial->shape.format, trial->rule);
    return agrees;
}

bool cli_self_check(const char *backend, uint64_t *points, GError **error)
{
    *points = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++)
        if (!run_check(&checks[i], backend, points, error))
            return false;
    return true;
}
