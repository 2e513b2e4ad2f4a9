#include "io/write/npy_header.h"

#define DATA_ALIGNMENT 64

GString *nzio_npy_header(const char *descr, const uint64_t *shape, size_t rank)
{
    /* The magic, version 1.0, and room for the length of the rest. */
    static const char prefix[10] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, 0, 0};
    const char *quote = descr[0] == '[' ? "" : "'";
    GString *header = g_string_new_len(prefix, sizeof prefix);

    g_string_append_printf(header, "{'descr': %s%s%s, 'fortran_order': False, 'shape': (", quote,
                           descr, quote);
    for (size_t i = 0; i < rank; i++)
        g_string_append_printf(header, "%s%" G_GUINT64_FORMAT, i > 0 ? ", " : "", shape[i]);
    g_string_append(header, rank == 1 ? ",), }" : "), }");
    while ((header->len + 1) % DATA_ALIGNMENT != 0)
        g_string_append_c(header, ' ');
    g_string_append_c(header, '\n');

    size_t length = header->len - sizeof prefix;
    header->str[sizeof prefix - 2] = (char)(length & 0xff);
    header->str[sizeof prefix - 1] = (char)(length >> 8);
    return header;
}
