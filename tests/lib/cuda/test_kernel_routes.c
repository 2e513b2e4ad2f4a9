/* Which kernel takes a job. Choosing one needs no GPU. */
#include "lib/cuda/kernel_routes.h"
#include "lib/rule/rule.h"
#include "tests/lib/harness.h"

enum {
    SIDE = 64
};

static nz_job job_for(const char *format, const char *text)
{
    static _Alignas(16) uint8_t pixels[SIDE * SIDE * 4];
    nz_image image = image_of(format, SIDE, SIDE, pixels);
    image.planes[1] = pixels + SIDE * SIDE;
    nz_settings *settings = settings_from(text);
    nz_view view;
    nz_host_rule host_rule;
    assert_ok(nz_host_rule_make(&image.shape, nz_format_find(format), settings, &host_rule));
    assert_ok(nz_view_of(&image, host_rule.format, nz_host_rule_components(&host_rule), &view));
    nz_settings_destroy(settings);
    return nz_host_rule_job(&host_rule, &view);
}

/* A bit that no route knows stands for the next feature. */
static const nz_features new_feature = (nz_features)1 << 31;

TEST(only_the_general_kernel_takes_a_feature_that_no_route_declares)
{
    static const struct {
        const char *format, *settings;
        nz_kernel kernel;
    } jobs[] = {
        {"GRAY8", "min=9 invert=true shift=1", nz_compact_8_id},
        {"YUY2", "sigma=3", nz_compact_8_of_16_id},
        {"BGRx", "channel=red", nz_compact_8_of_32_id},
        {"GRAY16_BE", "overflow=strongest", nz_compact_16_id},
        {"float32", "", nz_compact_32_id},
        {"int32", "roi=0,0,32,8", nz_compact_32_id},
        {"BGRx", "channel=max", nz_compact_brightest_id},
        {"GRAY8", "roi=0,0,32,8", nz_compact_spans_8_id},
        {"NV12", "channel=max", nz_compact_spans_8_id},
        {"GRAY8", "reference=average value=signal", nz_compact_spans_8_id},
        {"GRAY16_LE", "reference=adaptive", nz_compact_spans_16_id},
        {"NV12", "hue=10:20", nz_compact_yuv_classes_id},
        {"YUY2", "classes=0:9/0:255/0:255 invert=true", nz_compact_yuv_classes_id},
        {"BGRx", "classes=0:9/0:255/0:255", nz_compact_rgb_classes_id},
        {"BGRx", "hue=10:20 reference=previous", nz_compact_spans_8_id},
        {"GRAY8", "reference=adaptive follow-exposure=true", nz_compact_spans_8_id},
        {"float32", "reference=previous", nz_compact_general_id},
    };
    for (size_t i = 0; i < LENGTH(jobs); i++) {
        nz_compact_args args = {job_for(jobs[i].format, jobs[i].settings)};
        nz_features needs = nz_features_of(&args.job);
        uint32_t tiles;
        assert_int_equal(nz_route_choose(&args, needs, 0, &tiles), jobs[i].kernel);
        assert_int_equal(nz_route_choose(&args, needs | new_feature, 0, &tiles),
                         nz_compact_general_id);
    }
}

TEST(and_only_the_general_means)
{
    static const struct {
        const char *format, *settings;
        nz_kernel kernel;
    } jobs[] = {
        {"NV12", "reference=local channel=luma hue=10:20", nz_means_narrow_id},
        {"BGRx", "reference=local window=17", nz_means_8_packed_id},
        {"GRAY16_LE", "reference=local", nz_means_16_id},
        {"GRAY8", "reference=local shift=1", nz_means_general_id},
        {"NV12", "reference=local channel=red", nz_means_general_id},
    };
    for (size_t i = 0; i < LENGTH(jobs); i++) {
        nz_means_args args = {job_for(jobs[i].format, jobs[i].settings)};
        nz_features needs = nz_features_of(&args.job);
        assert_int_equal(nz_means_route_choose(&args, needs), jobs[i].kernel);
        assert_int_equal(nz_means_route_choose(&args, needs | new_feature), nz_means_general_id);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_general_kernel_takes_a_feature_that_no_route_declares),
        cmocka_unit_test(and_only_the_general_means),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
