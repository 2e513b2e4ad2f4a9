#include "io/read/video/demuxer.h"

#include "io/file/source.h"
#include "io/read/video/ending.h"
#include "io/read/video/tracks.h"

#include <inttypes.h>
#include <libavutil/avstring.h>
#include <libavutil/intreadwrite.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <string.h>

#define PICTURE_BLOCK_BYTES 4096
#define PICTURE_SIGNATURE_BYTES 16
#define SER_LITTLE_ENDIAN_AT 22

#if LIBAVFORMAT_VERSION_MAJOR >= 59
typedef const AVInputFormat input_format;
#else
typedef AVInputFormat input_format;
#endif

typedef struct recognition {
    input_format *format; /* NULL if it is unknown. */
    enum AVCodecID codec; /* Of a picture that only its name gives away. */
    int score;
} recognition;

static void *register_formats(void *unused)
{
#if LIBAVFORMAT_VERSION_MAJOR < 58
    av_register_all();
#endif
    return unused;
}

/* Some pictures, such as Targa's, have no signature. */
static enum AVCodecID codec_by_extension(const char *name)
{
    enum AVCodecID codec =
        av_guess_codec(av_guess_format("image2", NULL, NULL), NULL, name, NULL, AVMEDIA_TYPE_VIDEO);
    /* The first is the answer for any unknown name, and the second has no header to give a size. */
    return codec == AV_CODEC_ID_MJPEG || codec == AV_CODEC_ID_RAWVIDEO ? AV_CODEC_ID_NONE : codec;
}

static recognition recognise(AVIOContext *io, const char *name)
{
    static GOnce registered = G_ONCE_INIT;
    g_once(&registered, register_formats, NULL);

    /* The probe would warn of a doubtful guess, in a log that may be the application's. */
    struct quiet {
        const AVClass *class;
        int level_offset;
    };
    static const AVClass class = {"probe", av_default_item_name, .version = LIBAVUTIL_VERSION_INT,
                                  .log_level_offset_offset = offsetof(struct quiet, level_offset)};
    recognition found = {0};
    found.score =
        av_probe_input_buffer2(io, &found.format, "", &(struct quiet){&class, AV_LOG_TRACE}, 0, 0);
    if (found.score <= AVPROBE_SCORE_RETRY)
        found.codec = codec_by_extension(name);
    if (found.codec != AV_CODEC_ID_NONE)
        found.format = av_find_input_format("image2pipe");
    return found;
}

static bool names_other_files(input_format *format)
{
    return av_match_name(format->name, "concat,hls,applehttp,dash,imf,sdp,vobsub,svg_pipe,"
                                       "avisynth,vapoursynth");
}

static bool holds_pictures(input_format *format)
{
    return g_str_has_suffix(format->name, "_pipe") ||
           av_match_name(format->name, "image2pipe,ser,alias_pix,brender_pix");
}

bool nzio_is_picture_stream(const nzio_stream *stream, const char *name)
{
    nzio_byte_source source;
    recognition found = {0};
    if (nzio_byte_source_init(&source, stream, NULL))
        found = recognise(source.io, name);
    nzio_byte_source_clear(&source);
    return found.format && !names_other_files(found.format) &&
           (found.codec != AV_CODEC_ID_NONE || found.score > AVPROBE_SCORE_RETRY) &&
           (holds_pictures(found.format) || av_match_name(found.format->name, "gif,cine"));
}

static int refuse_to_open(G_GNUC_UNUSED AVFormatContext *container, G_GNUC_UNUSED AVIOContext **io,
                          G_GNUC_UNUSED const char *url, G_GNUC_UNUSED int flags,
                          G_GNUC_UNUSED AVDictionary **options)
{
    return AVERROR(EPERM);
}

static nzio_complaints complaints_of(const nzio_demuxer *demuxer)
{
    return demuxer->reading.say ? nzio_complaints_take() : (nzio_complaints){0};
}

