#include "io/read/video/container.h"

#include "io/file/foreign.h"

#include <inttypes.h>
#include <libavutil/avstring.h>
#include <libavutil/intreadwrite.h>
#include <libavutil/opt.h>
#include <string.h>

#define PICTURE_BLOCK_BYTES 4096
#define RAW_STREAMS "mjpeg,h264,hevc,vvc,m4v,mpegvideo,vc1,cavsvideo"
#define BUFFER_BYTES (1 << 15)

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

static int read_bytes(void *opaque, uint8_t *bytes, int capacity)
{
    nzio_container *container = opaque;
    size_t size =
        nzio_source_read(container->source, container->position, bytes, 1, (size_t)capacity);
    container->position += size;
    /* FFmpeg 3 would keep AVERROR_EOF as an error, and 5 would retry a 0 for ever. */
    return size || LIBAVFORMAT_VERSION_MAJOR < 58 ? (int)size : AVERROR_EOF;
}

static int64_t seek_bytes(void *opaque, int64_t offset, int whence)
{
    nzio_container *container = opaque;
    if (whence == AVSEEK_SIZE)
        return (int64_t)container->source->size;
    if (whence != SEEK_SET || offset < 0)
        return AVERROR(EINVAL);
    container->position = (uint64_t)offset;
    return offset;
}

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

static recognition recognise(nzio_container *container)
{
    static GOnce registered = G_ONCE_INIT;
    g_once(&registered, register_formats, NULL);
    nzio_source_read(container->source, 0, container->head, NZIO_HEAD_BYTES, NZIO_HEAD_BYTES);
    uint8_t *buffer = av_malloc(BUFFER_BYTES);
    container->io = avio_alloc_context(buffer, BUFFER_BYTES, 0, container, read_bytes, NULL,
                                       container->source->is_pipe ? NULL : seek_bytes);
    container->context = avformat_alloc_context();
    container->ahead = av_packet_alloc();
    container->key = av_packet_alloc();
    if (!buffer || !container->io || !container->context || !container->ahead || !container->key)
        g_error("no memory to start FFmpeg"); /* GLib never survives that either. */

    /* The probe would warn of a doubtful guess, in a log that may be the application's. */
    struct quiet {
        const AVClass *class;
        int level_offset;
    };
    static const AVClass class = {"probe", av_default_item_name, .version = LIBAVUTIL_VERSION_INT,
                                  .log_level_offset_offset = offsetof(struct quiet, level_offset)};
    recognition found = {0};
    found.score = av_probe_input_buffer2(container->io, &found.format, "",
                                         &(struct quiet){&class, AV_LOG_TRACE}, 0, 0);
    if (found.score <= AVPROBE_SCORE_RETRY)
        found.codec = codec_by_extension(container->source->name);
    if (found.codec != AV_CODEC_ID_NONE)
        found.format = av_find_input_format("image2pipe");
    /* The probe wants many whole frames to make up for one that lacks its start. */
    else if (!found.format && av_match_ext(container->source->name, "mjpeg,mjpg"))
        found.format = av_find_input_format("mjpeg");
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
           av_match_name(format->name, "image2pipe,alias_pix,brender_pix");
}

bool nzio_holds_pictures(nzio_source *source)
{
    nzio_container container = {.source = source};
    recognition found = recognise(&container);
    nzio_container_close(&container);
    return found.format && !names_other_files(found.format) &&
           (found.codec != AV_CODEC_ID_NONE || found.score > AVPROBE_SCORE_RETRY) &&
           (holds_pictures(found.format) || av_match_name(found.format->name, "gif,cine"));
}

static int refuse_to_open(G_GNUC_UNUSED AVFormatContext *context, G_GNUC_UNUSED AVIOContext **io,
                          G_GNUC_UNUSED const char *url, G_GNUC_UNUSED int flags,
                          G_GNUC_UNUSED AVDictionary **options)
{
    return AVERROR(EPERM);
}

nzio_complaints nzio_container_complaints(const nzio_container *container)
{
    return container->reading.say ? nzio_complaints_take() : (nzio_complaints){0};
}

