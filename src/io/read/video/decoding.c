#include "io/read/video/decoding.h"

#include "io/read/video/demuxer.h"
#include "io/read/video/pixels.h"
#include "io/read/video/tracks.h"

#include <inttypes.h>
#include <nonzero/record.h>
#include <string.h>

#if LIBAVUTIL_VERSION_MAJOR >= 58
#define FRAME_DURATION(frame) ((frame)->duration)
#else
#define FRAME_DURATION(frame) ((frame)->pkt_duration)
#endif

typedef struct slot {
    AVFrame *frame;
    nzio_page page;
} slot;

struct nzio_movie {
    nzio_demuxer demuxer;
    AVCodecContext *decoder;
    AVPacket *packet;
    slot slots[NZIO_MOVIE_FRAMES];
    uint64_t frames;
    bool has_times;
    int64_t origin;       /* In the track's ticks. */
    int64_t next_time_ns; /* For a frame that has none of its own. */

    bool repeats;    /* The latest packet shows the previous frame again. */
    bool is_drained; /* The demuxer has ended, */
    GError *failure; /* and if not well, this waits for the decoder's last frames. */
    char *damage;    /* The first that was passed over. */
    uint64_t damaged_frame;
};

/* FFmpeg makes up a rate for a Y4M that states none, and before 4.0 ignores its range. */
static void read_y4m_header(nzio_movie *movie)
{
    const char *head = movie->demuxer.source.head;
    gssize length = (gssize)strcspn(head, "\n");
    movie->has_times = g_strstr_len(head, length, " F") && !g_strstr_len(head, length, " F0:");
    if (g_strstr_len(head, length, " XCOLORRANGE=FULL"))
        movie->decoder->color_range = AVCOL_RANGE_JPEG;
}

static bool open_decoder(nzio_movie *movie, GError **error)
{
    const nzio_demuxer *demuxer = &movie->demuxer;
    const AVCodecParameters *video = demuxer->track->codecpar;
    const AVCodec *codec = avcodec_find_decoder(video->codec_id);
    if (!codec)
        return NZIO_FAIL(error, NZ_ERROR_UNAVAILABLE,
                         "%s needs a decoder that this system's FFmpeg lacks, for the codec '%s'; "
                         "try --decoder gstreamer",
                         demuxer->reading.name,
                         video->codec_id ? avcodec_get_name(video->codec_id) : "unknown");

    AVCodecContext *decoder = movie->decoder = avcodec_alloc_context3(codec);
    bool allocated = decoder && (movie->packet = av_packet_alloc());
    for (size_t i = 0; allocated && i < NZIO_MOVIE_FRAMES; i++)
        allocated = (movie->slots[i].frame = av_frame_alloc());
    int code = allocated ? avcodec_parameters_to_context(decoder, video) : AVERROR(ENOMEM);
    if (code >= 0) {
        movie->has_times = !demuxer->is_picture;
        if (nzio_demuxer_is(demuxer, "yuv4mpegpipe"))
            read_y4m_header(movie);
        decoder->pkt_timebase = demuxer->track->time_base;
        /* Threads would hold frames back, and Theora's repeats would overtake them. */
        decoder->thread_count = demuxer->is_picture || codec->id == AV_CODEC_ID_THEORA ? 1 : 0;
        /* Otherwise a crop on the left is rounded, which would move every coordinate. */
        decoder->flags |= AV_CODEC_FLAG_UNALIGNED;
        code = avcodec_open2(decoder, codec, NULL);
    }
    if (code >= 0)
        return true;
    g_autofree char *cause = nzio_demuxer_cause(demuxer, code);
    return demuxer->is_guess ? nzio_demuxer_refuse(demuxer, error)
                             : NZIO_FAIL(error, NZ_ERROR_DATA, "%s cannot be decoded as %s: %s",
                                         demuxer->reading.name, codec->name, cause);
}

nzio_movie *nzio_movie_open(const nzio_stream *stream, const nzio_reading *reading, int track,
                            GError **error)
{
    nzio_movie *movie = g_new0(nzio_movie, 1);
    if (nzio_demuxer_open(&movie->demuxer, stream, reading, track, error) &&
        open_decoder(movie, error))
        return movie;
    nzio_movie_close(movie);
    return NULL;
}

