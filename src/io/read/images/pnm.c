/* Netpbm's PBM, PGM and PPM, plain (P1 to P3) and raw (P4 to P6); PAM (P7); grey PFM (Pf). */
#include "io/read/samples/page.h"

#include <string.h>

typedef struct header {
    bool is_plain;
    bool is_bitmap;
    uint32_t maximum;
} header;

/* The next byte, or -1 at the end. */
static int peek(const nzio_cursor *cursor)
{
    const uint8_t *bytes = NULL;
    return nzio_source_peek(cursor->source, cursor->offset, 1, &bytes) ? *bytes : -1;
}

static bool report_cut(GError **error)
{
    return NZIO_FAIL(error, NZ_ERROR_INCOMPLETE, "the Netpbm image is truncated");
}

static void skip_comment(nzio_cursor *cursor)
{
    if (peek(cursor) == '#')
        while (peek(cursor) >= 0 && peek(cursor) != '\n' && peek(cursor) != '\r')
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
    if (peek(cursor) < 0)
        return report_cut(error);
    size_t start = cursor->offset;
    uint64_t value = 0;
    while (g_ascii_isdigit(peek(cursor)) && value <= UINT32_MAX) {
        value = value * 10 + (uint64_t)(peek(cursor) - '0');
        cursor->offset++;
        if (one_digit)
            break;
    }
    if (cursor->offset == start || value > UINT32_MAX)
        return NZIO_FAIL(error, NZ_ERROR_DATA, "damaged Netpbm image: no usable number at byte %zu",
                         start);
    *number = (uint32_t)value;
    return true;
}

static void read_word(nzio_cursor *cursor, char *word, size_t capacity)
{
    size_t length = 0;
    skip_blanks(cursor);
    for (; g_ascii_isgraph(peek(cursor)) && length + 1 < capacity; cursor->offset++)
        word[length++] = (char)peek(cursor);
    word[length] = '\0';
}

static bool read_pam_fields(nzio_cursor *cursor, header *head, nzio_page *page, GError **error)
{
    static const char *const names[] = {"WIDTH", "HEIGHT", "DEPTH", "MAXVAL"};
    uint32_t channels = 0, *fields[] = {&page->width, &page->height, &channels, &head->maximum};
    char word[32] = "P7";
    while (word[0] && strcmp(word, "ENDHDR") != 0) {
        read_word(cursor, word, sizeof word);
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
            if (strcmp(word, names[i]) == 0 && !read_number(cursor, false, fields[i], error))
                return false;
    }
    page->channels = channels;
    return (channels >= 1 && channels <= 4) || peek(cursor) < 0 ||
           NZIO_FAIL(error, NZ_ERROR_DATA, "the PAM has %u channels, but must have 1 to 4",
                     channels);
}

static bool read_header(nzio_cursor *cursor, header *head, nzio_page *page, GError **error)
{
    cursor->offset++;
    int kind = peek(cursor);
    cursor->offset++;
    *head =
        (header){.is_plain = kind <= '3', .is_bitmap = kind == '1' || kind == '4', .maximum = 1};
    page->channels = kind == '3' || kind == '6' ? 3 : 1;
    if (kind == '7' ? !read_pam_fields(cursor, head, page, error)
                    : !read_number(cursor, false, &page->width, error) ||
                          !read_number(cursor, false, &page->height, error))
        return false;
    if (kind == 'f') {
        char scale[32]; /* Its sign gives the byte order. */
        read_word(cursor, scale, sizeof scale);
        page->element = (nzio_element){NZIO_FLOAT, sizeof(float),
                                       (scale[0] == '-') != (G_BYTE_ORDER == G_LITTLE_ENDIAN)};
        return true;
    }
    if (kind != '7' && !head->is_bitmap && !read_number(cursor, false, &head->maximum, error))
        return false;
    if (head->maximum == 0 || head->maximum > UINT16_MAX)
        return NZIO_FAIL(error, NZ_ERROR_DATA, "the largest value is %u, but must be 1 to 65535",
                         head->maximum);
    page->element.size = head->maximum > UINT8_MAX ? 2 : 1;
    page->largest = head->maximum == UINT8_MAX || head->maximum == UINT16_MAX ? 0 : head->maximum;
    page->zero_is_white = head->is_bitmap;
    return true;
}

