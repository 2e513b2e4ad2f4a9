/* Conversion to the camera's frame. tests/python/test_geometry.py has OpenCV and a real frame. */
#include "lib/harness.h"
#include "support/allocations.h"

#include <stdio.h>

#define CAMERA "intrinsics=500,250,320,240"
#define MANY 1000

static nz_status try_geometry(const char *text, nz_geometry **geometry)
{
    nz_settings *settings = settings_from(text);
    nz_status status = nz_geometry_create(settings, geometry);
    nz_settings_destroy(settings);
    return status;
}

static nz_geometry *geometry_from(const char *text)
{
    nz_geometry *geometry;
    assert_ok(try_geometry(text, &geometry));
    return geometry;
}

static nz_points list_of(const nz_xy *places, const void *values, nz_sample_type type,
                         uint32_t count)
{
    return (nz_points){places, values, count, count, 640, 480, type, NZ_COORDS_XY};
}

static void convert(const char *settings, nz_record_kind kind, nz_points list, nz_xyz *xyz)
{
    nz_geometry *geometry = geometry_from(settings);
    assert_ok(nz_geometry_convert(geometry, kind, &list, 0, list.count, xyz, 0));
    nz_geometry_destroy(geometry);
}

static void convert_blob(const char *settings, nz_blob blob, nz_xyz *xyz)
{
    nz_geometry *geometry = geometry_from(settings);
    nz_blob_list list = {.items = &blob, .count = 1};
    assert_ok(nz_geometry_convert(geometry, NZ_RECORD_BLOBS, &list, 0, 1, xyz, 0));
    nz_geometry_destroy(geometry);
}

static void assert_at(nz_xyz found, double x, double y, double z)
{
    if (!(fabs(found.x - x) + fabs(found.y - y) + fabs(found.z - z) < 2e-6))
        fail_msg("%.7f,%.7f,%.7f is not %.7f,%.7f,%.7f", found.x, found.y, found.z, x, y, z);
}

static bool is_nowhere(nz_xyz found)
{
    return isnan(found.x) && isnan(found.y) && isnan(found.z);
}

TEST(the_settings_choose_the_units)
{
    const struct {
        const char *settings;
        nz_units units;
        double x, y, z;
    } cases[] = {
        {"", NZ_UNITS_PIXELS, 420, 140, 0},
        {CAMERA, NZ_UNITS_BEARINGS, 0.2, -0.4, 1},
        {CAMERA " depth-scale=0", NZ_UNITS_BEARINGS, 0.2, -0.4, 1},
        {CAMERA " depth-scale=1/1000 distortion=0,0,0,0,0", NZ_UNITS_METRES, 0.4, -0.8, 2},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        nz_geometry *geometry = geometry_from(cases[i].settings);
        assert_int_equal(nz_geometry_units(geometry), cases[i].units);
        nz_geometry_destroy(geometry);
        nz_xyz xyz;
        convert(cases[i].settings, NZ_RECORD_POINTS,
                list_of(&(nz_xy){420, 140}, &(uint16_t){2000}, NZ_SAMPLE_UINT16, 1), &xyz);
        assert_at(xyz, cases[i].x, cases[i].y, cases[i].z);
    }
}

TEST(every_type_of_value_and_coordinate_is_read)
{
    const nz_xy places[] = {{0, 0}, {420, 140}};
    const uint32_t indices[] = {0, 140 * 640 + 420};
    const void *values[] = {(uint8_t[]){1, 200}, (uint16_t[]){1, 200}, (int32_t[]){1, 200},
                            (float[]){1, 200}};
    for (size_t i = 0; i < 2 * LENGTH(values); i++) {
        nz_points list = list_of(places, values[i / 2], (nz_sample_type)(i / 2 + 1), 2);
        if (i % 2) {
            list.coords = indices;
            list.coords_type = NZ_COORDS_INDEX;
        }
        nz_xyz xyz[2];
        convert(CAMERA " depth-scale=0.01", NZ_RECORD_POINTS, list, xyz);
        assert_at(xyz[0], -0.0064, -0.0096, 0.01);
        assert_at(xyz[1], 0.4, -0.8, 2);
    }
}

TEST(a_value_that_is_no_depth_gives_nan)
{
    const float values[] = {0, -1, NAN, INFINITY};
    nz_xyz xyz[LENGTH(values)];
    convert(CAMERA " depth-scale=1", NZ_RECORD_POINTS,
            list_of((nz_xy[4]){{320, 240}}, values, NZ_SAMPLE_FLOAT32, LENGTH(values)), xyz);
    for (size_t i = 0; i < LENGTH(values); i++)
        assert_true(is_nowhere(xyz[i]));
}

