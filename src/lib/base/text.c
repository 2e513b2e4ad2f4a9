#include "lib/base/text.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

/* Without a byte-order mark, UTF-16 shows in the zero half of its first character. */
static const char *find_utf16(const uint8_t *data, size_t size)
{
    if (size < 2)
        return NULL;
    if ((data[0] == 0xff && data[1] == 0xfe) || (data[0] && !data[1]))
        return "UTF-16LE";
    if ((data[0] == 0xfe && data[1] == 0xff) || (!data[0] && data[1]))
        return "UTF-16BE";
    return NULL;
}

static nz_status convert(const char *encoding, nz_text *text)
{
    size_t left = text->size, room = left / 2 * 3; /* Two bytes make three at most. */
    char *from = (char *)text->start, *to = text->converted = malloc(room);
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return NZ_ERROR_DATA;
    if (to)
        iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
    text->start = text->converted;
    text->size = (size_t)(to - text->converted);
    return !to ? NZ_ERROR_MEMORY : left ? NZ_ERROR_DATA : NZ_OK;
}

nz_status nz_text_decode(const char *bytes, size_t size, nz_text *text)
{
    *text = (nz_text){bytes, size};
    const char *encoding = find_utf16((const uint8_t *)bytes, size);
    nz_status status = encoding ? convert(encoding, text) : NZ_OK;
    if (status != NZ_OK || !text->start || memchr(text->start, 0, text->size))
        return status != NZ_OK ? status : NZ_ERROR_DATA;
    size_t mark = text->size >= 3 && memcmp(text->start, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    text->start += mark;
    text->size -= mark;
    return NZ_OK;
}
