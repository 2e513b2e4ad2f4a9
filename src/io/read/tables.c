#include "io/read/tables.h"

#include "io/read/images/images.h"

#include <string.h>

typedef struct table {
    nzio_source *source;
    nzio_images *images; /* One of these two has the pixels. */
    nzio_array *array;
    nz_image image;
    nzio_extent extent;
} table;

static void free_table(void *data)
{
    table *loaded = data;
    nzio_images_close(loaded->images);
    nzio_array_free(loaded->array);
    nzio_source_close(loaded->source);
    g_free(loaded);
}

static nzio_extent without_unit_axes(const nzio_extent *extent)
{
    nzio_extent squeezed = {.count = extent->count};
    for (size_t axis = 0; axis < extent->axes; axis++)
        if (extent->lengths[axis] != 1)
            squeezed.lengths[squeezed.axes++] = extent->lengths[axis];
    return squeezed;
}

static bool read_table(table *loaded, const nzio_reading *reading, GError **error)
{
    loaded->array = nzio_array_parse(loaded->source, reading, error);
    if (loaded->array) {
        loaded->image = loaded->array->image;
        loaded->extent = loaded->array->extent;
        return true;
    }
    /* FFmpeg is large, so it is asked only about a file that is nothing else. */
    if (!nzio_is_image(loaded->source))
        return false;
    g_clear_error(error);
    nzio_frame page;
    loaded->images = nzio_images_open(loaded->source, reading, error);
    if (!loaded->images || !nzio_images_next(loaded->images, &page, error))
        return false;
    nz_shape shape = page.image->shape;
    loaded->image = *page.image;
    loaded->extent = (nzio_extent){2, {shape.height, shape.width}, shape.height * shape.width};
    return nzio_images_next(loaded->images, &page, error) &&
           (!page.image ||
            NZIO_FAIL(error, NZ_ERROR_DATA, "%s has several pages; save the one to use",
                      loaded->source->name));
}

/* Axes of length 1 move no sample, but they do decide where the image's rows end. */
static void reshape(nz_image *image, uint64_t width)
{
    if (image->shape.width == width)
        return;
    image->shape.height = image->shape.width * image->shape.height / width;
    image->shape.width = width;
    for (size_t plane = 0; plane < NZ_MAX_PLANES; plane++)
        image->strides[plane] = 0;
}

static bool fit_frame(table *loaded, const char *path, GError **error)
{
    nzio_extent squeezed = without_unit_axes(&loaded->extent);
    if (squeezed.axes > 2 || squeezed.count == 0) {
        g_autofree char *shape = nzio_extent_text(&loaded->extent);
        return NZIO_FAIL(error, NZ_ERROR_ARGUMENT, "%s has shape %s; save it as (height, width)",
                         path, shape);
    }
    if (squeezed.axes == 2)
        reshape(&loaded->image, squeezed.lengths[1]);
    return true;
}

static bool fit_array(table *loaded, const char *path, const nzio_array *array, GError **error)
{
    nzio_extent have = without_unit_axes(&loaded->extent);
    nzio_extent want = without_unit_axes(&array->extent);
    bool same = have.axes == want.axes;
    for (size_t axis = 0; same && axis < have.axes; axis++)
        same = have.lengths[axis] == want.lengths[axis];
    if (!same) {
        g_autofree char *table_shape = nzio_extent_text(&loaded->extent);
        g_autofree char *array_shape = nzio_extent_text(&array->extent);
        return NZIO_FAIL(error, NZ_ERROR_ARGUMENT, "%s has shape %s, but the array has %s", path,
                         table_shape, array_shape);
    }
    if (want.count > 0)
        reshape(&loaded->image, array->image.shape.width);
    return true;
}

static bool load(table *loaded, nz_settings *settings, const char *name,
                 const nzio_reading *of_frames, const nzio_array *array, GError **error)
{
    const char *path = nz_settings_get(settings, name);
    /* The rule is about frames, and says nothing of a table's own values. */
    nzio_reading reading = {
        of_frames->colours, of_frames->rounds, .is_mask = strcmp(name, "mask") == 0,
        .wants_rgb = of_frames->wants_rgb && strcmp(name, "reference-image") == 0,
        .say = of_frames->say};
    loaded->source = nzio_source_open(path, error);
    /* A pipeline may read its tables again days later, when a mapped file may have been rewritten.
     */
    if (!loaded->source || !nzio_source_load(loaded->source, array != NULL, error) ||
        !read_table(loaded, &reading, error) ||
        !(array ? fit_array(loaded, path, array, error) : fit_frame(loaded, path, error)))
        return false;
    nz_status status =
        loaded->extent.count ? nz_settings_set_table(settings, name, &loaded->image) : NZ_OK;
    return status == NZ_OK || NZIO_FAIL(error, status, "%s: %s", path, nz_last_error());
}

static bool names_file(const nz_settings *settings, const nz_setting *setting)
{
    return setting->type == NZ_SETTING_TABLE && nz_settings_get(settings, setting->name);
}

static void withdraw(nz_settings *settings)
{
    const nz_setting *setting;
    for (size_t i = 0; (setting = nz_setting_at(i)); i++)
        if (names_file(settings, setting))
            nz_settings_set_table(settings, setting->name, NULL);
}

nzio_tables *nzio_tables_load_as(nz_settings *settings, const nzio_reading *reading,
                                 const nzio_array *array, GError **error)
{
    nzio_tables *tables = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_table);
    const nz_setting *setting;
    for (size_t i = 0; (setting = nz_setting_at(i)); i++) {
        if (!names_file(settings, setting))
            continue;
        table *loaded = g_new0(table, 1);
        g_hash_table_insert(tables, (char *)setting->name, loaded);
        if (!load(loaded, settings, setting->name, reading, array, error)) {
            nzio_name_error(error, setting->name);
            withdraw(settings);
            nzio_tables_free(tables);
            return NULL;
        }
    }
    return tables;
}

nzio_tables *nzio_tables_load(nz_settings *settings, GError **error)
{
    return nzio_tables_load_as(settings, &(nzio_reading){0}, NULL, error);
}

const nz_image *nzio_tables_find(const nzio_tables *tables, const char *name)
{
    const table *loaded = g_hash_table_lookup((nzio_tables *)tables, name);
    return loaded && loaded->extent.count ? &loaded->image : NULL;
}

void nzio_tables_free(nzio_tables *tables)
{
    if (tables)
        g_hash_table_unref(tables);
}
