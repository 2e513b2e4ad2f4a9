/* NumPy's .npy, versions 1 to 3: a Python dictionary of type, order and shape, then the values. */
#include "io/read/arrays/parsers.h"

#include <inttypes.h>
#include <string.h>

/* The text in the brackets of `pattern`, which is that of a key's value; or NULL. */
static char *find_value(const char *header, const char *key, const char *pattern)
{
    g_autofree char *entry = g_strdup_printf("['\"]%s['\"]\\s*:\\s*%s", key, pattern);
    g_autoptr(GRegex) regex = g_regex_new(entry, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, header, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static bool parse_type(const char *text, nzio_element *element, GError **error)
{
    static const char kinds[] = "buifcOSUMmV[";
    static const char *const names[] = {
        "bool",   "uint",       "int",         "float", "complex",    "object", "bytes",
        "string", "datetime64", "timedelta64", "void",  "structured", "such"};
    bool swapped = text[0] == (G_BYTE_ORDER == G_LITTLE_ENDIAN ? '>' : '<');
    text += strspn(text, "<>|=");
    char kind = text[0];
    uint64_t size = kind && strchr("buifc", kind) ? g_ascii_strtoull(text + 1, NULL, 10) : 0;
    *element = (nzio_element){kind == 'i'   ? NZIO_SIGNED
                              : kind == 'f' ? NZIO_FLOAT
                                            : NZIO_UNSIGNED,
                              size, swapped && size > 1};
    bool is_wide = size == 2 || size == 4 || size == 8;
    /* With a precision of 0, a size of 0 prints as nothing. */
    return (kind != 'c' && (size == 1 ? kind != 'f' : is_wide && kind != 'b')) ||
           NZIO_FAIL(error, NZ_ERROR_DATA,
                     "%s%.0" PRIu64
                     " arrays are not read; save bool, integers or floats of up to 64 bits",
                     names[strchrnul(kinds, kind) - kinds], 8 * size);
}

static bool parse_shape(const char *text, nzio_extent *extent, GError **error)
{
    /* Held just above the limit, so that it cannot wrap and a later 0 still empties it. */
    const uint64_t too_many = NZIO_MAX_SAMPLES + 1;
    *extent = (nzio_extent){.count = 1};
    for (char *at = (char *)text; (at = strpbrk(at, G_CSET_DIGITS));) {
        uint64_t length = extent->lengths[extent->axes++] = g_ascii_strtoull(at, &at, 10);
        extent->count = MIN(extent->count * MIN(length, too_many), too_many);
    }
    return extent->count < too_many ||
           NZIO_FAIL(error, NZ_ERROR_LIMIT,
                     "the shape is %s, but the limit is %" PRIu64 " values; split the array", text,
                     NZIO_MAX_SAMPLES);
}

static bool parse_dictionary(const char *header, nzio_array *array, bool *is_bool, GError **error)
{
    g_autofree char *type = find_value(header, "descr", "['\"]?(\\[|[^'\"]+)");
    g_autofree char *order = find_value(header, "fortran_order", "(True|False)");
    /* Python 2 ends a long integer with L. */
    g_autofree char *shape =
        find_value(header, "shape",
                   "(\\((?: *\\d++L? *(?:,|(?=\\)))){0," G_STRINGIFY(NZIO_MAX_AXES) "} *\\))");
    if (!type || !order || !shape)
        return NZIO_FAIL(error, NZ_ERROR_DATA, "the .npy header is damaged");
    array->fortran_order = order[0] == 'T';
    *is_bool = g_str_has_suffix(type, "b1");
    return parse_type(type, &array->element, error) && parse_shape(shape, &array->extent, error);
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
static bool make_truths_one(nzio_array *array, GError **error)
{
    size_t count = 0;
    const uint8_t *stored = g_bytes_get_data(array->storage, &count);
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
    g_bytes_unref(array->storage);
    array->storage = g_bytes_new_take(truths, count);
    return true;
}

bool nzio_npy_parse(GBytes *bytes, nzio_array *array, GError **error)
{
    size_t size = 0, start = 0, length = 0;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    if (!find_header(data, size, &start, &length, error))
        return false;
    g_autofree char *header = g_strndup((const char *)data + start, length);
    bool is_bool = false;
    if (!parse_dictionary(header, array, &is_bool, error))
        return false;

    size_t present = size - start - length;
    uint64_t needed = array->extent.count * array->element.size;
    if (present != needed)
        return NZIO_FAIL(error, present < needed ? NZ_ERROR_INCOMPLETE : NZ_ERROR_DATA,
                         "the array needs %" PRIu64 " bytes, but the file has %zu; it %s", needed,
                         present, present < needed ? "is truncated" : "must hold just one array");
    array->storage = g_bytes_new_from_bytes(bytes, start + length, present);
    return !is_bool || make_truths_one(array, error);
}
