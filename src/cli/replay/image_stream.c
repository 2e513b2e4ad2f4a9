#include "cli/replay/image_stream.h"

#include "cli/support/report.h"

#include <string.h>

enum {
    READ_BYTES = 64 * 1024,
    LARGEST_SIDE = 1 << 30,
};

/* The length of an image that only the end of the input can end. */
#define THE_REST UINT64_MAX

typedef struct stream {
    replay_input *input;
    nzio_gathered *pending;
    GError *error;
} stream;

/* GStreamer's macros make misaligned loads. */
static uint64_t big_endian(const uint8_t *bytes, size_t width)
{
    uint64_t number = 0;
    for (size_t i = 0; i < width; i++)
        number = number << 8 | bytes[i];
    return number;
}

/* Reads until `size` bytes are pending. False if the input ends or fails first. */
static bool need(stream *in, uint64_t size)
{
    nzio_gathered *pending = in->pending;
    if (size > NZIO_MAX_STREAM_BYTES && size != THE_REST && !in->error)
        return NZIO_FAIL(&in->error, NZ_ERROR_LIMIT,
                         "%s declares an image of %s, but the limit for a piped one is 1 GiB; save "
                         "it to a file",
                         in->input->name, cli_size(size).text);
    for (size_t count = 1; pending->size < size && count > 0 && !in->error;
         pending->size += count) {
        count = 0;
        if (nzio_gathered_grow(pending, &in->error))
            replay_input_read(in->input, pending->data + pending->size,
                              MIN(pending->capacity - pending->size, READ_BYTES), &count,
                              &in->error);
    }
    return pending->size >= size && !in->error;
}

static void drop(nzio_gathered *pending, size_t count)
{
    pending->size -= count;
    memmove(pending->data, pending->data + count, pending->size);
}

static uint64_t png_length(stream *in)
{
    for (uint64_t at = 8; need(in, at + 8);) {
        const uint8_t *chunk = in->pending->data + at;
        at += 12 + big_endian(chunk, 4);
        if (memcmp(chunk + 4, "IEND", 4) == 0)
            return at;
    }
    return THE_REST;
}

static uint64_t jpeg_length(stream *in)
{
    enum {
        FIRST_SEGMENT = 0xc0,
        FIRST_RESTART = 0xd0,
        END_OF_IMAGE = 0xd9,
        MARKER = 0xff,
    };
    for (uint64_t at = 2; need(in, at + 2);) {
        uint8_t code = in->pending->data[at] == MARKER ? in->pending->data[at + 1] : 0;
        if (code == END_OF_IMAGE)
            return at + 2;
        /* Segments are skipped whole, since a thumbnail in one has an end marker of its own. */
        bool is_segment = code >= FIRST_SEGMENT && code != MARKER &&
                          (code < FIRST_RESTART || code > END_OF_IMAGE);
        if (is_segment && need(in, at + 4))
            at += 2 + big_endian(in->pending->data + at + 2, 2);
        else
            at++;
    }
    return THE_REST;
}

static uint64_t pnm_number(stream *in, uint64_t *at)
{
    for (bool in_comment = false; need(in, *at + 1); ++*at) {
        uint8_t byte = in->pending->data[*at];
        in_comment = byte == '#' || (in_comment && byte != '\n');
        if (!in_comment && !g_ascii_isspace(byte))
            break;
    }
    uint64_t number = 0;
    for (; need(in, *at + 1) && g_ascii_isdigit(in->pending->data[*at]); ++*at)
        number = MIN(number * 10 + (in->pending->data[*at] - '0'), LARGEST_SIDE);
    return number;
}

static uint64_t pnm_length(stream *in, uint64_t channels)
{
    uint64_t at = 2;
    uint64_t width = pnm_number(in, &at);
    uint64_t height = pnm_number(in, &at);
    uint64_t sample_bytes = pnm_number(in, &at) > UINT8_MAX ? 2 : 1;
    return at + 1 + width * height * channels * sample_bytes;
}

static uint64_t image_length(stream *in)
{
    if (!need(in, 2))
        return THE_REST;
    switch (big_endian(in->pending->data, 2)) {
    case 0x89 << 8 | 'P':
        return png_length(in);
    case 0xffd8:
        return jpeg_length(in);
    case 'P' << 8 | '5':
        return pnm_length(in, 1);
    case 'P' << 8 | '6':
        return pnm_length(in, 3);
    default:
        return THE_REST;
    }
}

/* Cameras pad their JPEGs with zeros. */
static void skip_padding(stream *in)
{
    while (need(in, 1)) {
        const uint8_t *bytes = in->pending->data;
        size_t count = 0;
        while (count < in->pending->size && (bytes[count] == 0 || g_ascii_isspace(bytes[count])))
            count++;
        if (count == 0)
            return;
        drop(in->pending, count);
    }
}

bool replay_next_image(replay_input *input, nzio_gathered *pending, GBytes **image, GError **error)
{
    stream in = {.input = input, .pending = pending};
    skip_padding(&in);
    uint64_t length = image_length(&in);
    /* If the image is cut short, its decoder says so. */
    if (!need(&in, length))
        length = pending->size;
    if (in.error) {
        g_propagate_error(error, in.error);
        return false;
    }
    /* The image takes the memory with it, and only the little that was read ahead is copied. */
    size_t ahead = pending->size - length;
    *image = length ? g_bytes_new_take(pending->data, length) : NULL;
    if (length) {
        uint8_t *rest = g_malloc(ahead + 1);
        *pending = (nzio_gathered){memcpy(rest, pending->data + length, ahead), ahead, ahead};
    }
    return true;
}
