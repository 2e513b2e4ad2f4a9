/* NumPy's .npy, versions 1 to 3: a Python dictionary of type, order and shape, then the values. */
#include "io/file/source.h"
#include "io/read/arrays/stored_array.h"

#include <inttypes.h>
#include <string.h>

/* Skips blanks, and then `token` if it comes next. */
static bool accept(const char **at, const char *token)
{
    while (g_ascii_isspace(**at))
        ++*at;
    size_t length = strlen(token);
    if (strncmp(*at, token, length) != 0)
        return false;
    *at += length;
    return true;
}

static bool read_string(const char **at, char *text, size_t capacity)
{
    if (!accept(at, "'") && !accept(at, "\""))
        return false;
    const char *end = strchr(*at, (*at)[-1]);
    if (!end || (size_t)(end - *at) >= capacity)
        return false;
    g_strlcpy(text, *at, (size_t)(end - *at) + 1);
    *at = end + 1;
    return true;
}

static bool read_boolean(const char **at, bool *value)
{
    *value = accept(at, "True");
    return *value || accept(at, "False");
}

static bool read_shape(const char **at, nzio_extent *extent)
{
    extent->axes = 0;
    if (!accept(at, "("))
        return false;
    while (!accept(at, ")")) {
        if (!g_ascii_isdigit(**at) || extent->axes == NZIO_MAX_AXES)
            return false;
        char *end;
        extent->lengths[extent->axes++] = g_ascii_strtoull(*at, &end, 10);
        *at = end;
        accept(at, "L"); /* Python 2's long integers. */
        if (!accept(at, ","))
            return accept(at, ")");
    }
    return true;
}

static bool refuse_type(const char *name, GError **error)
{
    return NZIO_FAIL(error, NZ_ERROR_DATA,
                     "%s arrays are not read; save bool, integers or floats of up to 64 bits",
                     name);
}

static const char *kind_name(char kind)
{
    static const char kinds[] = "OSUMmV";
    static const char *const names[] = {"object",     "bytes",       "string",
                                        "datetime64", "timedelta64", "void"};
    const char *found = kind ? strchr(kinds, kind) : NULL;
    return found ? names[found - kinds] : "such";
}

static bool parse_type(const char *text, nzio_element *element, GError **error)
{
    char foreign_order = G_BYTE_ORDER == G_LITTLE_ENDIAN ? '>' : '<';
    bool swapped = text[0] == foreign_order;
    if (text[0] && strchr("<>|=", text[0]))
        text++;
    char kind = text[0];
    guint64 size = 0;
    if (!kind || !strchr("buifc", kind) ||
        !g_ascii_string_to_unsigned(text + 1, 10, 1, 32, &size, NULL))
        return refuse_type(kind_name(kind), error);

    *element = (nzio_element){NZIO_UNSIGNED, size, swapped && size > 1};
    const char *name = kind == 'b' ? "bool" : "uint";
    if (kind == 'i') {
        element->kind = NZIO_SIGNED;
        name = "int";
    } else if (kind == 'f' || kind == 'c') {
        element->kind = NZIO_FLOAT;
        name = kind == 'f' ? "float" : "complex";
    }
    bool is_wide = size == 2 || size == 4 || size == 8;
    if (kind != 'c' && (size == 1 ? kind != 'f' : is_wide && kind != 'b'))
        return true;
    g_autofree char *full_name = g_strdup_printf("%s%u", name, 8 * (unsigned)size);
    return refuse_type(full_name, error);
}

