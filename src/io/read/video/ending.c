#include "io/read/video/ending.h"

#include <libavutil/adler32.h>
#include <libavutil/imgutils.h>
#include <libavutil/intreadwrite.h>
#include <libavutil/opt.h>
#include <string.h>

#define TS_PACKET_BYTES 188
#define SECTOR_BYTES 512

static bool index_overruns(AVStream *track, uint64_t size)
{
    for (int i = 0;; i++) {
#if LIBAVFORMAT_VERSION_MAJOR >= 59
        const AVIndexEntry *entry = avformat_index_get_entry(track, i);
#else
        const AVIndexEntry *entry = i < track->nb_index_entries ? &track->index_entries[i] : NULL;
#endif
        if (!entry || entry->pos + entry->size > (int64_t)size)
            return entry != NULL;
    }
}

static bool avi_is_cut(const nzio_container *container)
{
    /* A writer that cannot seek leaves the length at one of its extremes. */
    uint64_t length = AV_RL32(container->head + 4);
    return length < INT32_MAX && 8 + length > container->source->size;
}

bool nzio_ends_in_zeros(const nzio_container *container)
{
    return container->source->size - nzio_source_written_size(container->source) >= NZIO_LOST_ZEROS;
}

typedef struct transport_end {
    uint64_t packet_bytes;
    uint64_t whole; /* The offset of the sync byte after the last whole packet. */
    bool has_partial;
} transport_end;

static transport_end find_transport_end(const nzio_container *container)
{
    int64_t packet_bytes = 0;
    av_opt_get_int(container->context, "ts_packetsize", AV_OPT_SEARCH_CHILDREN, &packet_bytes);
    transport_end end = {(uint64_t)MAX(packet_bytes, TS_PACKET_BYTES)};
    /* Blu-ray's packets start with a time. A capture may start anywhere, and then tells nothing. */
    uint64_t sync = packet_bytes == 192 ? 4 : 0;
    /* A whole packet may end with a zero or two. */
    bool has_zeros = nzio_ends_in_zeros(container);
    uint64_t size =
        has_zeros ? nzio_source_written_size(container->source) + 2 : container->source->size;
    uint64_t left = size % end.packet_bytes;
    end.whole = size - left + sync;
    end.has_partial =
        container->head[sync] == 'G' && left > 0 &&
        (left <= sync ? !has_zeros : nzio_source_has(container->source, end.whole, "G"));
    return end;
}

/* A frame is whole if its last packet is filled up with stuffing, or if the next has started. */
static bool transport_frame_is_short(const nzio_container *container)
{
    enum {
        STARTS_UNIT = 0x4000,
        PID_BITS = 0x1fff,
        HAS_ADAPTATION = 0x20,
        HAS_CLOCK = 0x10,
        CLOCK_BYTES = 6,
    };
    transport_end end = find_transport_end(container);
    uint8_t header[6]; /* Its last two are an adaptation field's length and flags. */
    for (uint64_t back = 0; back <= MIN(end.whole, NZIO_LOOK_BACK_BYTES);
         back += end.packet_bytes) {
        if (nzio_source_read(container->source, end.whole - back, header, sizeof header,
                             sizeof header) < 3 ||
            (AV_RB16(header + 1) & PID_BITS) != container->track->id)
            continue;
        if (back > 0)
            return !(header[3] & HAS_ADAPTATION) ||
                   (header[5] && header[4] == 1 + (header[5] & HAS_CLOCK ? CLOCK_BYTES : 0));
        /* FFmpeg takes a packet that zeros complete, and leaves one that is cut. */
        return !(AV_RB16(header + 1) & STARTS_UNIT) ||
               end.whole + TS_PACKET_BYTES <= container->source->size;
    }
    return true;
}

bool nzio_last_packet_is_short(const nzio_container *container)
{
    return nzio_container_is(container, "mpegts") ? transport_frame_is_short(container)
                                                  : nzio_container_is(container, "mpeg,hevc");
}

/* A decoder skips the frames that lead its first key frame, but their syntax is any other's. */
static void disguise_leading_slices(AVPacket *packet)
{
    const unsigned type_mask = 0xffffff7c, leading = 0x00000110; /* With the start code. */
    for (int i = 0; i + 4 <= packet->size; i++)
        if ((AV_RB32(packet->data + i) & type_mask) == leading)
            packet->data[i + 3] &= ~leading;
}

/* A checksum of the luma that a new decoder gives, if the last packet goes on with `filler`. */
static uint32_t try_decoding(const AVCodecParameters *video, const AVPacket *key,
                             const AVPacket *last, int filler)
{
    const int filler_bytes = 4096;
    AVCodecContext *decoder = avcodec_alloc_context3(avcodec_find_decoder(video->codec_id));
    AVPacket *longer = av_packet_alloc();
    AVFrame *frame = av_frame_alloc();
    uint32_t sum = 1;
    if (decoder && longer && frame && avcodec_parameters_to_context(decoder, video) >= 0 &&
        av_new_packet(longer, last->size + filler_bytes) >= 0) {
        memset(mempcpy(longer->data, last->data, (size_t)last->size), filler, filler_bytes);
        disguise_leading_slices(longer);
        decoder->log_level_offset = AV_LOG_TRACE;
        decoder->flags |= AV_CODEC_FLAG_OUTPUT_CORRUPT;
        avcodec_open2(decoder, NULL, NULL);
        const AVPacket *packets[] = {key, longer, NULL};
        for (size_t i = key->size ? 0 : 1; i < G_N_ELEMENTS(packets); i++)
            for (avcodec_send_packet(decoder, packets[i]);
                 avcodec_receive_frame(decoder, frame) >= 0;)
                for (ptrdiff_t y = 0; y < frame->height; y++)
                    sum = av_adler32_update(sum, frame->data[0] + y * frame->linesize[0],
                                            av_image_get_linesize(frame->format, frame->width, 0));
    }
    av_frame_free(&frame);
    av_packet_free(&longer);
    avcodec_free_context(&decoder);
    return sum;
}