void nzio_movie_close(nzio_movie *movie)
{
    if (!movie)
        return;
    for (size_t i = 0; i < NZIO_MOVIE_FRAMES; i++) {
        av_frame_free(&movie->slots[i].frame);
        nzio_page_clear(&movie->slots[i].page);
    }
    av_packet_free(&movie->packet);
    avcodec_free_context(&movie->decoder);
    nzio_demuxer_close(&movie->demuxer);
    g_clear_error(&movie->failure);
    g_free(movie->damage);
    g_free(movie);
}

static void see_damage(nzio_movie *movie, int code)
{
    if (code == AVERROR(ENOMEM) && !movie->failure)
        nzio_set_error(&movie->failure, NZ_ERROR_MEMORY, "no memory to decode %s",
                       movie->demuxer.reading.name);
    if (movie->damage)
        return;
    movie->damage = nzio_demuxer_cause(&movie->demuxer, code);
    movie->damaged_frame = movie->frames;
}

static void feed_decoder(nzio_movie *movie)
{
    movie->is_drained =
        movie->failure || !nzio_demuxer_next(&movie->demuxer, movie->packet, &movie->failure);
    bool is_corrupt = movie->packet->flags & AV_PKT_FLAG_CORRUPT;
    movie->repeats = !movie->is_drained && movie->packet->size == 0;
    int code = movie->repeats
                   ? 0
                   : avcodec_send_packet(movie->decoder, movie->is_drained ? NULL : movie->packet);
    av_packet_unref(movie->packet);
    if (code < 0 || is_corrupt)
        see_damage(movie, code < 0 ? code : AVERROR_INVALIDDATA);
}

static bool repeat_frame(nzio_movie *movie, AVFrame *frame)
{
    movie->repeats = false;
    if (movie->frames == 0 ||
        av_frame_ref(frame, movie->slots[(movie->frames - 1) % NZIO_MOVIE_FRAMES].frame) < 0)
        return false;
    frame->best_effort_timestamp = AV_NOPTS_VALUE;
    return true;
}

/* False after the last frame. A decoder goes on past a packet that it cannot read. */
static bool decode_frame(nzio_movie *movie, AVFrame *frame)
{
    /* Each of the decoder's threads may have a failure left to report. */
    for (int failures_at_end = 0; failures_at_end <= movie->decoder->thread_count;) {
        int code = avcodec_receive_frame(movie->decoder, frame);
        if (code >= 0 || code == AVERROR_EOF)
            return code >= 0;
        if (code != AVERROR(EAGAIN))
            see_damage(movie, code);
        if (movie->is_drained)
            failures_at_end++;
        else if (code == AVERROR(EAGAIN))
            feed_decoder(movie);
        if (movie->repeats && repeat_frame(movie, frame))
            return true;
    }
    return false;
}

static int64_t nanoseconds(int64_t ticks, AVRational tick)
{
    return av_rescale_q_rnd(ticks, tick, (AVRational){1, 1000000000}, AV_ROUND_DOWN);
}

/* Where times count from. An MP4 states that itself, and AVI and raw streams only count frames. */
static int64_t find_origin(const nzio_demuxer *demuxer, int64_t first_ticks)
{
    const AVFormatContext *container = demuxer->container;
    if (nzio_demuxer_is(demuxer, "avi") || nzio_demuxer_is(demuxer, "mpegvideo") ||
        container->iformat->flags & AVFMT_NOTIMESTAMPS)
        return first_ticks == AV_NOPTS_VALUE ? 0 : first_ticks;
    if (nzio_demuxer_is(demuxer, "mov") || container->start_time == AV_NOPTS_VALUE)
        return 0;
    return av_rescale_q(container->start_time, AV_TIME_BASE_Q, demuxer->track->time_base);
}

