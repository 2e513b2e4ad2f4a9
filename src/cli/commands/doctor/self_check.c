/* Checks a back end, on this machine, against the plain reference. */
#include "cli/commands/doctor/findings.h"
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

nz_processor *cli_start_processor(const nz_shape *shape, const char *settings, GError **error)
{
    g_autoptr(nz_processor) processor = NULL;
    g_auto(GStrv) words = g_strsplit_set(settings, " =", -1);
    bool set = cli_check(nz_processor_create(NULL, NZ_RECORD_POINTS, &processor), error);
    for (char **word = words; set && word[0] && word[1]; word += 2)
        set = cli_check(nz_processor_set(processor, word[0], word[1]), error);
    return set && cli_check(nz_processor_prepare(processor, shape), error)
               ? g_steal_pointer(&processor)
               : NULL;
}

static bool same_points(const nz_points *left, const nz_points *right)
{
    return left->count == right->count && left->total == right->total &&
           left->flags == right->flags &&
           memcmp(left->coords, right->coords, left->count * sizeof(nz_xy)) == 0 &&
           memcmp(left->values, right->values, left->count * nz_sample_size(left->sample_type)) ==
               0;
}

static bool compare_frames(nz_processor *tested, nz_processor *reference, nz_frame *frame,
                           uint64_t *points, GError **error)
{
    size_t size = 0;
    uint8_t *pixels = nz_frame_data(frame, &size);
    for (uint32_t i = 0; i < G_N_ELEMENTS(densities); i++) {
        cli_fill_noise(pixels, size, densities[i], i);
        const nz_record *right, *got;
        if (!cli_check(nz_process(reference, nz_frame_image(frame), NULL, &right), error) ||
            !cli_check(nz_process(tested, nz_frame_image(frame), NULL, &got), error))
            return false;
        if (!same_points(&got->points, &right->points))
            return NZIO_FAIL(error, NZ_ERROR_DATA,
                             "frame %u gives %u points that differ from the reference's %u", i,
                             got->points.total, right->points.total);
        *points += got->points.count;
    }
    return true;
}

static bool run_check(const check *trial, const char *backend, uint64_t *points, GError **error)
{
    g_autofree char *fast = g_strdup_printf("%s frame-slots=1 %s", backend, trial->rule);
    g_autofree char *plain = g_strdup_printf("backend=cpu simd=none %s", trial->rule);
    g_autoptr(nz_processor) tested = cli_start_processor(&trial->shape, fast, error);
    g_autoptr(nz_processor) reference =
        tested ? cli_start_processor(&trial->shape, plain, error) : NULL;
    nz_compactor *slots = reference ? nz_processor_compactor(tested) : NULL;
    nz_frame *frame = NULL;
    bool agrees = slots && cli_check(nz_frame_acquire(slots, &frame), error) &&
                  compare_frames(tested, reference, frame, points, error);
    nz_frame_release(frame);
    nz_compactor_destroy(slots);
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