TEST(a_blob_lies_at_its_weighted_centroid_and_mean_depth)
{
    nz_blob blob = {.x = 420.5, .y = 140, .plain_x = 400, .sum = 8000, .peak = 3000, .area = 4};
    nz_xyz xyz;
    convert_blob(CAMERA " depth-scale=0.001", blob, &xyz);
    assert_at(xyz, 0.402, -0.8, 2);
}

/* Rays go through the published model to a pixel, and must come back. */
TEST(undistorting_undoes_the_lens)
{
    const double lenses[][5] = {
        {-0.28, 0.07, 2e-4, 2e-5, 0}, {0.26, -0.95, -0.005, 0.003, 1.16},
        {-0.3, 0, 0, 0, 0},           {0.9, -0.5, 0.002, -0.003, 0},
        {0, 0, 0.02, -0.03, 0},
    };
    for (size_t i = 0; i < LENGTH(lenses); i++) {
        const double *k = lenses[i];
        char settings[200];
        (void)snprintf(settings, sizeof settings, CAMERA " distortion=%g,%g,%g,%g,%g", k[0], k[1],
                       k[2], k[3], k[4]);
        nz_geometry *geometry = geometry_from(settings);
        for (int step = 0; step < 15 * 15; step++) {
            int row = step / 15;
            double x = (step % 15 - 7) / 10.0, y = (row - 7) / 12.0, r2 = x * x + y * y;
            double gain = 1 + k[0] * r2 + k[1] * r2 * r2 + k[4] * r2 * r2 * r2;
            nz_blob blob = {320 + 500 * (x * gain + 2 * k[2] * x * y + k[3] * (r2 + 2 * x * x)),
                            240 + 250 * (y * gain + k[2] * (r2 + 2 * y * y) + 2 * k[3] * x * y)};
            nz_xyz xyz;
            nz_blob_list list = {.items = &blob, .count = 1};
            assert_ok(nz_geometry_convert(geometry, NZ_RECORD_BLOBS, &list, 0, 1, &xyz, 0));
            assert_at(xyz, x, y, 1);
        }
        nz_geometry_destroy(geometry);
    }
}

/* The image stops growing at a radius of 0.40, though the polynomial rises again far out. */
TEST(a_pixel_that_no_ray_reaches_gives_nan)
{
    const nz_xy places[] = {{320 + 195, 240}, {320 + 215, 240}, {320 + 315, 479}};
    nz_xyz xyz[3];
    convert(CAMERA " distortion=-1,0.2,0,0,0", NZ_RECORD_POINTS,
            list_of(places, "abc", NZ_SAMPLE_UINT8, 3), xyz);
    assert_true(xyz[0].x > 0.39 && xyz[0].x < 0.62);
    assert_true(is_nowhere(xyz[1]) && is_nowhere(xyz[2]));
}

typedef struct camera {
    double focal, width, height, k[8];
    bool is_fisheye;
    double reach; /* the radius that no ray passes, if it is in the frame */
} camera;

static double pixels_missed(const camera *c, nz_xyz ray, nz_xy pixel)
{
    const double *k = c->k, x = ray.x, y = ray.y, s = x * x + y * y;
    double gain =
        (1 + s * (k[0] + s * (k[1] + s * k[4]))) / (1 + s * (k[5] + s * (k[6] + s * k[7])));
    double seen_x = x * gain + 2 * k[2] * x * y + k[3] * (s + 2 * x * x);
    double seen_y = y * gain + 2 * k[3] * x * y + k[2] * (s + 2 * y * y);
    if (c->is_fisheye && s > 0) {
        double angle = atan(sqrt(s)), a = angle * angle;
        gain = angle * (1 + a * (k[0] + a * (k[1] + a * (k[2] + a * k[3])))) / sqrt(s);
        seen_x = x * gain;
        seen_y = y * gain;
    }
    return hypot(seen_x * c->focal + c->width / 2 - pixel.x,
                 seen_y * c->focal + c->height / 2 - pixel.y);
}