char *nzio_container_cause(const nzio_container *container, int code)
{
    nzio_complaints heard = nzio_container_complaints(container);
    return g_strdup(heard.latest[0] ? heard.latest : av_err2str(code));
}

bool nzio_container_is(const nzio_container *container, const char *names)
{
    char first[32]; /* Some have several names, as "mov,mp4,m4a". */
    g_strlcpy(first, container->context->iformat->name, sizeof first);
    return av_match_name(g_strdelimit(first, ",", '\0'), names);
}

bool nzio_container_lacks_lengths(const nzio_container *container)
{
    return nzio_container_is(container, "mpegts,mpeg,h263," RAW_STREAMS);
}

bool nzio_container_refuse(const nzio_container *container, GError **error)
{
    return NZIO_FAIL(error, NZ_ERROR_ARGUMENT,
                     "%s is not a video or an image that can be read here; for frames with no "
                     "header, give --format, --width and --height; nonzero compact reads arrays, "
                     "and nonzero convert reads recordings",
                     container->reading.name);
}

bool nzio_container_report_cut(const nzio_container *container, GError **error)
{
    return NZIO_FAIL(error, NZ_ERROR_INCOMPLETE, "%s is truncated: it ends after %" PRIu64 " bytes",
                     container->reading.name, container->source->size);
}

static bool explain_open(nzio_container *container, input_format *format, int code, GError **error)
{
    const char *name = container->reading.name;
    g_autofree char *cause = nzio_container_cause(container, code);
    if (!nzio_source_check(container->source, error))
        return false;
    if (!format || container->is_guess)
        return nzio_container_refuse(container, error);
    if (strstr(cause, "moov atom not found"))
        return NZIO_FAIL(error, NZ_ERROR_INCOMPLETE,
                         "%s is truncated or unfinished: it has no index (moov), usually because "
                         "the recorder was stopped before it closed the file; record to Matroska, "
                         "which needs none",
                         name);
    if (container->io->eof_reached)
        return nzio_container_report_cut(container, error);
    return NZIO_FAIL(error, NZ_ERROR_DATA, "%s is damaged or cannot be read as %s: %s", name,
                     format->name, cause);
}

static int open_container(nzio_container *container, recognition found)
{
    container->context->pb = container->io;
    container->context->video_codec_id = found.codec;
    /* Demuxers open further files by either of these two ways. */
    container->context->io_open = refuse_to_open;
    container->context->protocol_whitelist = av_strdup("none");
    return avformat_open_input(&container->context, "", found.format, NULL);
}

/* FFmpeg 3 takes Y4M's grey of 9 to 12 bits for 8. */
static void mend_deep_grey(nzio_container *container)
{
    const char *head = container->head;
    const char *grey = g_strstr_len(head, (gssize)strcspn(head, "\n"), " Cmono");
    AVCodecParameters *video = container->context->streams[0]->codecpar;
    if (!grey || !g_ascii_isdigit(grey[strlen(" Cmono")]) || video->format != AV_PIX_FMT_GRAY8)
        return;
    video->format = AV_PIX_FMT_GRAY16LE;
    container->context->packet_size += (unsigned)(video->width * video->height);
}

/* FFmpeg would ask for the input's size. A parser, if there is one, finds each picture's end. */
static void read_piped_pictures(nzio_container *container)
{
    AVCodecParserContext *parser =
        av_parser_init(container->context->streams[0]->codecpar->codec_id);
    av_opt_set_int(container->context, "frame_size",
                   parser ? PICTURE_BLOCK_BYTES : NZIO_MAX_STREAM_BYTES, AV_OPT_SEARCH_CHILDREN);
    av_parser_close(parser);
}

/* Looking further means decoding frames twice, and holding back those of a live pipe. */
static bool header_suffices(const nzio_container *container)
{
    const AVStream *only =
        container->context->nb_streams == 1 ? container->context->streams[0] : NULL;
    return container->is_picture || (only && only->codecpar->codec_id == AV_CODEC_ID_RAWVIDEO &&
                                     only->avg_frame_rate.num > 0);
}

