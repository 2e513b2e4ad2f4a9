#include "lib/base/error.h"
#include "lib/blobs/runs.h"
#include "lib/geometry/calibration.h"
#include "lib/geometry/rays.h"
#include "lib/settings/settings.h"

#include <dlfcn.h>
#include <float.h>
#include <nonzero/geometry.h>
#include <stdio.h>
#include <stdlib.h>

#define BATCH_ITEMS NZ_MOST_PLACES
#define MOST_PIXELS 1e9

typedef float four __attribute__((vector_size(4 * sizeof(float))));

struct nz_geometry {
    nz_units units;
    nz_pinhole pinhole;
    float depth_scale;
    double width, height; /* of a calibration file, or 0 */
    bool is_distorted;
    nz_rays rays;
};

/* An array for each axis, so that the loops vectorise. */
typedef struct batch {
    _Alignas(32) float x[BATCH_ITEMS], y[BATCH_ITEMS], z[BATCH_ITEMS], value[BATCH_ITEMS];
    size_t count;
} batch;

static nz_status read_file(const char *name, nz_calibration *camera)
{
    /* The module lies with the decoders, in a folder beside this library. */
    Dl_info library = {.dli_fname = ""};
    dladdr(nz_version(), &library);
    const char *slash = strrchr(library.dli_fname, '/');
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%.*snonzero/libnzio_calibration.so",
                   slash ? (int)(slash + 1 - library.dli_fname) : 0, library.dli_fname);

    void *module = slash ? dlopen(path, RTLD_LAZY | RTLD_LOCAL) : NULL;
    nz_calibration_reader *read =
        module ? (nz_calibration_reader *)dlsym(module, "nz_calibration_read") : NULL;
    if (!read)
        return nz_fail(NZ_ERROR_UNAVAILABLE,
                       "calibration needs %s, which does not load; install "
                       "libyaml-dev, and build nonzero again",
                       path);
    if (!read(name, camera))
        return nz_fail(NZ_ERROR_ARGUMENT, "cannot use the calibration '%s': %s", name,
                       camera->fault);
    return NZ_OK;
}

static nz_status read_camera(const nz_settings *settings, nz_calibration *camera)
{
    const char *file = nz_settings_value(settings, NZ_KEY_CALIBRATION).text;
    nz_value intrinsics = nz_settings_value(settings, NZ_KEY_INTRINSICS);
    nz_value distortion = nz_settings_value(settings, NZ_KEY_DISTORTION);
    nz_value lens = nz_settings_value(settings, NZ_KEY_LENS);

    if (file && (intrinsics.text || distortion.text))
        return nz_fail(NZ_ERROR_ARGUMENT, "calibration gives the %s too; set only one of the two",
                       intrinsics.text ? "intrinsics" : "distortion");
    if (file) {
        NZ_TRY(read_file(file, camera));
    } else {
        memcpy(camera->intrinsics, intrinsics.parts, sizeof camera->intrinsics);
        memcpy(camera->terms, distortion.parts, sizeof camera->terms);
        camera->term_count = distortion.text ? nz_part_count(distortion.text) : 0;
        camera->lens = NZ_LENS_UNNAMED;
    }
    if (lens.text && camera->lens != NZ_LENS_UNNAMED && camera->lens != lens.parts[0])
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "lens is %s, but '%s' names the other model; leave lens out", lens.text,
                       file);
    camera->lens = lens.text ? (nz_lens_kind)lens.parts[0] : camera->lens;
    if (camera->lens == NZ_LENS_UNNAMED && camera->term_count == 4)
        return nz_fail(NZ_ERROR_ARGUMENT, "a distortion of four terms fits two models; set lens to "
                                          "pinhole for K1,K2,P1,P2, or to fisheye for K1,K2,K3,K4");
    if (camera->lens == NZ_LENS_FISHEYE && camera->term_count > 4)
        return nz_fail(NZ_ERROR_ARGUMENT, "the distortion has %d terms, but a fisheye has 4",
                       camera->term_count);
    return NZ_OK;
}

