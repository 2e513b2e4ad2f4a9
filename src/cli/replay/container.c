#include "cli/replay/container.h"

#include "cli/replay/y4m.h"
#include "cli/support/report.h"

#include <string.h>
#include <unistd.h>

/* What a measure returns when it has no length to give. */
#define NEEDS_MORE 0
#define CANNOT_TELL UINT64_MAX

struct container_format {
    size_t magic_offset;
    const char *magic;
    /** The distance from the chunk whose header has been gathered to the next chunk. */
    uint64_t (*measure)(replay_container *container);
};

static bool is_tagged(const uint8_t *bytes, const char *tag)
{
    return memcmp(bytes, tag, strlen(tag)) == 0;
}

static uint64_t measure_mp4(replay_container *container)
{
    static const char *const boxes[] = {"ftyp", "moov", "mdat", "moof", "free", "wide", "skip",
                                        "uuid", "sidx", "styp", "mfra", "meta", NULL};
    const uint8_t *header = container->header;
    bool is_long = replay_big_endian(header, 4) == 1;
    if (container->header_size < (is_long ? 16U : 8U))
        return NEEDS_MORE;
    /* Phones append data of their own, which is not in boxes. */
    char type[5] = {0};
    memcpy(type, header + 4, 4);
    uint64_t length = is_long ? replay_big_endian(header + 8, 8) : replay_big_endian(header, 4);
    return g_strv_contains(boxes, type) && length >= container->header_size ? length : CANNOT_TELL;
}

static uint64_t measure_avi(replay_container *container)
{
    if (container->header_size < 8)
        return NEEDS_MORE;
    /* A writer that cannot seek leaves the length at one of its extremes. */
    uint64_t length = GUINT32_SWAP_LE_BE((guint32)replay_big_endian(container->header + 4, 4));
    bool stated = is_tagged(container->header, "RIFF") && length > 0 && length < INT32_MAX;
    return stated ? 8 + length : CANNOT_TELL;
}

/* An EBML number starts with a zero bit for each further byte, then a one. */
static size_t ebml_width(uint8_t first)
{
    return first ? 9 - g_bit_storage(first) : 9;
}

/* Outside a segment of known length, what follows may be padding or another program's data. */
static uint64_t reject_element(replay_container *container)
{
    container->is_damaged = container->stated_end > 0;
    return CANNOT_TELL;
}

static uint64_t measure_matroska(replay_container *container)
{
    const uint8_t *header = container->header;
    if (container->stated_end > 0 && container->next_chunk >= container->stated_end)
        return CANNOT_TELL;
    size_t id_width = ebml_width(header[0]);
    if (id_width > 4)
        return reject_element(container);
    if (container->header_size <= id_width)
        return NEEDS_MORE;
    size_t width = ebml_width(header[id_width]);
    if (width > 8)
        return reject_element(container);
    if (container->header_size < id_width + width)
        return NEEDS_MORE;

    uint64_t unknown = (UINT64_C(1) << (7 * width)) - 1;
    uint64_t length = replay_big_endian(header + id_width, width) & unknown;
    /* A live stream's segment has no length, but the elements inside it do. */
    if (length == unknown)
        return container->header_size;
    uint64_t end = container->next_chunk + container->header_size + length;
    if (container->stated_end > 0 && end > container->stated_end)
        return reject_element(container);
    bool is_segment = is_tagged(header, "\x18\x53\x80\x67");
    if (is_segment)
        container->stated_end = end;
    /* The demuxer skips the rest of a damaged cluster in silence, so its blocks are followed. */
    bool is_cluster = is_tagged(header, "\x1f\x43\xb6\x75");
    return container->header_size + (is_segment || is_cluster ? 0 : length);
}

static uint64_t measure_flv(replay_container *container)
{
    enum {
        FILE_HEADER = 9,
        TAG_HEADER = 11,
        TRAILER = 4
    };
    if (container->next_chunk == 0)
        return FILE_HEADER + TRAILER;
    if (container->header_size < 4)
        return NEEDS_MORE;
    return TAG_HEADER + replay_big_endian(container->header + 1, 3) + TRAILER;
}

static uint64_t measure_transport_stream(replay_container *container)
{
    return container->header[0] == 'G' ? 188 : CANNOT_TELL;
}

static uint64_t measure_program_stream(replay_container *container)
{
    enum {
        END_CODE = 0xb9,
        PACK_CODE = 0xba
    };
    const uint8_t *header = container->header;
    if (container->header_size < 6)
        return NEEDS_MORE;
    if (replay_big_endian(header, 3) != 1 || header[3] <= END_CODE)
        return CANNOT_TELL;
    if (header[3] != PACK_CODE)
        return 6 + replay_big_endian(header + 4, 2);
    bool is_mpeg1 = header[4] >> 6 == 0;
    return is_mpeg1 ? 12 : container->header_size < 14 ? NEEDS_MORE : 14U + (header[13] & 7);
}