/*
 * H.265's decoder reads on past a cut without a word, so a short frame is one whose pixels depend
 * on what follows it. Parsing needs the key frame's parameters, but no other frame.
 */
bool nzio_h265_frame_is_short(const AVCodecParameters *video, const AVPacket *key,
                              const AVPacket *last)
{
    return try_decoding(video, key, last, 0x1b) != try_decoding(video, key, last, 0xe4);
}

/* The offset at which `mark` last starts, or `size`. */
static size_t find_last(const uint8_t *tail, size_t size, const char mark[4])
{
    for (size_t end = size; end >= 4; end--)
        if (memcmp(tail + end - 4, mark, 4) == 0)
            return end - 4;
    return size;
}

/* FFmpeg makes do with part of an index. Its first box tells a real one from chance bytes. */
static bool mp4_index_is_cut(const uint8_t *tail, size_t size, const char *box, const char *first)
{
    size_t name = find_last(tail, size, box);
    return name >= 4 && name + 12 <= size && memcmp(tail + name + 8, first, 4) == 0 &&
           name - 4 + AV_RB32(tail + name - 4) > size;
}

static bool program_stream_is_cut(const uint8_t *tail, size_t size)
{
    enum {
        PACKET_HEADER = 6,
        MPEG1_PACK = 12,
        MPEG2_PACK = 14,
        END_CODE = 0xb9,
    };
    size_t at = find_last(tail, size, "\0\0\1\xba");
    if (at + MPEG2_PACK > size)
        return at < size;
    at += tail[at + 4] >> 6 == 0 ? MPEG1_PACK : MPEG2_PACK + (tail[at + MPEG2_PACK - 1] & 7);
    while (at + PACKET_HEADER <= size && AV_RB24(tail + at) == 1 && tail[at + 3] > END_CODE)
        at += PACKET_HEADER + AV_RB16(tail + at + 4);
    return at > size;
}

static bool ogg_is_cut(const uint8_t *tail, size_t size)
{
    const size_t fixed_bytes = 27; /* The last of them counts the lengths that follow. */
    size_t start = find_last(tail, size, "OggS"), lengths = start + fixed_bytes;
    if (start == size)
        return false;
    if (lengths > size || lengths + tail[lengths - 1] > size)
        return true;
    size_t end = lengths + tail[lengths - 1];
    for (size_t i = 0; i < tail[lengths - 1]; i++)
        end += tail[lengths + i];
    return end > size;
}

/* Each tag ends with its own length. One that outgrows the tail is left for FFmpeg to notice. */
static bool flv_is_cut(const nzio_container *container, const uint8_t *tail, size_t size)
{
    enum {
        TAG_HEADER = 11,
        TRAILER = 4
    };
    uint64_t length = size < TRAILER ? 0 : AV_RB32(tail + size - TRAILER);
    if (length < TAG_HEADER || length + TRAILER > container->source->size)
        return true;
    return length + TRAILER <= size &&
           (uint64_t)AV_RB24(tail + size - TRAILER - length + 1) + TAG_HEADER != length;
}

/* The trailer follows the last frame, and since FFmpeg 6.1 is part of its packet. */
static bool gif_is_cut(const nzio_container *container, const uint8_t *tail, size_t size)
{
    uint64_t left = container->source->size - container->end;
    if (left > 0 && left <= size && tail[size - left] == ';')
        return false;
    while (size > 0 && tail[size - 1] == 0)
        size--;
    return size < 2 || memcmp(tail + size - 2, "\0;", 2) != 0;
}

bool nzio_is_cut(const nzio_container *container, bool was_noticed)
{
    /* It is a broadcast format, in which a stream may stop after any packet. */
    if (nzio_container_is(container, "mpegts"))
        return find_transport_end(container).has_partial;

    /* That is more than the longest Ogg page or MPEG packet. */
    nzio_source *source = container->source;
    size_t size = MIN(source->size, NZIO_LOOK_BACK_BYTES);
    const uint8_t *tail = NULL;
    size = nzio_source_peek(source, source->size - size, size, &tail);
    if (was_noticed || (container->track && index_overruns(container->track, source->size)))
        return true;
    /* H.265's decoder makes a frame of whatever it is given. */
    if (nzio_container_is(container, "hevc"))
        return source->size - nzio_source_written_size(container->source) >= SECTOR_BYTES;
    if (nzio_container_is(container, "avi"))
        return avi_is_cut(container);
    if (container->track && nzio_container_is(container, "cine"))
        return (int64_t)container->packets <
               MAX(container->track->nb_frames, container->track->duration);
    if (nzio_container_is(container, "yuv4mpegpipe"))
        return source->size >
               (container->end ? container->end : strcspn(container->head, "\n") + 1);
    if (nzio_container_is(container, "mov"))
        return mp4_index_is_cut(tail, size, "moov", "mvhd") ||
               mp4_index_is_cut(tail, size, "moof", "mfhd");
    return (nzio_container_is(container, "mpeg") && program_stream_is_cut(tail, size)) ||
           (nzio_container_is(container, "ogg") && ogg_is_cut(tail, size)) ||
           (nzio_container_is(container, "flv") && flv_is_cut(container, tail, size)) ||
           (nzio_container_is(container, "gif") && gif_is_cut(container, tail, size));
}