static bool store(nzio_page *page, size_t index, uint32_t value, uint32_t maximum, GError **error)
{
    nzio_page_set(page, index, value);
    return value <= maximum ||
           NZIO_FAIL(error, NZ_ERROR_DATA,
                     "sample %zu is %u, but the header says that the largest is %u", index, value,
                     maximum);
}

static size_t count_samples(const nzio_page *page)
{
    return page->channels * page->width * page->height;
}

static bool read_plain(nzio_cursor *cursor, const header *head, nzio_page *page, GError **error)
{
    if (!nzio_page_allocate(page, cursor->source, cursor->source->size / page->channels, error))
        return false;
    uint32_t value = 0;
    for (size_t i = 0; i < count_samples(page); i++)
        if (!read_number(cursor, head->is_bitmap, &value, error) ||
            !store(page, i, value, head->maximum, error))
            return false;
    skip_blanks(cursor);
    return true;
}

/* In place, and so from the end. */
static void unpack_bitmap(size_t row_bytes, nzio_page *page)
{
    for (size_t y = page->height; y-- > 0;)
        for (size_t x = page->width; x-- > 0;)
            page->pixels[y * page->width + x] =
                page->pixels[y * row_bytes + x / 8] >> (7 - x % 8) & 1;
}

static bool read_raw(nzio_cursor *cursor, const header *head, nzio_page *page, GError **error)
{
    nzio_source *source = cursor->source;
    size_t row_bytes = head->is_bitmap ? ((size_t)page->width + 7) / 8 : nzio_page_row_bytes(page);
    uint64_t most_rows = MIN(source->size / MAX(row_bytes, 1), page->height);
    if (!nzio_page_allocate(page, source, most_rows * page->width, error))
        return false;

    /* One blank ends the header, but a header written on Windows has two. */
    size_t bytes = row_bytes * page->height;
    bool has_two = nzio_source_has(source, cursor->offset, "\r\n") &&
                   !(source->has_end && cursor->offset + 1 + bytes == source->size);
    cursor->offset += has_two ? 2 : 1;
    /* A PFM's rows go from the bottom up. */
    bool is_float = page->element.kind == NZIO_FLOAT;
    size_t step = is_float ? row_bytes : bytes;
    for (size_t left = bytes; left > 0; left -= step, cursor->offset += step)
        if (nzio_source_read(source, cursor->offset, page->pixels + left - step, step, step) < step)
            return report_cut(error);
    if (is_float)
        return true;
    if (head->is_bitmap)
        unpack_bitmap(row_bytes, page);
    for (size_t i = 0, count = count_samples(page); head->maximum != UINT8_MAX && i < count; i++) {
        uint32_t value = nzio_page_sample(page, i);
        if (!store(page, i, page->element.size == 2 ? GUINT16_FROM_BE(value) : value, head->maximum,
                   error))
            return false;
    }
    return true;
}

static bool decode_pnm(nzio_cursor *cursor, nzio_page *page, GError **error)
{
    header head;
    if (!read_header(cursor, &head, page, error))
        return false;
    skip_comment(cursor);
    if (peek(cursor) < 0)
        return report_cut(error);
    if (!g_ascii_isspace(peek(cursor)))
        return NZIO_FAIL(error, NZ_ERROR_DATA, "the Netpbm header is damaged");
    return (head.is_plain ? read_plain : read_raw)(cursor, &head, page, error);
}

const nzio_decoder nzio_pnm_decoder = {decode_pnm};