static void set_times(nzio_movie *movie, const AVFrame *decoded, nzio_frame *frame)
{
    const AVStream *track = movie->demuxer.track;
    if (FRAME_DURATION(decoded) > 0)
        frame->duration_ns = nanoseconds(FRAME_DURATION(decoded), track->time_base);
    else if (track->avg_frame_rate.num > 0)
        frame->duration_ns = nanoseconds(1, av_inv_q(track->avg_frame_rate));

    int64_t ticks = decoded->best_effort_timestamp;
    if (movie->frames == 0)
        movie->origin = find_origin(&movie->demuxer, ticks);
    bool is_timed =
        ticks != AV_NOPTS_VALUE && !__builtin_sub_overflow(ticks, movie->origin, &ticks);
    frame->time_ns = is_timed ? nanoseconds(ticks, track->time_base) : movie->next_time_ns;
    if (__builtin_add_overflow(frame->time_ns, frame->duration_ns, &movie->next_time_ns) ||
        frame->duration_ns == NZ_TIME_NONE || frame->time_ns == NZ_TIME_NONE)
        movie->next_time_ns = NZ_TIME_NONE;
}

/* A video may have a bad stretch, but a damaged picture would be a silent gap among good ones. */
static bool check_end(nzio_movie *movie, GError **error)
{
    const nzio_demuxer *demuxer = &movie->demuxer;
    if (demuxer->is_guess && movie->frames == 0)
        return nzio_demuxer_refuse(demuxer, error);
    if (movie->failure) {
        g_propagate_error(error, g_steal_pointer(&movie->failure));
        return false;
    }
    return !movie->damage || (movie->frames > 0 && !demuxer->is_picture) ||
           NZIO_FAIL(error, NZ_ERROR_DATA, "%s is truncated, damaged or unsupported %s: %s",
                     demuxer->reading.name, avcodec_get_name(movie->decoder->codec_id),
                     movie->damage);
}

bool nzio_movie_next(nzio_movie *movie, nzio_frame *frame, GError **error)
{
    const nzio_demuxer *demuxer = &movie->demuxer;
    const nzio_byte_source *source = &demuxer->source;
    slot *next = &movie->slots[movie->frames % NZIO_MOVIE_FRAMES];
    *frame = (nzio_frame){NULL, NZ_TIME_NONE, NZ_TIME_NONE, -1};
    nzio_page_clear(&next->page);

    bool decoded = decode_frame(movie, next->frame);
    if ((demuxer->reading.say && nzio_complaints_take().from_decoder) ||
        (decoded &&
         (next->frame->decode_error_flags || next->frame->flags & AV_FRAME_FLAG_CORRUPT)))
        see_damage(movie, AVERROR_INVALIDDATA);
    if (!decoded || (demuxer->is_picture && movie->damage))
        return check_end(movie, error);

    const AVFrameSideData *matrix =
        av_frame_get_side_data(next->frame, AV_FRAME_DATA_DISPLAYMATRIX);
    nzio_note_matrix(&demuxer->reading, matrix ? matrix->data : NULL);
    if (movie->has_times)
        set_times(movie, next->frame, frame);
    if (!nzio_view_frame(next->frame, demuxer->is_picture, &demuxer->reading, &next->page, error)) {
        g_prefix_error(error, "%s: ", demuxer->reading.name);
        return false;
    }
    frame->image = &next->page.image;
    if (source->stream.size > 0)
        frame->progress = (double)demuxer->end / (double)source->size;
    movie->frames++;
    return true;
}

void nzio_movie_note_damage(const nzio_movie *movie, uint64_t frames_used)
{
    const nzio_demuxer *demuxer = &movie->demuxer;
    bool used_all = movie->is_drained && frames_used == movie->frames;
    if (movie->damage && (movie->damaged_frame < frames_used || used_all))
        nzio_note(&demuxer->reading,
                  "has a break or damage near frame %" PRIu64 " (%s); from there, frames may be "
                  "missing or wrong",
                  movie->damaged_frame, movie->damage);
    /* Only in MP4 is each packet one frame: elsewhere it may be a field, or a hidden frame. */
    else if (used_all && nzio_demuxer_is(demuxer, "mov") && movie->frames < demuxer->packets)
        nzio_note(&demuxer->reading,
                  "may be damaged: only %" PRIu64 " of its %" PRIu64 " frames could be decoded",
                  movie->frames, demuxer->packets);
}