/* Gives the furthest miss of the rays that there are, and counts those wrongly there or absent. */
static double try_camera(const camera *c, int *wrong)
{
    static nz_xy places[20 * MANY];
    static uint8_t values[LENGTH(places)];
    static nz_xyz whole[LENGTH(places)];
    char text[300];
    const double *k = c->k;
    int length =
        snprintf(text, sizeof text, "intrinsics=%g,%g,%g,%g distortion=%.9g,%.9g,%.9g,%.9g",
                 c->focal, c->focal, c->width / 2, c->height / 2, k[0], k[1], k[2], k[3]);
    (void)snprintf(text + length, sizeof text - (size_t)length,
                   c->is_fisheye ? " lens=fisheye" : ",%.9g,%.9g,%.9g,%.9g", k[4], k[5], k[6],
                   k[7]);
    for (size_t i = 0; i < LENGTH(places); i++)
        places[i] = (nz_xy){(uint16_t)(c->width * fmod((double)i * 0.754878, 1)),
                            (uint16_t)(c->height * fmod((double)i * 0.569840, 1))};
    nz_points list = list_of(places, values, NZ_SAMPLE_UINT8, LENGTH(places));
    list.width = (uint32_t)c->width;
    list.height = (uint32_t)c->height;
    nz_geometry *geometry = geometry_from(text);
    assert_ok(nz_geometry_convert(geometry, NZ_RECORD_POINTS, &list, 0, list.count, whole, 0));

    double furthest = 0;
    for (uint32_t i = 0; i < list.count; i++) {
        nz_xyz alone;
        assert_ok(nz_geometry_convert(geometry, NZ_RECORD_POINTS, &list, i, 1, &alone, 0));
        assert_memory_equal(&alone, &whole[i], sizeof alone);
        double radius = hypot(places[i].x - c->width / 2, places[i].y - c->height / 2) / c->focal;
        double beyond = c->reach ? radius - c->reach : -1;
        *wrong += fabs(beyond) > 5e-4 && is_nowhere(alone) != (beyond > 0);
        furthest =
            is_nowhere(alone) ? furthest : fmax(furthest, pixels_missed(c, alone, places[i]));
    }
    nz_geometry_destroy(geometry);
    return furthest;
}

TEST(a_ray_is_within_a_thousandth_of_a_pixel_and_the_same_alone_as_in_a_list)
{
    const camera cameras[] = {
        {517, 640, 480, {0.2624, -0.9531, -0.0054, 0.0026, 1.1633}},
        {458, 752, 480, {-0.2834, 0.074, 2e-4, 2e-5}},
        {504, 1024, 1024, {4.7247, 3.2092, 6e-6, 1e-4, 0.1706, 5.0559, 4.7758, 0.8865}},
        {1961, 4096, 3072, {0.4039, -2.6029, 9e-4, -4e-5, 1.5119, 0.2843, -2.4207, 1.4354}},
        {500, 640, 480, {0.1, 0, 0.02, -0.03}},
        {9000, 4096, 3072, {1.5, -40, 0.001, 0.002, 600}},
        {880, 1920, 1080, {-0.3}, false, 0.702728},
        {191, 512, 512, {0.0035, 0.0007, -0.0021, 0.0002}, true, 1.543479},
        {1300, 4096, 3072, {-0.2}, true, 0.860663},
        /* This magnifies the rounding of its outer rays several times. */
        {1119, 4096, 3072, {18.57599, 1.62823, 0.06244, 0.05177, -0.54713}},
        /* This bends sharply round a root and a pole that all but cancel. */
        {2276, 4000, 3000, {-3.34838, -3.40621, 0, 0, -0.69801, -3.34848, -3.40621, -0.69722}},
    };
    for (size_t i = 0; i < LENGTH(cameras); i++) {
        int wrong = 0;
        double miss = try_camera(&cameras[i], &wrong);
        if (wrong || !(miss < 0.001))
            fail_msg("camera %zu misses by %g pixels, and has %d wrong NaNs", i, miss, wrong);
    }
}

/* Newton's steps are short there however wide the miss. */
TEST(a_pole_in_the_frame_gives_no_false_ray)
{
    const camera fitted = {
        2276,
        4000,
        3000,
        {-3.35115, -3.40969, -0.00035, 0.00198, -0.69722, -3.34838, -3.40621, -0.69801}};
    int unreached = 0;
    assert_true(try_camera(&fitted, &unreached) < 0.001);
    assert_in_range(unreached, 1, 2 * MANY);
}

