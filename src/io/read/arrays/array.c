#include "io/read/arrays/array.h"

#include "io/file/source.h"
#include "io/read/arrays/stored_array.h"
#include "io/read/images/images.h"

#include <inttypes.h>
#include <string.h>

static bool starts_with(GBytes *bytes, const char *magic)
{
    size_t size;
    const void *data = g_bytes_get_data(bytes, &size);
    return size >= strlen(magic) && memcmp(data, magic, strlen(magic)) == 0;
}

static bool parse(GBytes *bytes, const nzio_reading *as_samples, nzio_stored_array *stored,
                  GError **error)
{
    if (g_bytes_get_size(bytes) == 0)
        return NZIO_FAIL(error, NZ_ERROR_DATA, "the file is empty");
    if (starts_with(bytes, NZIO_NPY_MAGIC))
        return nzio_npy_parse(bytes, stored, error);
    if (starts_with(bytes, "PK\3\4"))
        return NZIO_FAIL(
            error, NZ_ERROR_DATA,
            "this is an archive, such as .npz or .xlsx; save one array as .npy or CSV");
    if (nzio_starts_image(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)))
        return NZIO_FAIL(
            error, NZ_ERROR_DATA,
            "this is an image, not a .npy or CSV array; 'nonzero replay' reads images");
    return nzio_csv_parse(bytes, as_samples, stored, error);
}

static void replace_elements(nzio_stored_array *stored, void *elements, size_t bytes_each)
{
    g_bytes_unref(stored->elements);
    stored->elements = g_bytes_new_take(elements, stored->extent.count * bytes_each);
}

static bool make_c_order(nzio_stored_array *stored, GError **error)
{
    const nzio_extent *extent = &stored->extent;
    if (!stored->fortran_order || extent->axes < 2 || extent->count == 0)
        return true;
    size_t size = stored->element.size;
    const uint8_t *from = g_bytes_get_data(stored->elements, NULL);
    uint8_t *to = nzio_allocate(extent->count, size, error);
    if (!to)
        return false;

    uint64_t strides[NZIO_MAX_AXES] = {size};
    uint64_t position[NZIO_MAX_AXES] = {0};
    for (size_t axis = 1; axis < extent->axes; axis++)
        strides[axis] = strides[axis - 1] * extent->lengths[axis - 1];
    for (uint64_t i = 0, offset = 0; i < extent->count; i++) {
        memcpy(to + i * size, from + offset, size);
        for (size_t axis = extent->axes; axis-- > 0;) {
            offset += strides[axis];
            if (++position[axis] < extent->lengths[axis])
                break;
            offset -= position[axis] * strides[axis];
            position[axis] = 0;
        }
    }
    replace_elements(stored, to, size);
    stored->fortran_order = false;
    return true;
}

static bool make_samples(nzio_stored_array *stored, const nzio_reading *reading, GError **error)
{
    void *samples = nzio_to_samples(g_bytes_get_data(stored->elements, NULL), stored->extent.count,
                                    &stored->element, reading, error);
    if (samples)
        replace_elements(stored, samples, stored->element.size);
    return samples != NULL;
}

/* Whether the library can read the elements where they lie. */
static bool is_usable(const nzio_stored_array *stored)
{
    uintptr_t address = (uintptr_t)g_bytes_get_data(stored->elements, NULL);
    return nzio_element_is_sample(stored->element) && address % stored->element.size == 0;
}

static nz_image view(const nzio_stored_array *stored, nz_sample_type type)
{
    const nzio_extent *extent = &stored->extent;
    uint64_t width = extent->axes ? extent->lengths[extent->axes - 1] : 1;
    uint64_t height = width ? extent->count / width : 0;
    nz_image image = {.shape = {nzio_sample_format(type), width, height, NZ_SHAPE_ARRAY},
                      .planes = {g_bytes_get_data(stored->elements, NULL)}};
    if (stored->fortran_order && width > 1 && height > 1) {
        image.strides[0] = (ptrdiff_t)nz_sample_size(type);
        image.step = (ptrdiff_t)(height * nz_sample_size(type));
    }
    return image;
}

static bool parse_array(GBytes *bytes, const nzio_reading *reading, nzio_stored_array *stored,
                        nzio_array *array, GError **error)
{
    if (!parse(bytes, reading, stored, error))
        return false;
    array->extent = stored->extent;
    /* A stride and a step describe two axes in Fortran order, but no more. */
    if ((stored->extent.axes > 2 || !is_usable(stored)) && !make_c_order(stored, error))
        return false;
    if (!is_usable(stored) && !make_samples(stored, reading, error))
        return false;
    array->type = nzio_element_type(stored->element);
    array->image = view(stored, array->type);
    return true;
}

nzio_array *nzio_array_parse(GBytes *bytes, const char *name, const nzio_reading *reading,
                             GError **error)
{
    nzio_stored_array stored = {0};
    nzio_array *array = g_new0(nzio_array, 1);
    nzio_reading of_file = nzio_reading_of(reading, name);
    bool parsed = parse_array(bytes, &of_file, &stored, array, error);
    array->storage = stored.elements;
    if (parsed)
        return array;
    nzio_array_free(array);
    nzio_name_error(error, name);
    return NULL;
}

nzio_array *nzio_array_read(const char *path, const nzio_reading *reading, GError **error)
{
    g_autoptr(GBytes) bytes = nzio_source_read(path, NULL, error);
    return bytes ? nzio_array_parse(bytes, path, reading, error) : NULL;
}

void nzio_array_free(nzio_array *array)
{
    if (array)
        g_bytes_unref(array->storage);
    g_free(array);
}

nzio_numbers *nzio_numbers_parse(GBytes *bytes, const char *name, GError **error)
{
    nzio_stored_array stored = {0};
    nzio_numbers *numbers = g_new0(nzio_numbers, 1);
    if (parse(bytes, NULL, &stored, error) && make_c_order(&stored, error))
        numbers->values = nzio_to_doubles(g_bytes_get_data(stored.elements, NULL),
                                          stored.extent.count, stored.element, error);
    numbers->extent = stored.extent;
    g_bytes_unref(stored.elements);
    if (numbers->values)
        return numbers;
    nzio_numbers_free(numbers);
    nzio_name_error(error, name);
    return NULL;
}

void nzio_numbers_free(nzio_numbers *numbers)
{
    if (numbers)
        g_free(numbers->values);
    g_free(numbers);
}

char *nzio_extent_text(const nzio_extent *extent)
{
    GString *text = g_string_new("(");
    for (size_t axis = 0; axis < extent->axes; axis++)
        g_string_append_printf(text, "%s%" PRIu64, axis ? ", " : "", extent->lengths[axis]);
    g_string_append(text, extent->axes == 1 ? ",)" : ")");
    return g_string_free(text, FALSE);
}
