#include "io/read/tables.h"

#include "io/file/source.h"
#include "io/read/images/images.h"

#include <string.h>

struct nzio_tables {
    nzio_reading reading; /* For the table being loaded. */
    GPtrArray *images;
    GPtrArray *arrays;
    GHashTable *views; /* From a setting's name to its nz_image. */
};

/* A table's pixels, and its shape as an array. */
typedef struct table {
    nz_image image;
    nzio_extent extent;
} table;

static nzio_extent without_unit_axes(const nzio_extent *extent)
{
    nzio_extent squeezed = {.count = extent->count};
    for (size_t axis = 0; axis < extent->axes; axis++)
        if (extent->lengths[axis] != 1)
            squeezed.lengths[squeezed.axes++] = extent->lengths[axis];
    return squeezed;
}

static bool read_image(nzio_tables *tables, GBytes *bytes, const char *path, table *loaded,
                       GError **error)
{
    const nz_image *page;
    nzio_images *images = nzio_images_open_bytes(bytes, path, &tables->reading, error);
    if (!images)
        return false;
    g_ptr_array_add(tables->images, images);
    if (!nzio_images_next(images, &page, error))
        return false;
    if (!nzio_images_at_end(images))
        return NZIO_FAIL(error, NZ_ERROR_DATA, "%s has several pages; save the one to use", path);
    nz_shape shape = page->shape;
    *loaded = (table){*page, {2, {shape.height, shape.width}, shape.height * shape.width}};
    return true;
}

static bool read_array(nzio_tables *tables, GBytes *bytes, const char *path, table *loaded,
                       GError **error)
{
    nzio_array *array = nzio_array_parse(bytes, path, &tables->reading, error);
    if (!array)
        return false;
    g_ptr_array_add(tables->arrays, array);
    *loaded = (table){array->image, array->extent};
    return true;
}

/* FFmpeg is large, so it is asked only about a file that is nothing else. */
static bool read_table(nzio_tables *tables, GBytes *bytes, const char *path, table *loaded,
                       GError **error)
{
    if (read_array(tables, bytes, path, loaded, error))
        return true;
    if (!nzio_is_image(bytes, path))
        return false;
    g_clear_error(error);
    return read_image(tables, bytes, path, loaded, error);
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

/* A pipeline may read its tables again days later, when a mapped file may have been rewritten. */
static GBytes *read_snapshot(const char *path, GError **error)
{
    g_autoptr(GBytes) file = nzio_source_read(path, NULL, error);
    size_t size = file ? g_bytes_get_size(file) : 0;
    if (size == 0)
        return g_steal_pointer(&file);
    void *copy = nzio_allocate(size, 1, error);
    return copy ? g_bytes_new_take(memcpy(copy, g_bytes_get_data(file, NULL), size), size) : NULL;
}

static bool load(nzio_tables *tables, nz_settings *settings, const char *name,
                 const nzio_array *array, GError **error)
{
    const char *path = nz_settings_get(settings, name);
    g_autoptr(GBytes) bytes =
        array ? nzio_source_read(path, NULL, error) : read_snapshot(path, error);
    if (!bytes)
        return false;
    table loaded;
    tables->reading.is_mask = strcmp(name, "mask") == 0;
    if (!read_table(tables, bytes, path, &loaded, error) ||
        !(array ? fit_array(&loaded, path, array, error) : fit_frame(&loaded, path, error)))
        return false;
    if (loaded.extent.count == 0)
        return true;
    nz_image *view = g_new(nz_image, 1);
    *view = loaded.image;
    g_hash_table_insert(tables->views, g_strdup(name), view);
    nz_status status = nz_settings_set_table(settings, name, view);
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
    nzio_tables *tables = g_new(nzio_tables, 1);
    /* The rule is about frames, and says nothing of a table's own values. */
    tables->reading = (nzio_reading){reading->colours, reading->rounds, .say = reading->say};
    tables->images = g_ptr_array_new_with_free_func((GDestroyNotify)nzio_images_close);
    tables->arrays = g_ptr_array_new_with_free_func((GDestroyNotify)nzio_array_free);
    tables->views = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    const nz_setting *setting;
    for (size_t i = 0; (setting = nz_setting_at(i)); i++)
        if (names_file(settings, setting) && !load(tables, settings, setting->name, array, error)) {
            nzio_name_error(error, setting->name);
            withdraw(settings);
            nzio_tables_free(tables);
            return NULL;
        }
    return tables;
}

nzio_tables *nzio_tables_load(nz_settings *settings, GError **error)
{
    return nzio_tables_load_as(settings, &(nzio_reading){0}, NULL, error);
}

const nz_image *nzio_tables_find(const nzio_tables *tables, const char *name)
{
    return g_hash_table_lookup(tables->views, name);
}

void nzio_tables_free(nzio_tables *tables)
{
    if (!tables)
        return;
    g_ptr_array_unref(tables->images);
    g_ptr_array_unref(tables->arrays);
    g_hash_table_unref(tables->views);
    g_free(tables);
}
