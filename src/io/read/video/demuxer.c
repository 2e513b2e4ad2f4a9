#include "io/read/video/demuxer.h"

#include "io/read/video/ending.h"
#include "io/read/video/tracks.h"

#include <inttypes.h>
#include <string.h>

#define PICTURE_SIGNATURE_BYTES 16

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

static void explain_end(nzio_container *container, int code, GError **error)
{
    const nzio_source *source = container->source;
    bool ran_out = container->io->eof_reached;
    bool complained =
        code != AVERROR_EOF || container->is_short || nzio_container_complaints(container).at_end;
    /* MP4's demuxer fails on a sample beyond the end before it reads that far. */
    bool may_be_cut =
        source->has_end && (code == AVERROR_EOF || ran_out || nzio_container_is(container, "mov"));
    if (!nzio_source_check(source, error) || !check_structure(container, INT64_MAX, error))
        return;
    if (!source->has_end && nzio_container_is(container, "mov") &&
        (code != AVERROR_EOF || nzio_container_complaints(container).first_offset)) {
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

/* Where FFmpeg cannot tell where a picture ends, it decodes the first and ignores the rest. */
static void note_joined_pictures(const nzio_container *container, const AVPacket *packet)
{
    size_t size = (size_t)packet->size, start = PICTURE_SIGNATURE_BYTES;
    if (container->is_picture && !nzio_container_is(container, "ser") && size > start &&
        memmem(packet->data + start, size - start, packet->data, start))
        nzio_note_joined(&container->reading);
}

bool nzio_demuxer_next(nzio_container *container, AVPacket *packet, GError **error)
{
    for (;; av_packet_unref(packet)) {
        int code = av_read_frame(container->context, packet);
        if (code == AVERROR(EAGAIN) && !container->io->eof_reached)
            continue;
        if (code < 0) {
            explain_end(container, code, error);
            return false;
        }
        uint64_t end = packet->pos < 0 ? 0 : (uint64_t)packet->pos + (uint64_t)packet->size;
        container->is_short |= packet->flags & AV_PKT_FLAG_CORRUPT && container->io->eof_reached;
        bool is_fragment = packet->flags & AV_PKT_FLAG_CORRUPT && container->source->has_end &&
                           end == container->source->size;
        if (!check_structure(container, packet->pos, error))
            return false;
        /* To a decoder, an empty packet means the end. In Theora it repeats a frame. */
        bool has_frame =
            packet->size > 0 || container->track->codecpar->codec_id == AV_CODEC_ID_THEORA;
        if (packet->stream_index == container->track->index && has_frame && !is_fragment) {
            container->packets += !(packet->flags & AV_PKT_FLAG_DISCARD);
            container->end = end;
            note_joined_pictures(container, packet);
            return true;
        }
    }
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
    }
    av_packet_free(&packet);
    nzio_container_close(&container);
    return !*error;
}
