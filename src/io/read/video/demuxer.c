#include "io/read/video/demuxer.h"

#include "io/read/video/ending.h"
#include "io/read/video/tracks.h"

#include <inttypes.h>
#include <libavutil/avstring.h>
#include <libavutil/intreadwrite.h>
#include <string.h>

#define PICTURE_SIGNATURE_BYTES 16
#define IVF_HEADER_BYTES 12
#define MOST_RETRIES_AT_END 4

bool nzio_demuxer_open(nzio_container *container, nzio_source *source, const nzio_reading *reading,
                       int track, GError **error)
{
    if (!nzio_container_open(container, source, reading, error))
        return false;
    container->track = nzio_choose_track(container->context, reading, track, error);
    if (container->track)
        return true;
    bool is_cut = source->has_end && nzio_is_cut(container, false);
    if (container->is_guess || is_cut)
        g_clear_error(error);
    return container->is_guess ? nzio_container_refuse(container, error)
                               : is_cut && nzio_container_report_cut(container, error);
}

/* Past a break in Matroska's structure, FFmpeg skips a whole cluster of frames. */
static bool check_structure(const nzio_container *container, int64_t offset, GError **error)
{
    int64_t broken = nzio_container_is(container, "matroska")
                         ? nzio_container_complaints(container).first_offset
                         : 0;
    return broken == 0 || offset < broken ||
           NZIO_FAIL(error, NZ_ERROR_DATA,
                     "%s is damaged at byte %" PRId64 "; --frames N reads the frames before that, "
                     "and ffmpeg -c copy saves what is left",
                     container->reading.name, broken);
}

/* A pipe is read to its end, or to its next other byte. */
static bool has_only_zeros_left(nzio_container *container)
{
    const uint8_t *bytes = NULL;
    for (uint64_t at = container->position, size;
         (size = nzio_source_peek(container->source, at, 1, &bytes)); at += size)
        if (bytes[0] || memcmp(bytes, bytes + 1, size - 1) != 0)
            return false;
    return nzio_ends_in_zeros(container);
}

static void explain_end(nzio_container *container, int code, GError **error)
{
    const nzio_source *source = container->source;
    bool ran_out = container->io->eof_reached;
    bool complained =
        code != AVERROR_EOF || container->is_short || nzio_container_complaints(container).at_end;
    /* MP4's demuxer fails on a sample beyond the end before it reads that far. */
    bool may_be_cut =
        source->has_end && (code == AVERROR_EOF || ran_out || nzio_container_is(container, "mov"));
    if (!nzio_source_check(source, error))
        return;
    bool needs_seeking = !source->has_end && nzio_container_is(container, "mov") &&
                         (code != AVERROR_EOF || nzio_container_complaints(container).first_offset);
    bool is_broken = code != AVERROR_EOF || container->is_short ||
                     nzio_container_is(container, "ogg") ||
                     !check_structure(container, INT64_MAX, NULL);
    if (is_broken && !needs_seeking && !nzio_container_is(container, "mpegts") &&
        has_only_zeros_left(container)) {
        nzio_container_report_cut(container, error);
        return;
    }
    if (!check_structure(container, INT64_MAX, error))
        return;
    if (needs_seeking) {
        nzio_set_error(error, NZ_ERROR_DATA,
                       "%s is an MP4 that can be read only from a file, as its index comes last; "
                       "name the file, or pipe Matroska, MPEG-TS or Y4M",
                       container->reading.name);
    } else if (may_be_cut && nzio_is_cut(container, ran_out && complained)) {
        nzio_container_report_cut(container, error);
    } else if (code != AVERROR_EOF) {
        g_autofree char *cause = nzio_container_cause(container, code);
        nzio_set_error(error, NZ_ERROR_DATA, "%s is damaged after %" PRIu64 " frames: %s",
                       container->reading.name, container->packets, cause);
    }
}