char *nzio_demuxer_cause(const nzio_demuxer *demuxer, int code)
{
    nzio_complaints heard = complaints_of(demuxer);
    return g_strdup(heard.latest[0] ? heard.latest : av_err2str(code));
}

bool nzio_demuxer_is(const nzio_demuxer *demuxer, const char *name)
{
    return av_match_name(name, demuxer->container->iformat->name);
}

bool nzio_demuxer_refuse(const nzio_demuxer *demuxer, GError **error)
{
    return NZIO_FAIL(error, NZ_ERROR_ARGUMENT,
                     "%s is not a video or an image that can be read here; nonzero compact reads "
                     "arrays, and nonzero convert reads recordings",
                     demuxer->reading.name);
}

static bool report_cut(const nzio_demuxer *demuxer, GError **error)
{
    return NZIO_FAIL(error, NZ_ERROR_INCOMPLETE,
                     "%s is truncated: it ends after %" PRIu64 " bytes%s", demuxer->reading.name,
                     demuxer->source.size,
                     demuxer->packets ? "; --frames N reads the frames before the cut" : "");
}

/* True if the bytes themselves could not be read, which explains whatever FFmpeg made of it. */
static bool report_source(nzio_demuxer *demuxer, GError **error)
{
    if (demuxer->source.failure)
        g_propagate_error(error, g_error_copy(demuxer->source.failure));
    return demuxer->source.failure != NULL;
}

static bool explain_open(nzio_demuxer *demuxer, input_format *format, int code, GError **error)
{
    const char *name = demuxer->reading.name;
    g_autofree char *cause = nzio_demuxer_cause(demuxer, code);
    if (report_source(demuxer, error))
        return false;
    if (!format || demuxer->is_guess)
        return nzio_demuxer_refuse(demuxer, error);
    if (strstr(cause, "moov atom not found"))
        return NZIO_FAIL(error, NZ_ERROR_INCOMPLETE,
                         "%s is truncated or unfinished: it has no index (moov), usually because "
                         "the recorder was stopped before it closed the file; record to Matroska, "
                         "which needs none",
                         name);
    if (demuxer->source.io->eof_reached)
        return report_cut(demuxer, error);
    return NZIO_FAIL(error, NZ_ERROR_DATA, "%s is damaged or cannot be read as %s: %s", name,
                     format->name, cause);
}

static int open_container(nzio_demuxer *demuxer, recognition found)
{
    AVFormatContext *container = avformat_alloc_context();
    if (!container)
        return AVERROR(ENOMEM);
    container->pb = demuxer->source.io;
    container->video_codec_id = found.codec;
    /* Demuxers open further files by either of these two ways. */
    container->io_open = refuse_to_open;
    container->protocol_whitelist = av_strdup("none");
    demuxer->container = container;
    return avformat_open_input(&demuxer->container, "", found.format, NULL);
}

/* FFmpeg 3 takes Y4M's grey of 9 to 12 bits for 8. */
static void mend_deep_grey(nzio_demuxer *demuxer)
{
    const char *head = demuxer->source.head;
    const char *grey = g_strstr_len(head, (gssize)strcspn(head, "\n"), " Cmono");
    AVCodecParameters *video = demuxer->container->streams[0]->codecpar;
    if (!grey || !g_ascii_isdigit(grey[strlen(" Cmono")]) || video->format != AV_PIX_FMT_GRAY8)
        return;
    video->format = AV_PIX_FMT_GRAY16LE;
    demuxer->container->packet_size += (unsigned)(video->width * video->height);
}

/* Capture programs write SER's byte-order flag inverted, and FFmpeg's versions differ over it. */
static void mend_ser_order(nzio_demuxer *demuxer)
{
    AVCodecParameters *video = demuxer->container->streams[0]->codecpar;
    const AVPixFmtDescriptor *format = av_pix_fmt_desc_get(video->format);
    if (!format || format->comp[0].depth <= 8)
        return;
    if (format->flags & AV_PIX_FMT_FLAG_BE)
        video->format = av_pix_fmt_swap_endianness(video->format);
    if (AV_RL32(demuxer->source.head + SER_LITTLE_ENDIAN_AT) == 0)
        nzio_note(&demuxer->reading, "is read as little-endian, as capture programs write it, "
                                     "although by SER's specification its header says big-endian");
}