/* FFmpeg finds these raw streams anywhere, and so also within a container that it does not know. */
static bool check_start(const nzio_container *container, input_format *format, GError **error)
{
    const char *head = container->head, *text = head + strspn(head, "\r\n"),
               *name = container->reading.name;
    size_t zeros = 0;
    while (zeros < NZIO_HEAD_BYTES && head[zeros] == 0)
        zeros++;
    bool is_multipart = g_str_has_prefix(text, "--") || g_str_has_prefix(text, "HTTP/") ||
                        g_ascii_strncasecmp(text, "Content-", strlen("Content-")) == 0;
    bool starts =
        strcmp(format->name, "mjpeg") == 0 ? is_multipart : zeros >= 2 && head[zeros] == 1;
    if (starts || av_match_ext(name, format->extensions ? format->extensions : "m1v,m2v,mpv") ||
        !av_match_name(format->name, RAW_STREAMS))
        return true;
    /* A live stream may be joined at any byte. */
    if (container->source->is_pipe)
        nzio_note(&container->reading, "starts with other bytes, and is read as one raw %s stream",
                  format->name);
    return container->source->is_pipe ||
           NZIO_FAIL(error, NZ_ERROR_DATA,
                     "%s has what look like %s frames within a container that is not known; if it "
                     "is one raw stream, pipe it in, and for frames with no header give --format, "
                     "--width and --height",
                     name, format->name);
}

static void remember_colours(nzio_container *container)
{
    container->stated_count = container->context->nb_streams;
    container->stated = g_new(struct nzio_stated_colour, container->stated_count);
    for (unsigned i = 0; i < container->stated_count; i++) {
        const AVCodecParameters *video = container->context->streams[i]->codecpar;
        container->stated[i] = (struct nzio_stated_colour){video->color_space, video->color_range};
    }
}

bool nzio_container_open(nzio_container *container, nzio_source *source,
                         const nzio_reading *reading, GError **error)
{
    *container = (nzio_container){*reading, source};
    if (reading->say)
        nzio_complaints_start();
    if (!nzio_check_not_foreign(source, error))
        return false;
    recognition found = recognise(container);
    if (found.format && !check_start(container, found.format, error))
        return false;
    if (found.format && names_other_files(found.format))
        return NZIO_FAIL(error, NZ_ERROR_DATA,
                         "%s is a playlist or a script (%s), and what it names is never opened; "
                         "give the video itself",
                         reading->name, found.format->name);
    container->is_guess = found.score <= AVPROBE_SCORE_RETRY && found.codec == AV_CODEC_ID_NONE;
    container->is_picture = found.format && holds_pictures(found.format);
    int code = found.format ? open_container(container, found) : found.score;
    if (!found.format || code < 0)
        return explain_open(container, found.format, code, error);

    if (nzio_container_is(container, "yuv4mpegpipe"))
        mend_deep_grey(container);
    /* A parser would drop the empty packets by which Theora repeats a frame. */
    if (nzio_container_is(container, "ogg"))
        container->context->flags |= AVFMT_FLAG_NOPARSE;
    if (source->is_pipe && nzio_container_is(container, "bmp_pipe") &&
        AV_RL32(container->head + strlen("BM")) > NZIO_MAX_STREAM_BYTES)
        return NZIO_FAIL(error, NZ_ERROR_LIMIT,
                         "%s declares an image above 1 GiB, the limit for a piped one; save it to "
                         "a file",
                         reading->name);
    if (container->is_picture && source->is_pipe && container->context->nb_streams > 0)
        read_piped_pictures(container);
    remember_colours(container);
    /* Where this fails, reading or decoding does too, and tells more. */
    if (!header_suffices(container))
        avformat_find_stream_info(container->context, NULL);
    nzio_container_complaints(container);
    return true;
}

void nzio_container_close(nzio_container *container)
{
    avformat_close_input(&container->context);
    av_packet_free(&container->ahead);
    av_packet_free(&container->key);
    g_clear_error(&container->ending);
    g_free(container->stated);
    if (container->io)
        av_free(container->io->buffer);
    avio_context_free(&container->io);
}