static uint64_t measure_ogg(replay_container *container)
{
    const size_t fixed_bytes = 27; /* The last of them counts the lengths that follow. */
    if (container->header_size < fixed_bytes ||
        container->header_size < fixed_bytes + container->header[fixed_bytes - 1])
        return NEEDS_MORE;
    uint64_t length = container->header_size;
    for (size_t i = fixed_bytes; i < container->header_size; i++)
        length += container->header[i];
    return is_tagged(container->header, "OggS") ? length : CANNOT_TELL;
}

static uint64_t gif_palette_bytes(uint8_t flags)
{
    return flags & 0x80 ? 6U << (flags & 7) : 0;
}

static uint64_t measure_gif(replay_container *container)
{
    enum {
        SCREEN = 13,
        IMAGE = 10
    };
    const uint8_t *header = container->header;
    if (container->next_chunk == 0)
        return container->header_size < SCREEN ? NEEDS_MORE
                                               : SCREEN + gif_palette_bytes(header[10]);
    if (container->is_in_gif_data) {
        container->is_in_gif_data = header[0] != 0;
        return 1U + header[0];
    }
    if (header[0] == ',' && container->header_size < IMAGE)
        return NEEDS_MORE;
    container->is_in_gif_data = true;
    return header[0] == ','   ? IMAGE + gif_palette_bytes(header[9]) + 1
           : header[0] == '!' ? 2
                              : CANNOT_TELL;
}

static uint64_t measure_y4m(replay_container *container)
{
    if (container->header[container->header_size - 1] != '\n')
        return NEEDS_MORE;
    if (container->next_chunk > 0)
        return is_tagged(container->header, "FRAME")
                   ? container->header_size + container->frame_bytes
                   : CANNOT_TELL;
    g_autofree char *line = g_strndup((const char *)container->header, container->header_size);
    container->frame_bytes = replay_y4m_frame_bytes(line);
    return container->frame_bytes ? container->header_size : CANNOT_TELL;
}

static const struct container_format formats[] = {
    {4, "ftyp", measure_mp4},
    {4, "moov", measure_mp4},
    {4, "mdat", measure_mp4},
    {4, "wide", measure_mp4},
    {8, "AVI ", measure_avi},
    {0, "\x1a\x45\xdf\xa3", measure_matroska},
    {0, "FLV\x01", measure_flv},
    {0, REPLAY_Y4M_MAGIC, measure_y4m},
    {0, "OggS", measure_ogg},
    {0, "GIF8", measure_gif},
    {2, "\x01\xba", measure_program_stream},
    {0, "G@", measure_transport_stream},
};

void replay_container_init(replay_container *container, const replay_input *input)
{
    *container = (replay_container){0};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (is_tagged(input->head + formats[i].magic_offset, formats[i].magic))
            container->format = &formats[i];
}

static uint64_t wanted_offset(const replay_container *container)
{
    return container->next_chunk + container->header_size;
}

void replay_container_feed(replay_container *container, uint64_t offset, const uint8_t *bytes,
                           size_t size)
{
    while (container->format && wanted_offset(container) < offset + size) {
        uint8_t byte = bytes[wanted_offset(container) - offset];
        container->header[container->header_size++] = byte;
        uint64_t length = container->format->measure(container);
        if (length > INT64_MAX || container->header_size == sizeof container->header) {
            container->format = NULL;
        } else if (length != NEEDS_MORE) {
            container->next_chunk += length;
            container->header_size = 0;
        }
    }
}

static void feed_file(replay_container *container, const replay_input *input)
{
    uint8_t block[16 * 1024];
    while (container->format && wanted_offset(container) < input->size) {
        uint64_t offset = wanted_offset(container);
        ssize_t size = pread(input->fd, block, sizeof block, (off_t)offset);
        /* The demuxer will meet the same failure, and report it. */
        if (size <= 0)
            return;
        replay_container_feed(container, offset, block, (size_t)size);
    }
}

bool replay_container_check(replay_container *container, const replay_input *input, GError **error)
{
    bool is_file = input->kind == REPLAY_FILE;
    if (is_file)
        feed_file(container, input);
    uint64_t size = is_file ? input->size : input->position;
    uint64_t needed = MAX(container->next_chunk, container->stated_end);
    if (container->is_damaged)
        return NZIO_FAIL(error, NZ_ERROR_DATA,
                         "%s is damaged at byte %s; --frames N reads the frames before that, and "
                         "ffmpeg -c copy saves what is left",
                         input->name, cli_count(container->next_chunk).text);
    return needed <= size ||
           NZIO_FAIL(error, NZ_ERROR_INCOMPLETE,
                     "%s is truncated: it ends after %s bytes but needs at least %s; --frames N "
                     "reads the frames before the cut",
                     input->name, cli_count(size).text, cli_count(needed).text);
}
