/* Netpbm's PBM, PGM and PPM, plain (P1 to P3) and raw (P4 to P6). */
#include "io/read/images/images.h"
#include "io/read/samples/page.h"

#include <string.h>

typedef struct header {
    bool is_plain;
    bool is_bitmap;
    uint32_t maximum;
} header;

static size_t remaining(const nzio_cursor *cursor)
{
    return cursor->size - cursor->offset;
}

/* The next byte, or -1 at the end. */
static int peek(const nzio_cursor *cursor)
{
    return remaining(cursor) ? cursor->data[cursor->offset] : -1;
}

static void skip_comment(nzio_cursor *cursor)
{
    if (peek(cursor) == '#')
        while (remaining(cursor) && peek(cursor) != '\n' && peek(cursor) != '\r')
            cursor->offset++;
}

static void skip_blanks(nzio_cursor *cursor)
{
    for (skip_comment(cursor); g_ascii_isspace(peek(cursor)); skip_comment(cursor))
        cursor->offset++;
}

static bool read_number(nzio_cursor *cursor, bool one_digit, uint32_t *number, GError **error)
{
    skip_blanks(cursor);
    if (!remaining(cursor))
        return NZIO_FAIL(error, NZ_ERROR_INCOMPLETE, "the Netpbm image is truncated");
    size_t start = cursor->offset;
    uint64_t value = 0;
    while (g_ascii_isdigit(peek(cursor)) && value <= UINT32_MAX) {
        value = value * 10 + (uint64_t)(cursor->data[cursor->offset++] - '0');
        if (one_digit)
            break;
    }
    if (cursor->offset == start || value > UINT32_MAX)
        return NZIO_FAIL(error, NZ_ERROR_DATA, "damaged Netpbm image: no usable number at byte %zu",
                         start);
    *number = (uint32_t)value;
    return true;
}

static bool read_header(nzio_cursor *cursor, header *head, nzio_page *page, GError **error)
{
    int variant = cursor->data[cursor->offset + 1] - '1';
    cursor->offset += 2;
    *head = (header){.is_plain = variant < 3, .is_bitmap = variant % 3 == 0, .maximum = 1};
    if (!read_number(cursor, false, &page->width, error) ||
        !read_number(cursor, false, &page->height, error) ||
        (!head->is_bitmap && !read_number(cursor, false, &head->maximum, error)))
        return false;
    if (head->maximum == 0 || head->maximum > UINT16_MAX)
        return NZIO_FAIL(error, NZ_ERROR_DATA, "the largest value is %u, but must be 1 to 65535",
                         head->maximum);
    page->channels = variant % 3 == 2 ? 3 : 1;
    page->element.size = head->maximum > UINT8_MAX ? 2 : 1;
    page->largest = head->maximum == UINT8_MAX || head->maximum == UINT16_MAX ? 0 : head->maximum;
    page->zero_is_white = head->is_bitmap;

    skip_comment(cursor);
    if (!g_ascii_isspace(peek(cursor)))
        return NZIO_FAIL(error, NZ_ERROR_DATA, "the Netpbm header is truncated or damaged");
    cursor->offset++;
    return true;
}

static bool store(nzio_page *page, size_t index, uint32_t value, uint32_t maximum, GError **error)
{
    if (value > maximum)
        return NZIO_FAIL(error, NZ_ERROR_DATA,
                         "sample %zu is %u, but the header says that the largest is %u", index,
                         value, maximum);
    if (page->element.size == 1)
        page->pixels[index] = (uint8_t)value;
    else
        ((uint16_t *)page->pixels)[index] = (uint16_t)value;
    return true;
}

static bool read_plain(nzio_cursor *cursor, const header *head, nzio_page *page, GError **error)
{
    if (!nzio_page_allocate(page, remaining(cursor) / page->channels, error))
        return false;
    for (size_t i = 0; i < page->bytes / page->element.size; i++) {
        uint32_t value;
        if (!read_number(cursor, head->is_bitmap, &value, error) ||
            !store(page, i, value, head->maximum, error))
            return false;
    }
    return true;
}

static void unpack_bitmap(const uint8_t *bits, size_t row_bytes, nzio_page *page)
{
    for (size_t y = 0; y < page->height; y++)
        for (size_t x = 0; x < page->width; x++)
            page->pixels[y * page->width + x] = bits[y * row_bytes + x / 8] >> (7 - x % 8) & 1;
}

static bool unpack_samples(const uint8_t *bytes, uint32_t maximum, nzio_page *page, GError **error)
{
    if (maximum == UINT8_MAX) {
        memcpy(page->pixels, bytes, page->bytes);
        return true;
    }
    bool is_wide = page->element.size == 2;
    for (size_t i = 0, count = page->bytes / page->element.size; i < count; i++) {
        uint32_t value = is_wide ? (uint32_t)bytes[2 * i] << 8 | bytes[2 * i + 1] : bytes[i];
        if (!store(page, i, value, maximum, error))
            return false;
    }
    return true;
}

static bool read_raw(nzio_cursor *cursor, const header *head, nzio_page *page, GError **error)
{
    size_t row_bytes = head->is_bitmap ? ((size_t)page->width + 7) / 8 : nzio_page_row_bytes(page);
    uint64_t most_rows = MIN(remaining(cursor) / MAX(row_bytes, 1), page->height);
    if (!nzio_page_allocate(page, most_rows * page->width, error))
        return false;
    size_t bytes = row_bytes * page->height;

    /* One blank ends the header, but a header written on Windows has two. */
    const uint8_t *start = cursor->data + cursor->offset;
    if (start[-1] == '\r' && start[0] == '\n' && remaining(cursor) > bytes) {
        start++;
        cursor->offset++;
    }
    cursor->offset += bytes;
    if (!head->is_bitmap)
        return unpack_samples(start, head->maximum, page, error);
    unpack_bitmap(start, row_bytes, page);
    return true;
}

static bool decode_pnm(nzio_cursor *cursor, nzio_page *page, GError **error)
{
    header head;
    if (!read_header(cursor, &head, page, error) ||
        !(head.is_plain ? read_plain : read_raw)(cursor, &head, page, error))
        return false;
    /* With no checksum, bytes left over are the only sign of a wrong header. */
    skip_blanks(cursor);
    if (remaining(cursor) && (peek(cursor) != 'P' ||
                              !nzio_starts_image(cursor->data + cursor->offset, remaining(cursor))))
        return NZIO_FAIL(error, NZ_ERROR_DATA,
                         "%zu bytes follow the %ux%u image; its header does not match its pixels",
                         remaining(cursor), page->width, page->height);
    return true;
}

const nzio_decoder nzio_pnm_decoder = {decode_pnm};