/* The model also sends a ray there from the far side of the axis, where its gain is negative. */
TEST(a_pixel_beside_a_pole_gets_no_ray_from_the_other_side)
{
    nz_xyz xyz;
    nz_points list = list_of(&(nz_xy){3110, 1665}, "a", NZ_SAMPLE_UINT8, 1);
    list.width = 4000;
    list.height = 3000;
    convert("intrinsics=2276,2276,2000,1500 "
            "distortion=-3.35115,-3.40969,-0.00035,0.00198,-0.69722,-3.34838,-3.40621,-0.69801",
            NZ_RECORD_POINTS, list, &xyz);
    assert_true(is_nowhere(xyz));
}

TEST(parts_at_any_stride_equal_the_whole_and_allocate_nothing)
{
    enum {
        STRIDE = 13,
        PART = 333
    };
    static nz_xy places[MANY];
    static uint16_t values[MANY];
    static nz_xyz whole[MANY];
    static uint8_t spaced[MANY * STRIDE];
    for (uint16_t i = 0; i < MANY; i++) {
        places[i] = (nz_xy){i * 7 % 640, i / 3};
        values[i] = 500 + i;
    }
    memset(spaced, 0xa5, sizeof spaced);
    nz_points list = list_of(places, values, NZ_SAMPLE_UINT16, MANY);
    nz_geometry *geometry = geometry_from(CAMERA " depth-scale=0.001 distortion=0.1,0,0,0,0");

    uint64_t before = allocations_made();
    assert_ok(nz_geometry_convert(geometry, NZ_RECORD_POINTS, &list, 0, MANY, whole, 0));
    for (uint32_t first = 0; first < MANY; first += PART)
        assert_ok(nz_geometry_convert(geometry, NZ_RECORD_POINTS, &list, first,
                                      MANY - first < PART ? MANY - first : PART,
                                      spaced + first * STRIDE, STRIDE));
    assert_int_equal(allocations_made(), before);
    for (size_t i = 0; i < MANY; i++) {
        assert_true(fabs(whole[i].z - values[i] / 1000.0) < 1e-6);
        assert_memory_equal(spaced + i * STRIDE, &whole[i], sizeof whole[i]);
        assert_int_equal(spaced[i * STRIDE + sizeof(nz_xyz)], 0xa5);
    }
    nz_geometry_destroy(geometry);
}

TEST(a_cloud_has_the_values_after_the_places)
{
    const nz_xy places[] = {{420, 140}, {0, 0}};
    const uint8_t depths[] = {2, 0};
    nz_points list = list_of(places, depths, NZ_SAMPLE_UINT8, 2);
    nz_geometry *geometry = geometry_from(CAMERA " depth-scale=1");
    struct {
        nz_xyz xyz;
        float value;
    } cloud[2];
    bool is_dense;

    for (list.count = 1; list.count <= 2; list.count++) {
        assert_ok(nz_geometry_cloud(geometry, NZ_RECORD_POINTS, &list, cloud, 0, &is_dense));
        assert_int_equal(is_dense, list.count == 1);
    }
    assert_at(cloud[0].xyz, 0.4, -0.8, 2);
    assert_true(cloud[0].value == 2 && cloud[1].value == 0 && is_nowhere(cloud[1].xyz));

    /* Four at a time, and then the rest. */
    float many[7][5] = {{0}};
    nz_xyz xyz[LENGTH(many)];
    const nz_xy more[LENGTH(many)] = {{1, 2}, {3, 4}, {5, 6}, {7, 8}, {9, 10}, {11, 12}, {13, 14}};
    list = list_of(more, "abcdefg", NZ_SAMPLE_UINT8, LENGTH(many));
    assert_ok(nz_geometry_cloud(geometry, NZ_RECORD_POINTS, &list, many, sizeof *many, &is_dense));
    assert_ok(nz_geometry_convert(geometry, NZ_RECORD_POINTS, &list, 0, list.count, xyz, 0));
    for (size_t i = 0; i < LENGTH(many); i++) {
        assert_memory_equal(many[i], &xyz[i], sizeof *xyz);
        assert_true(many[i][3] == (float)('a' + i) && many[i][4] == 0);
    }
    assert_refused(nz_geometry_cloud(geometry, NZ_RECORD_POINTS, &list, cloud, 12, &is_dense),
                   NZ_ERROR_ARGUMENT, "at least 16");
    nz_geometry_destroy(geometry);
}