/* Zeros that start within a packet and go on beyond it are not its own. */
static bool runs_into_zeros(const nzio_container *container, const AVPacket *packet, uint64_t end)
{
    static const uint8_t zeros[NZIO_LOST_ZEROS];
    uint8_t after[NZIO_LOST_ZEROS];
    if (packet->size < 2 || memcmp(packet->data + packet->size - 2, zeros, 2) != 0 || end == 0 ||
        end + sizeof after > container->source->size || container->is_picture ||
        nzio_container_lacks_lengths(container))
        return false;
    /* Elsewhere, one black frame may follow another with nothing between. */
    const AVCodecDescriptor *codec = avcodec_descriptor_get(container->track->codecpar->codec_id);
    return ((codec && codec->props & AV_CODEC_PROP_LOSSY) ||
            nzio_container_is(container, "matroska,avi,yuv4mpegpipe,nut,ivf,mxf,flv,gif,cine")) &&
           nzio_source_read(container->source, end, after, sizeof after, sizeof after) ==
               sizeof after &&
           memcmp(after, zeros, sizeof after) == 0;
}

/* FFmpeg 3 forgets that a packet is short when it parses it, so this reads its stated length. */
static bool is_short(const nzio_container *container, const AVPacket *packet)
{
    uint8_t length[4];
    if (!container->io->eof_reached || nzio_container_lacks_lengths(container))
        return false;
    if (packet->flags & AV_PKT_FLAG_CORRUPT || !nzio_container_is(container, "avi,ivf") ||
        packet->pos < 4)
        return packet->flags & AV_PKT_FLAG_CORRUPT;
    /* A packet's position is that of its data in AVI, and of its header in IVF. */
    bool is_avi = nzio_container_is(container, "avi");
    uint64_t data = (uint64_t)packet->pos + (is_avi ? 0 : IVF_HEADER_BYTES);
    return data + (uint64_t)packet->size == container->source->size &&
           nzio_source_read(container->source, (uint64_t)packet->pos - (is_avi ? 4 : 0), length, 4,
                            4) == 4 &&
           AV_RL32(length) > (uint32_t)packet->size;
}

/* Before its first key frame, a decoder predicts from a grey one. H.264's waits by itself. */
static bool lacks_key_frame(const nzio_container *container, const AVPacket *packet)
{
    return !container->has_started && !(packet->flags & AV_PKT_FLAG_KEY) &&
           av_match_name(avcodec_get_name(container->track->codecpar->codec_id),
                         "hevc,vvc,mpeg1video,mpeg2video,mpeg4,msmpeg4v1,msmpeg4v2,msmpeg4v3,h263,"
                         "flv1,wmv1,wmv2,wmv3,vc1,theora,vp8,vp9,av1,ffv1");
}

static bool read_packet(nzio_container *container, AVPacket *packet)
{
    for (int retries = 0; !container->has_ended; av_packet_unref(packet)) {
        int code = av_read_frame(container->context, packet);
        /* Out of step in a transport stream, FFmpeg asks to be called again, even at the end. */
        if (code == AVERROR(EAGAIN) &&
            (!container->io->eof_reached || retries++ < MOST_RETRIES_AT_END))
            continue;
        if (code < 0)
            explain_end(container, code == AVERROR(EAGAIN) ? AVERROR_EOF : code,
                        &container->ending);
        container->has_ended =
            code < 0 || !check_structure(container, packet->pos, &container->ending);
        if (container->has_ended)
            continue;
        uint64_t end = packet->pos < 0 ? 0 : (uint64_t)packet->pos + (uint64_t)packet->size;
        bool is_ours = packet->stream_index == container->track->index;
        bool is_fragment =
            is_short(container, packet) || (is_ours && runs_into_zeros(container, packet, end));
        container->is_short |=
            is_fragment || (packet->flags & AV_PKT_FLAG_CORRUPT && container->io->eof_reached);
        /* To a decoder, an empty packet means the end. In Theora it repeats a frame. */
        if (!is_ours || is_fragment ||
            (packet->size == 0 && container->track->codecpar->codec_id != AV_CODEC_ID_THEORA))
            continue;
        /* The file goes on after a stretch of zeros, so that was damage and no cut. */
        if (container->is_short && !nzio_container_lacks_lengths(container)) {
            if (!(packet->flags & AV_PKT_FLAG_KEY))
                continue;
            packet->flags |= AV_PKT_FLAG_CORRUPT;
            container->is_short = false;
        }
        if (!lacks_key_frame(container, packet)) {
            container->end = end;
            container->has_started = true;
            return true;
        }
        container->skipped++;
    }
    return false;
}