static nz_status use_camera(nz_geometry *geometry, const nz_calibration *camera)
{
    const double *parts = camera->intrinsics;
    for (int i = 0; i < 4; i++)
        if (fabs(parts[i]) > MOST_PIXELS || (i < 2 && parts[i] < 1 / MOST_PIXELS))
            return nz_fail(NZ_ERROR_ARGUMENT,
                           "intrinsics is %g,%g,%g,%g, but FX and FY must be above 0, and all four "
                           "within %g pixels",
                           parts[0], parts[1], parts[2], parts[3], MOST_PIXELS);
    geometry->pinhole = (nz_pinhole){(float)parts[2], (float)parts[3], (float)(1 / parts[0]),
                                     (float)(1 / parts[1])};
    geometry->width = camera->width;
    geometry->height = camera->height;
    bool is_fisheye = geometry->is_distorted = camera->lens == NZ_LENS_FISHEYE;
    for (int i = 0; i < NZ_MOST_TERMS; i++)
        geometry->is_distorted |= camera->terms[i] != 0;
    if (geometry->is_distorted)
        nz_rays_init(&geometry->rays, camera->terms, is_fisheye, fmax(parts[0], parts[1]));
    return NZ_OK;
}

static nz_status read_settings(nz_geometry *geometry, const nz_settings *settings)
{
    nz_value scale = nz_settings_value(settings, NZ_KEY_DEPTH_SCALE);
    bool has_depth = scale.parts[0] != 0;

    if (!nz_settings_has(settings, NZ_KEY_INTRINSICS) &&
        !nz_settings_has(settings, NZ_KEY_CALIBRATION)) {
        const char *idle = has_depth                                      ? "depth-scale"
                           : nz_settings_has(settings, NZ_KEY_DISTORTION) ? "distortion"
                           : nz_settings_has(settings, NZ_KEY_LENS)       ? "lens"
                                                                          : NULL;
        geometry->units = NZ_UNITS_PIXELS;
        return idle ? nz_fail(NZ_ERROR_ARGUMENT,
                              "%s needs intrinsics; set them too, as FX,FY,CX,CY, "
                              "or give a calibration",
                              idle)
                    : NZ_OK;
    }
    if (has_depth && (scale.parts[0] < FLT_MIN || scale.parts[0] > FLT_MAX))
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "depth-scale is %.80s, but must be the metres in one unit, such as 0.001",
                       scale.text);
    geometry->units = has_depth ? NZ_UNITS_METRES : NZ_UNITS_BEARINGS;
    geometry->depth_scale = (float)scale.parts[0];
    nz_calibration camera = {0};
    NZ_TRY(read_camera(settings, &camera));
    return use_camera(geometry, &camera);
}

nz_status nz_geometry_create(const nz_settings *settings, nz_geometry **geometry)
{
    NZ_REQUIRE(geometry);
    *geometry = NULL;
    nz_geometry read = {0};
    NZ_TRY(read_settings(&read, settings));
    if (!(*geometry = malloc(sizeof read)))
        return nz_fail(NZ_ERROR_MEMORY, "out of memory for the geometry");
    **geometry = read;
    return NZ_OK;
}

void nz_geometry_destroy(nz_geometry *geometry)
{
    free(geometry);
}

nz_units nz_geometry_units(const nz_geometry *geometry)
{
    return geometry ? geometry->units : 0;
}

static void load_blobs(batch *items, const nz_blob_list *list, size_t first)
{
    for (size_t i = 0; i < items->count; i++) {
        nz_blob blob;
        memcpy(&blob, (const uint8_t *)list->items + (first + i) * sizeof blob, sizeof blob);
        items->x[i] = (float)blob.x;
        items->y[i] = (float)blob.y;
        items->value[i] = (float)(blob.sum / blob.area);
    }
}

