#include "io/read/arrays/array.h"

#include "io/read/arrays/parsers.h"
#include "io/read/images/images.h"

#include <inttypes.h>
#include <string.h>

static bool parse(nzio_source *source, const nzio_reading *as_samples, nzio_array *array,
                  GError **error)
{
    if (source->size == 0)
        return NZIO_FAIL(error, NZ_ERROR_DATA, "the file is empty");
    if (nzio_source_has(source, 0, NZIO_NPY_MAGIC))
        return nzio_npy_parse(source->whole, array, error);
    if (nzio_source_has(source, 0, "PK\3\4"))
        return NZIO_FAIL(
            error, NZ_ERROR_DATA,
            "this is an archive, such as .npz or .xlsx; save one array as .npy or CSV");
    if (nzio_starts_image(source))
        return NZIO_FAIL(
            error, NZ_ERROR_DATA,
            "this is an image, not a .npy or CSV array; 'nonzero replay' reads images");
    return nzio_csv_parse(source->whole, as_samples, array, error);
}

/* Passes on the failure that NULL elements stand for. */
static bool replace_elements(nzio_array *array, void *elements)
{
    if (!elements)
        return false;
    g_bytes_unref(array->storage);
    array->storage = g_bytes_new_take(elements, array->extent.count * array->element.size);
    return true;
}

static bool make_c_order(nzio_array *array, GError **error)
{
    const nzio_extent *extent = &array->extent;
    if (!array->fortran_order || extent->axes < 2 || extent->count == 0)
        return true;
    size_t size = array->element.size;
    const uint8_t *from = g_bytes_get_data(array->storage, NULL);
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
    array->fortran_order = false;
    return replace_elements(array, to);
}

/* Whether the library can read the elements where they lie. */
static bool is_usable(const nzio_array *array)
{
    uintptr_t address = (uintptr_t)g_bytes_get_data(array->storage, NULL);
    return nzio_element_is_sample(array->element) && address % array->element.size == 0;
}

static nz_image view(const nzio_array *array, nz_sample_type type)
{
    const nzio_extent *extent = &array->extent;
    uint64_t width = extent->axes ? extent->lengths[extent->axes - 1] : 1;
    uint64_t height = width ? extent->count / width : 0;
    nz_image image = {.shape = {nz_sample_name(type), width, height, NZ_SHAPE_ARRAY},
                      .planes = {g_bytes_get_data(array->storage, NULL)}};
    if (array->fortran_order && width > 1 && height > 1) {
        image.strides[0] = (ptrdiff_t)nz_sample_size(type);
        image.step = (ptrdiff_t)(height * nz_sample_size(type));
    }
    return image;
}

static bool make_samples(nzio_array *array, const nzio_reading *reading, GError **error)
{
    /* A stride and a step describe two axes in Fortran order, but no more. */
    if ((array->extent.axes > 2 || !is_usable(array)) && !make_c_order(array, error))
        return false;
    if (!is_usable(array) &&
        !replace_elements(array,
                          nzio_to_samples(g_bytes_get_data(array->storage, NULL),
                                          array->extent.count, &array->element, reading, error)))
        return false;
    array->type = nzio_element_type(array->element);
    array->image = view(array, array->type);
    return true;
}

static bool make_reals(nzio_array *array, GError **error)
{
    nzio_element stored = array->element;
    if (!make_c_order(array, error))
        return false;
    if (stored.kind == NZIO_FLOAT && !stored.swapped && stored.size >= sizeof(float))
        return true;
    array->element = (nzio_element){NZIO_FLOAT, sizeof(double)};
    return replace_elements(array, nzio_to_doubles(g_bytes_get_data(array->storage, NULL),
                                                   array->extent.count, stored, error));
}

static nzio_array *read_array(nzio_source *source, const nzio_reading *as_samples,
                              const char *const *headings, GError **error)
{
    if (!nzio_source_load(source, true, error))
        return NULL;
    nzio_array *array = g_new0(nzio_array, 1);
    array->headings = headings;
    if (parse(source, as_samples, array, error) &&
        (as_samples ? make_samples(array, as_samples, error) : make_reals(array, error)))
        return array;
    nzio_array_free(array);
    nzio_name_error(error, source->name);
    return NULL;
}

nzio_array *nzio_array_parse(nzio_source *source, const nzio_reading *reading, GError **error)
{
    nzio_reading of_file = nzio_reading_of(reading, source->name);
    return read_array(source, &of_file, NULL, error);
}

nzio_array *nzio_array_parse_reals(nzio_source *source, const char *const *headings, GError **error)
{
    return read_array(source, NULL, headings, error);
}

nzio_array *nzio_array_read(const char *path, const nzio_reading *reading, GError **error)
{
    g_autoptr(nzio_source) source = nzio_source_open(path, error);
    return source ? nzio_array_parse(source, reading, error) : NULL;
}

void nzio_array_free(nzio_array *array)
{
    if (array)
        g_bytes_unref(array->storage);
    g_free(array);
}

char *nzio_extent_text(const nzio_extent *extent)
{
    GString *text = g_string_new("(");
    for (size_t axis = 0; axis < extent->axes; axis++)
        g_string_append_printf(text, "%s%" PRIu64, axis ? ", " : "", extent->lengths[axis]);
    g_string_append(text, extent->axes == 1 ? ",)" : ")");
    return g_string_free(text, FALSE);
}