/* FFmpeg would ask for the input's size. A parser, if there is one, finds each picture's end. */
static void read_piped_pictures(nzio_demuxer *demuxer)
{
    AVCodecParserContext *parser =
        av_parser_init(demuxer->container->streams[0]->codecpar->codec_id);
    av_opt_set_int(demuxer->container, "frame_size",
                   parser ? PICTURE_BLOCK_BYTES : NZIO_MAX_STREAM_BYTES, AV_OPT_SEARCH_CHILDREN);
    av_parser_close(parser);
}

/* Looking further means decoding frames twice, and holding back those of a live pipe. */
static bool header_suffices(const nzio_demuxer *demuxer)
{
    const AVFormatContext *container = demuxer->container;
    return demuxer->is_picture ||
           (container->nb_streams == 1 &&
            container->streams[0]->codecpar->codec_id == AV_CODEC_ID_RAWVIDEO &&
            container->streams[0]->avg_frame_rate.num > 0);
}

bool nzio_demuxer_open(nzio_demuxer *demuxer, const nzio_stream *stream,
                       const nzio_reading *reading, int track, GError **error)
{
    *demuxer = (nzio_demuxer){.reading = *reading};
    if (reading->say)
        nzio_complaints_start();
    if (!nzio_byte_source_init(&demuxer->source, stream, error))
        return false;

    recognition found = recognise(demuxer->source.io, reading->name);
    if (found.format && names_other_files(found.format))
        return NZIO_FAIL(error, NZ_ERROR_DATA,
                         "%s is a playlist or a script (%s), and what it names is never opened; "
                         "give the video itself",
                         reading->name, found.format->name);
    demuxer->is_guess = found.score <= AVPROBE_SCORE_RETRY && found.codec == AV_CODEC_ID_NONE;
    demuxer->is_picture = found.format && holds_pictures(found.format);
    int code = found.format ? open_container(demuxer, found) : found.score;
    if (!found.format || code < 0)
        return explain_open(demuxer, found.format, code, error);

    if (nzio_demuxer_is(demuxer, "yuv4mpegpipe"))
        mend_deep_grey(demuxer);
    if (nzio_demuxer_is(demuxer, "ser"))
        mend_ser_order(demuxer);
    /* A parser would drop the empty packets by which Theora repeats a frame. */
    if (nzio_demuxer_is(demuxer, "ogg"))
        demuxer->container->flags |= AVFMT_FLAG_NOPARSE;
    if (stream->size == 0 && nzio_demuxer_is(demuxer, "bmp_pipe") &&
        AV_RL32(demuxer->source.head + strlen("BM")) > NZIO_MAX_STREAM_BYTES)
        return NZIO_FAIL(error, NZ_ERROR_LIMIT,
                         "%s declares an image above 1 GiB, the limit for a piped one; save it to "
                         "a file",
                         reading->name);
    if (demuxer->is_picture && stream->size == 0 && demuxer->container->nb_streams > 0)
        read_piped_pictures(demuxer);
    /* Where this fails, reading or decoding does too, and tells more. */
    if (!header_suffices(demuxer))
        avformat_find_stream_info(demuxer->container, NULL);
    complaints_of(demuxer);
    demuxer->track = nzio_choose_track(demuxer->container, reading, track, error);
    if (demuxer->track)
        return true;
    bool is_cut = demuxer->source.size > 0 && nzio_is_cut(demuxer, false);
    if (demuxer->is_guess || is_cut)
        g_clear_error(error);
    return demuxer->is_guess ? nzio_demuxer_refuse(demuxer, error)
                             : is_cut && report_cut(demuxer, error);
}

void nzio_demuxer_close(nzio_demuxer *demuxer)
{
    avformat_close_input(&demuxer->container);
    nzio_byte_source_clear(&demuxer->source);
}