static void load_places(batch *restrict items, const nz_points *list, size_t first)
{
    const uint8_t *coords = (const uint8_t *)list->coords + first * sizeof(uint32_t);
    const uint32_t width = list->width;
    uint32_t word;

    if (list->coords_type == NZ_COORDS_XY) {
        for (size_t i = 0; i < items->count; i++) {
            memcpy(&word, coords + i * sizeof word, sizeof word);
            items->x[i] = (float)(int32_t)(word & 0xffff);
            items->y[i] = (float)(int32_t)(word >> 16);
        }
        return;
    }
    for (size_t i = 0; i < items->count; i++) {
        memcpy(&word, coords + i * sizeof word, sizeof word);
        uint32_t row = word / width;
        items->x[i] = (float)(word - row * width);
        items->y[i] = (float)row;
    }
}

#define LOAD_VALUES(type)                                                                          \
    for (size_t i = 0; i < items->count; i++) {                                                    \
        type value;                                                                                \
        memcpy(&value, values + (first + i) * sizeof value, sizeof value);                         \
        items->value[i] = (float)value;                                                            \
    }

static void load_values(batch *restrict items, const nz_points *list, size_t first)
{
    const uint8_t *values = list->values;

    if (list->sample_type == NZ_SAMPLE_UINT8) {
        LOAD_VALUES(uint8_t)
    } else if (list->sample_type == NZ_SAMPLE_UINT16) {
        LOAD_VALUES(uint16_t)
    } else if (list->sample_type == NZ_SAMPLE_INT32) {
        LOAD_VALUES(int32_t)
    } else {
        LOAD_VALUES(float)
    }
}

/* Leaves in z the distance along the axis. */
static void find_depths(batch *restrict items, const nz_geometry *geometry)
{
    if (geometry->units != NZ_UNITS_METRES) {
        const float z = geometry->units == NZ_UNITS_BEARINGS ? 1 : 0;
        for (size_t i = 0; i < items->count; i++)
            items->z[i] = z;
        return;
    }
    for (size_t i = 0; i < items->count; i++) {
        float z = items->value[i] * geometry->depth_scale;
        items->z[i] = ((z > 0) & (z <= FLT_MAX)) ? z : NAN;
    }
}

static void unproject(batch *restrict items, nz_pinhole pinhole)
{
    for (size_t i = 0; i < items->count; i++) {
        items->x[i] = (items->x[i] - pinhole.centre_x) * pinhole.per_column * items->z[i];
        items->y[i] = (items->y[i] - pinhole.centre_y) * pinhole.per_row * items->z[i];
    }
}

typedef int32_t four_lanes __attribute__((vector_size(sizeof(four))));

/* Lanes 0 to 3 are those of `a`, and 4 to 7 those of `b`. */
#ifdef __clang__
#define PICK(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define PICK(a, b, ...) __builtin_shuffle(a, b, (four_lanes){__VA_ARGS__})
#endif

/* Writes four neighbouring points with three stores. */
static void store_four(const batch *items, size_t first, uint8_t *xyz)
{
    four x, y, z;
    memcpy(&x, items->x + first, sizeof x);
    memcpy(&y, items->y + first, sizeof y);
    memcpy(&z, items->z + first, sizeof z);
    four xy_low = PICK(x, y, 0, 4, 1, 5), xy_high = PICK(x, y, 2, 6, 3, 7);
    four zzxy_low = PICK(z, xy_low, 0, 1, 6, 7), zzxy_high = PICK(z, xy_high, 2, 3, 6, 7);
    four start = PICK(xy_low, zzxy_low, 0, 1, 4, 6), middle = PICK(zzxy_low, xy_high, 3, 1, 4, 5);
    four end = PICK(zzxy_high, zzxy_high, 0, 2, 3, 1);
    memcpy(xyz, &start, sizeof start);
    memcpy(xyz + sizeof(four), &middle, sizeof middle);
    memcpy(xyz + 2 * sizeof(four), &end, sizeof end);
}