static bool parse_dictionary(const char *at, nzio_stored_array *array, bool *is_bool,
                             GError **error)
{
    char key[16];
    char type[32];
    bool has_type = false;
    bool has_order = false;
    bool has_shape = false;
    bool more = accept(&at, "{");
    while (more && read_string(&at, key, sizeof key) && accept(&at, ":")) {
        if (strcmp(key, "descr") == 0 && accept(&at, "["))
            return refuse_type("structured", error);
        if (strcmp(key, "descr") == 0)
            more = has_type = read_string(&at, type, sizeof type);
        else if (strcmp(key, "fortran_order") == 0)
            more = has_order = read_boolean(&at, &array->fortran_order);
        else if (strcmp(key, "shape") == 0)
            more = has_shape = read_shape(&at, &array->extent);
        more = more && accept(&at, ",");
    }
    if (!has_type || !has_order || !has_shape || !accept(&at, "}"))
        return NZIO_FAIL(error, NZ_ERROR_DATA, "the .npy header is damaged");
    *is_bool = g_str_has_suffix(type, "b1");
    return parse_type(type, &array->element, error);
}

static bool count_elements(nzio_extent *extent, GError **error)
{
    /* Held just above the limit, so that it cannot wrap and a later 0 still empties it. */
    const uint64_t too_many = NZIO_MAX_SAMPLES + 1;
    extent->count = 1;
    for (size_t axis = 0; axis < extent->axes; axis++) {
        uint64_t product = extent->count * MIN(extent->lengths[axis], too_many);
        extent->count = MIN(product, too_many);
    }
    if (extent->count < too_many)
        return true;
    g_autofree char *shape = nzio_extent_text(extent);
    return NZIO_FAIL(error, NZ_ERROR_LIMIT,
                     "the shape is %s, but the limit is %" PRIu64 " values; split the array", shape,
                     NZIO_MAX_SAMPLES);
}

/* Finds the dictionary: after the magic come two bytes of version, then its length. */
static bool find_header(const uint8_t *data, size_t size, size_t *start, size_t *length,
                        GError **error)
{
    if (size < 12)
        return NZIO_FAIL(error, NZ_ERROR_INCOMPLETE, "the .npy header is truncated");
    if (data[6] < 1 || data[6] > 3)
        return NZIO_FAIL(error, NZ_ERROR_DATA, "the .npy version is %u, but only 1 to 3 are read",
                         data[6]);
    *start = data[6] == 1 ? 10 : 12;
    *length = 0;
    for (size_t byte = *start; byte-- > 8;)
        *length = *length << 8 | data[byte];
    return *length <= size - *start ||
           NZIO_FAIL(error, NZ_ERROR_INCOMPLETE, "the .npy header is truncated");
}

/* To NumPy any byte but 0 is true, and some programs write 255. */
static bool make_truths_one(nzio_stored_array *array, GError **error)
{
    size_t count = 0;
    const uint8_t *stored = g_bytes_get_data(array->elements, &count);
    uint8_t bits = 0;
    for (size_t i = 0; i < count; i++)
        bits |= stored[i];
    if (bits <= 1)
        return true;
    uint8_t *truths = nzio_allocate(count, 1, error);
    if (!truths)
        return false;
    for (size_t i = 0; i < count; i++)
        truths[i] = stored[i] != 0;
    g_bytes_unref(array->elements);
    array->elements = g_bytes_new_take(truths, count);
    return true;
}

bool nzio_npy_parse(GBytes *bytes, nzio_stored_array *array, GError **error)
{
    size_t size;
    size_t start;
    size_t length;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    if (!find_header(data, size, &start, &length, error))
        return false;
    g_autofree char *header = g_strndup((const char *)data + start, length);
    bool is_bool = false;
    if (!parse_dictionary(header, array, &is_bool, error) || !count_elements(&array->extent, error))
        return false;

    size_t present = size - start - length;
    uint64_t needed = array->extent.count * array->element.size;
    if (present != needed)
        return NZIO_FAIL(error, present < needed ? NZ_ERROR_INCOMPLETE : NZ_ERROR_DATA,
                         "the array needs %" PRIu64 " bytes, but the file has %zu; it %s", needed,
                         present, present < needed ? "is truncated" : "must hold just one array");
    array->elements = g_bytes_new_from_bytes(bytes, start + length, present);
    return !is_bool || make_truths_one(array, error);
}