/* Past a break in Matroska's structure, FFmpeg skips a whole cluster of frames. */
static bool check_structure(const nzio_demuxer *demuxer, int64_t offset, GError **error)
{
    int64_t broken = nzio_demuxer_is(demuxer, "matroska") ? complaints_of(demuxer).first_offset : 0;
    return broken == 0 || offset < broken ||
           NZIO_FAIL(error, NZ_ERROR_DATA,
                     "%s is damaged at byte %" PRId64 "; --frames N reads the frames before that, "
                     "and ffmpeg -c copy saves what is left",
                     demuxer->reading.name, broken);
}

static void explain_end(nzio_demuxer *demuxer, int code, GError **error)
{
    const nzio_byte_source *source = &demuxer->source;
    bool ran_out = source->io->eof_reached;
    bool complained = code != AVERROR_EOF || demuxer->is_short || complaints_of(demuxer).at_end;
    /* MP4's demuxer fails on a sample beyond the end before it reads that far. */
    bool may_be_cut =
        source->size > 0 && (code == AVERROR_EOF || ran_out || nzio_demuxer_is(demuxer, "mov"));
    if (report_source(demuxer, error) || !check_structure(demuxer, INT64_MAX, error))
        return;
    if (source->size == 0 && nzio_demuxer_is(demuxer, "mov") &&
        (code != AVERROR_EOF || complaints_of(demuxer).first_offset)) {
        nzio_set_error(error, NZ_ERROR_DATA,
                       "%s is an MP4 that can be read only from a file, as its index comes last; "
                       "name the file, or pipe Matroska, MPEG-TS or Y4M",
                       demuxer->reading.name);
    } else if (may_be_cut && nzio_is_cut(demuxer, ran_out && complained)) {
        report_cut(demuxer, error);
    } else if (code != AVERROR_EOF) {
        g_autofree char *cause = nzio_demuxer_cause(demuxer, code);
        nzio_set_error(error, NZ_ERROR_DATA, "%s is damaged after %" PRIu64 " frames: %s",
                       demuxer->reading.name, demuxer->packets, cause);
    }
}

/* Where FFmpeg cannot tell where a picture ends, it decodes the first and ignores the rest. */
static void note_joined_pictures(const nzio_demuxer *demuxer, const AVPacket *packet)
{
    size_t size = (size_t)packet->size, start = PICTURE_SIGNATURE_BYTES;
    if (demuxer->is_picture && !nzio_demuxer_is(demuxer, "ser") && size > start &&
        memmem(packet->data + start, size - start, packet->data, start))
        nzio_note_joined(&demuxer->reading);
}

bool nzio_demuxer_next(nzio_demuxer *demuxer, AVPacket *packet, GError **error)
{
    for (;; av_packet_unref(packet)) {
        int code = av_read_frame(demuxer->container, packet);
        if (code == AVERROR(EAGAIN) && !demuxer->source.io->eof_reached)
            continue;
        if (code < 0) {
            explain_end(demuxer, code, error);
            return false;
        }
        uint64_t end = packet->pos < 0 ? 0 : (uint64_t)packet->pos + (uint64_t)packet->size;
        demuxer->is_short |= packet->flags & AV_PKT_FLAG_CORRUPT && demuxer->source.io->eof_reached;
        bool is_fragment =
            packet->flags & AV_PKT_FLAG_CORRUPT && end == demuxer->source.size && end;
        if (!check_structure(demuxer, packet->pos, error))
            return false;
        /* To a decoder, an empty packet means the end. In Theora it repeats a frame. */
        bool has_frame =
            packet->size > 0 || demuxer->track->codecpar->codec_id == AV_CODEC_ID_THEORA;
        if (packet->stream_index == demuxer->track->index && has_frame && !is_fragment) {
            demuxer->packets += !(packet->flags & AV_PKT_FLAG_DISCARD);
            demuxer->end = end;
            note_joined_pictures(demuxer, packet);
            return true;
        }
    }
}