static void store(const batch *restrict items, uint8_t *restrict xyz, size_t stride)
{
    size_t i = 0;
    for (; stride == sizeof(nz_xyz) && i + 4 <= items->count; i += 4, xyz += 4 * stride)
        store_four(items, i, xyz);
    for (; i < items->count; i++, xyz += stride) {
        memcpy(xyz + offsetof(nz_xyz, x), &items->x[i], sizeof(float));
        memcpy(xyz + offsetof(nz_xyz, y), &items->y[i], sizeof(float));
        memcpy(xyz + offsetof(nz_xyz, z), &items->z[i], sizeof(float));
    }
}

/* Says whether any place is NaN. */
static bool store_cloud(const batch *restrict items, uint8_t *restrict cloud, size_t stride)
{
    int has_nan = 0;
    size_t i = 0;
    for (size_t k = 0; k < items->count; k++)
        has_nan |= -(items->x[k] != items->x[k]);
    for (; i + 4 <= items->count; i += 4) {
        four x, y, z, value;
        memcpy(&x, items->x + i, sizeof x);
        memcpy(&y, items->y + i, sizeof y);
        memcpy(&z, items->z + i, sizeof z);
        memcpy(&value, items->value + i, sizeof value);
        four xz_low = PICK(x, z, 0, 4, 1, 5), yv_low = PICK(y, value, 0, 4, 1, 5);
        four xz_high = PICK(x, z, 2, 6, 3, 7), yv_high = PICK(y, value, 2, 6, 3, 7);
        four points[] = {PICK(xz_low, yv_low, 0, 4, 1, 5), PICK(xz_low, yv_low, 2, 6, 3, 7),
                         PICK(xz_high, yv_high, 0, 4, 1, 5), PICK(xz_high, yv_high, 2, 6, 3, 7)};
        for (size_t k = 0; k < 4; k++)
            memcpy(cloud + (i + k) * stride, &points[k], sizeof(four));
    }
    for (; i < items->count; i++) {
        four point = {items->x[i], items->y[i], items->z[i], items->value[i]};
        memcpy(cloud + i * stride, &point, sizeof point);
    }
    return has_nan;
}

/* A list that a caller has made up may have no size. */
static nz_status check_size(const nz_geometry *geometry, uint32_t width, uint32_t height)
{
    double x = geometry->pinhole.centre_x, y = geometry->pinhole.centre_y;
    if (width && geometry->width != 0 && (width != geometry->width || height != geometry->height))
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "the calibration is for %gx%g, but the frame is %ux%u; ask the "
                       "camera for the size at which it was calibrated",
                       geometry->width, geometry->height, width, height);
    if (!width || (x >= -0.5 && x <= width && y >= -0.5 && y <= height))
        return NZ_OK;
    return nz_fail(NZ_ERROR_ARGUMENT,
                   "intrinsics has its principal point at %g,%g, outside the %ux%u frame; ask the "
                   "camera for the size at which it was calibrated",
                   x, y, width, height);
}