/* Where FFmpeg cannot tell where a picture ends, it would decode the first and ignore the rest. */
static void split_pictures(nzio_container *container, AVPacket *packet)
{
    size_t size = (size_t)packet->size, start = PICTURE_SIGNATURE_BYTES;
    uint8_t *next =
        size > start ? memmem(packet->data + start, size - start, packet->data, start) : NULL;
    if (!next || av_packet_ref(container->ahead, packet) < 0)
        return;
    packet->size = (int)(next - packet->data);
    container->ahead->data += packet->size;
    container->ahead->size -= packet->size;
}

static bool is_unframed_h265(const nzio_container *container)
{
    return container->track->codecpar->codec_id == AV_CODEC_ID_HEVC &&
           nzio_container_lacks_lengths(container);
}

static bool last_packet_is_whole(nzio_container *container, const AVPacket *packet)
{
    if (!container->ending && is_unframed_h265(container) &&
        nzio_h265_frame_is_short(container->track->codecpar, container->key, packet))
        return nzio_container_report_cut(container, &container->ending);
    return !g_error_matches(container->ending, NZIO_ERROR, NZ_ERROR_INCOMPLETE) ||
           !nzio_last_packet_is_short(container);
}

bool nzio_demuxer_next(nzio_container *container, AVPacket *packet, GError **error)
{
    av_packet_move_ref(packet, container->ahead);
    bool has_packet = packet->buf || read_packet(container, packet);
    if (has_packet && container->is_picture)
        split_pictures(container, packet);
    /* Only at the end, so that a live pipe's frames are not held back. */
    else if (has_packet && container->io->eof_reached &&
             (nzio_container_lacks_lengths(container) || nzio_container_is(container, "asf,nut")) &&
             !read_packet(container, container->ahead))
        has_packet = last_packet_is_whole(container, packet);
    if (has_packet && packet->flags & AV_PKT_FLAG_KEY && is_unframed_h265(container)) {
        av_packet_unref(container->key);
        av_packet_ref(container->key, packet);
    }
    if (has_packet) {
        container->packets += !(packet->flags & AV_PKT_FLAG_DISCARD);
        return true;
    }
    av_packet_unref(packet);
    if (container->ending)
        g_propagate_error(error, g_steal_pointer(&container->ending));
    else if (container->skipped && !container->has_started)
        nzio_set_error(error, NZ_ERROR_DATA,
                       "%s has no key frame, so none of its frames can be decoded",
                       container->reading.name);
    return false;
}

bool nzio_demuxer_survey(nzio_source *source, const nzio_reading *reading, int track,
                         nzio_survey *survey, GError **error)
{
    nzio_container container;
    AVPacket *packet = av_packet_alloc();
    *survey = (nzio_survey){0};
    if (nzio_demuxer_open(&container, source, reading, track, error) && packet) {
        survey->is_plain =
            container.is_picture || container.track->codecpar->codec_id == AV_CODEC_ID_RAWVIDEO;
        while (!survey->is_plain && nzio_demuxer_next(&container, packet, error))
            av_packet_unref(packet);
        survey->packets = container.packets;
        nzio_count_whole_frames(error, survey->packets);
    }
    av_packet_free(&packet);
    nzio_container_close(&container);
    return !*error;
}