TEST(bad_settings_are_refused_by_name)
{
    const char *const texts[][3] = {
        {"intrinsics", "1,2,3", "FX,FY,CX,CY"},
        {"intrinsics", "1,2,3,4,5", "FX,FY,CX,CY"},
        {"intrinsics", "1,2,inf,4", "finite"},
        {"distortion", "0,nan,0,0,0", "finite"},
        {"distortion", "0,0,0,0,0,0", "K1,K2,P1,P2[,K3"},
        {"roi", "0.5,0,4,4", "whole"},
    };
    nz_settings *settings = settings_from("");
    for (size_t i = 0; i < LENGTH(texts); i++)
        assert_refused(nz_settings_set(settings, texts[i][0], texts[i][1]), NZ_ERROR_ARGUMENT,
                       texts[i][2]);
    nz_settings_destroy(settings);

    const char *const cases[][2] = {
        {"depth-scale=0.001", "depth-scale needs intrinsics"},
        {"distortion=0.1,0,0,0,0", "distortion needs intrinsics"},
        {"lens=fisheye", "lens needs intrinsics"},
        {CAMERA " distortion=0.1,0,0,0", "pinhole for K1,K2,P1,P2, or to fisheye"},
        {CAMERA " distortion=0.1,0,0,0,0 lens=fisheye", "5 terms, but a fisheye has 4"},
        {CAMERA " calibration=left.yaml", "only one of the two"},
        {"intrinsics=500,0,320,240", "above 0"},
        {"intrinsics=500,500,1e40,240", "within"},
        {CAMERA " depth-scale=inf", "depth-scale is inf"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        nz_geometry *geometry;
        assert_refused(try_geometry(cases[i][0], &geometry), NZ_ERROR_ARGUMENT, cases[i][1]);
        assert_null(geometry);
    }
}

TEST(bad_lists_are_refused)
{
    nz_geometry *geometry = geometry_from(CAMERA " depth-scale=1");
    nz_points list = list_of(&(nz_xy){1, 2}, "a", NZ_SAMPLE_UINT8, 1);
    nz_xyz xyz;
#define REFUSED(words, kind, ...)                                                                  \
    assert_refused(nz_geometry_convert(geometry, kind, &list, __VA_ARGS__), NZ_ERROR_ARGUMENT,     \
                   words)
    REFUSED("the list has 1", NZ_RECORD_POINTS, 1, 1, &xyz, 0);
    REFUSED("the list has 1", NZ_RECORD_POINTS, UINT32_MAX, 2, &xyz, 0);
    REFUSED("stride", NZ_RECORD_POINTS, 0, 1, &xyz, 8);
    REFUSED("xyz is NULL", NZ_RECORD_POINTS, 0, 1, NULL, 0);
    REFUSED("not points or blobs", 0, 0, 1, &xyz, 0);
    assert_ok(nz_geometry_convert(geometry, NZ_RECORD_POINTS, &list, 1, 0, NULL, 0));
    list.coords_type = NZ_COORDS_NONE;
    REFUSED("no coordinates", NZ_RECORD_POINTS, 0, 1, &xyz, 0);
    assert_refused(
        nz_geometry_convert(geometry, NZ_RECORD_BLOBS, &(nz_blob_list){.count = 1}, 0, 1, &xyz, 0),
        NZ_ERROR_ARGUMENT, "no items");
    list.flags = NZ_POINTS_SIGNALS;
    REFUSED("value=sample", NZ_RECORD_POINTS, 0, 1, &xyz, 0);
    list.flags = NZ_POINTS_CLASSES;
    REFUSED("are classes", NZ_RECORD_POINTS, 0, 1, &xyz, 0);
    nz_geometry_destroy(geometry);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_settings_choose_the_units),
        cmocka_unit_test(every_type_of_value_and_coordinate_is_read),
        cmocka_unit_test(a_value_that_is_no_depth_gives_nan),
        cmocka_unit_test(a_blob_lies_at_its_weighted_centroid_and_mean_depth),
        cmocka_unit_test(undistorting_undoes_the_lens),
        cmocka_unit_test(a_pixel_that_no_ray_reaches_gives_nan),
        cmocka_unit_test(a_ray_is_within_a_thousandth_of_a_pixel_and_the_same_alone_as_in_a_list),
        cmocka_unit_test(a_pole_in_the_frame_gives_no_false_ray),
        cmocka_unit_test(a_pixel_beside_a_pole_gets_no_ray_from_the_other_side),
        cmocka_unit_test(parts_at_any_stride_equal_the_whole_and_allocate_nothing),
        cmocka_unit_test(a_cloud_has_the_values_after_the_places),
        cmocka_unit_test(bad_settings_are_refused_by_name),
        cmocka_unit_test(bad_lists_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