static nz_status check_list(const nz_geometry *geometry, nz_record_kind kind, const void *list,
                            uint32_t *length)
{
    const nz_points *points = list;
    const nz_blob_list *blobs = list;
    if (kind != NZ_RECORD_POINTS && kind != NZ_RECORD_BLOBS)
        return nz_fail(NZ_ERROR_ARGUMENT, "the kind of list is %d, not points or blobs", (int)kind);
    *length = kind == NZ_RECORD_POINTS ? points->count : blobs->count;
    uint32_t flags = kind == NZ_RECORD_POINTS ? points->flags : blobs->flags;
    if (geometry->units == NZ_UNITS_METRES && flags & NZ_POINTS_SIGNALS)
        return nz_fail(NZ_ERROR_ARGUMENT, "depth-scale needs depths, but the list's values are "
                                          "differences; make it with value=sample");
    if (geometry->units == NZ_UNITS_METRES && flags & NZ_POINTS_CLASSES)
        return nz_fail(NZ_ERROR_ARGUMENT, "depth-scale needs depths, but the list's values are "
                                          "classes; leave it out, for bearings");
    if (kind == NZ_RECORD_POINTS) {
        nz_run_reader unused;
        NZ_TRY(check_size(geometry, points->width, points->height));
        return nz_runs_of_list(points, &unused);
    }
    if (blobs->count && !blobs->items)
        return nz_fail(NZ_ERROR_ARGUMENT, "the list has %u blobs, but no items", blobs->count);
    return check_size(geometry, blobs->width, blobs->height);
}

static void convert_batch(batch *items, const nz_geometry *geometry, nz_record_kind kind,
                          const void *list, size_t first)
{
    if (kind == NZ_RECORD_BLOBS) {
        load_blobs(items, list, first);
    } else {
        load_places(items, list, first);
        load_values(items, list, first);
    }
    find_depths(items, geometry);
    if (geometry->is_distorted)
        nz_rays_follow(&geometry->rays, geometry->pinhole, items->x, items->y, items->z,
                       (uint32_t)items->count);
    else if (geometry->units != NZ_UNITS_PIXELS)
        unproject(items, geometry->pinhole);
}

nz_status nz_geometry_convert(const nz_geometry *geometry, nz_record_kind kind, const void *list,
                              uint32_t first, uint32_t count, void *xyz, size_t stride)
{
    NZ_REQUIRE(geometry);
    NZ_REQUIRE(list);
    uint32_t length;
    NZ_TRY(check_list(geometry, kind, list, &length));
    if (first > length || count > length - first)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "%u items from item %u are asked for, but the list has %u", count, first,
                       length);
    stride = stride ? stride : sizeof(nz_xyz);
    if (stride < sizeof(nz_xyz))
        return nz_fail(NZ_ERROR_ARGUMENT, "the stride is %zu bytes, but must be 0 or at least %zu",
                       stride, sizeof(nz_xyz));
    if (count)
        NZ_REQUIRE(xyz);

    batch items;
    for (size_t done = 0; done < count; done += items.count) {
        items.count = count - done < BATCH_ITEMS ? count - done : BATCH_ITEMS;
        convert_batch(&items, geometry, kind, list, first + done);
        store(&items, (uint8_t *)xyz + done * stride, stride);
    }
    return NZ_OK;
}

nz_status nz_geometry_cloud(const nz_geometry *geometry, nz_record_kind kind, const void *list,
                            void *cloud, size_t stride, bool *is_dense)
{
    NZ_REQUIRE(geometry);
    NZ_REQUIRE(list);
    NZ_REQUIRE(is_dense);
    uint32_t count;
    NZ_TRY(check_list(geometry, kind, list, &count));
    stride = stride ? stride : sizeof(four);
    if (stride < sizeof(four))
        return nz_fail(NZ_ERROR_ARGUMENT, "the stride is %zu bytes, but must be 0 or at least %zu",
                       stride, sizeof(four));
    if (count)
        NZ_REQUIRE(cloud);

    batch items;
    bool has_nan = false;
    for (size_t done = 0; done < count; done += items.count) {
        items.count = count - done < BATCH_ITEMS ? count - done : BATCH_ITEMS;
        /* A cloud outgrows the cache, so its memory is fetched while the batch is worked out. */
        for (size_t i = 0; i < items.count; i += 4)
            __builtin_prefetch((uint8_t *)cloud + (done + i) * stride, 1);
        convert_batch(&items, geometry, kind, list, done);
        has_nan |= store_cloud(&items, (uint8_t *)cloud + done * stride, stride);
    }
    *is_dense = !has_nan;
    return NZ_OK;
}
