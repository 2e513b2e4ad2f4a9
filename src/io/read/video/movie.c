/* The module: a track's frames, with their times. */
#include "io/file/module.h"
#include "io/read/video/demuxer.h"
#include "io/read/video/pixels.h"
#include "io/read/video/tracks.h"

#include <inttypes.h>
#include <libavutil/pixdesc.h>
#include <nonzero/record.h>
#include <string.h>

#if LIBAVUTIL_VERSION_INT >= AV_VERSION_INT(58, 29, 100)
#define FRAME_DURATION(frame) ((frame)->duration)
#define IS_KEY(frame) ((frame)->flags & AV_FRAME_FLAG_KEY)
#else
#define FRAME_DURATION(frame) ((frame)->pkt_duration)
#define IS_KEY(frame) ((frame)->key_frame)
#endif

/* A key and a value, which a decoder hands on from the last packet to its frame. */
static const char last_mark[] = "nonzero-last\0yes";

typedef struct slot {
    AVFrame *frame;
    nzio_page page;
} slot;

struct nzio_movie {
    nzio_container container;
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
    bool awaits_key;   /* Frames are predicted from a damaged one. */
    uint64_t left_out; /* So many such. */
    bool doubts_last;  /* The last packet may be short, and all before it was sound. */
};

/* FFmpeg makes up a rate for a Y4M that states none, and before 4.0 ignores its range. */
static void read_y4m_header(nzio_movie *movie)
{
    const char *head = movie->container.head;
    gssize length = (gssize)strcspn(head, "\n");
    movie->has_times = g_strstr_len(head, length, " F") && !g_strstr_len(head, length, " F0:");
    if (g_strstr_len(head, length, " XCOLORRANGE=FULL"))
        movie->decoder->color_range = AVCOL_RANGE_JPEG;
}

static int count_raw_bits(const AVCodecContext *decoder)
{
    const AVPixFmtDescriptor *format = av_pix_fmt_desc_get(decoder->pix_fmt);
    int bits = decoder->bits_per_coded_sample;
    bool has_words =
        decoder->codec_id == AV_CODEC_ID_RAWVIDEO && format && av_get_bits_per_pixel(format) == 16;
    return has_words && bits > 8 && bits < 16 ? bits : 0;
}

static nzio_coding describe_coding(const nzio_movie *movie)
{
    const AVCodecContext *decoder = movie->decoder;
    nzio_coding coding = {decoder->bits_per_raw_sample, movie->container.is_picture,
                          decoder->codec_id == AV_CODEC_ID_EXR};
    /* HQX has more bits than its decoder declares. */
    if (decoder->codec_id == AV_CODEC_ID_RAWVIDEO || decoder->codec_id == AV_CODEC_ID_HQX)
        coding.bits = count_raw_bits(decoder);
    return coding;
}

static bool open_decoder(nzio_movie *movie, GError **error)
{
    const nzio_container *container = &movie->container;
    const AVCodecParameters *video = container->track->codecpar;
    const AVCodec *codec = avcodec_find_decoder(video->codec_id);
    if (!codec)
        return NZIO_FAIL(error, NZ_ERROR_UNAVAILABLE,
                         "%s needs a decoder that this system's FFmpeg lacks, for the codec '%s'; "
                         "try --decoder gstreamer",
                         container->reading.name,
                         video->codec_id ? avcodec_get_name(video->codec_id) : "unknown");

    AVCodecContext *decoder = movie->decoder = avcodec_alloc_context3(codec);
    bool allocated = decoder && (movie->packet = av_packet_alloc());
    for (size_t i = 0; allocated && i < NZIO_MOVIE_FRAMES; i++)
        allocated = (movie->slots[i].frame = av_frame_alloc());
    int code = allocated ? avcodec_parameters_to_context(decoder, video) : AVERROR(ENOMEM);
    if (code >= 0) {
        movie->has_times = !container->is_picture;
        if (nzio_container_is(container, "yuv4mpegpipe"))
            read_y4m_header(movie);
        decoder->pkt_timebase = container->track->time_base;
        /* Threads would hold frames back, and Theora's repeats would overtake them. */
        decoder->thread_count = container->is_picture || codec->id == AV_CODEC_ID_THEORA ? 1 : 0;
        /* Otherwise a crop on the left is rounded, which would move every coordinate. */
        decoder->flags |= AV_CODEC_FLAG_UNALIGNED;
        code = avcodec_open2(decoder, codec, NULL);
    }
    /* Otherwise raw samples of 9 to 15 bits are stretched to 16, as packed ones are anyway. */
    if (code >= 0 && count_raw_bits(decoder) &&
        (decoder->codec_tag & 0xffffff) != MKTAG('B', 'I', 'T', 0))
        decoder->bits_per_coded_sample = 16;
    if (code >= 0)
        return true;
    g_autofree char *cause = nzio_container_cause(container, code);
    return container->is_guess ? nzio_container_refuse(container, error)
                               : NZIO_FAIL(error, NZ_ERROR_DATA, "%s cannot be decoded as %s: %s",
                                           container->reading.name, codec->name, cause);
}

static void close_movie(nzio_movie *movie)
{
    for (size_t i = 0; i < NZIO_MOVIE_FRAMES; i++) {
        av_frame_free(&movie->slots[i].frame);
        nzio_page_clear(&movie->slots[i].page);
    }
    av_packet_free(&movie->packet);
    avcodec_free_context(&movie->decoder);
    nzio_container_close(&movie->container);
    g_clear_error(&movie->failure);
    g_free(movie->damage);
    g_free(movie);
}

static nzio_movie *open_movie(nzio_source *source, const nzio_reading *reading, int track,
                              GError **error)
{
    nzio_movie *movie = g_new0(nzio_movie, 1);
    if (nzio_demuxer_open(&movie->container, source, reading, track, error) &&
        open_decoder(movie, error))
        return movie;
    close_movie(movie);
    return NULL;
}

static void see_damage(nzio_movie *movie, int code)
{
    if (code == AVERROR(ENOMEM) && !movie->failure)
        nzio_set_error(&movie->failure, NZ_ERROR_MEMORY, "no memory to decode %s",
                       movie->container.reading.name);
    if (movie->damage)
        return;
    movie->damage = nzio_container_cause(&movie->container, code);
    movie->damaged_frame = movie->frames;
}

static void see_failure(nzio_movie *movie, int code)
{
    see_damage(movie, code);
    movie->awaits_key |= movie->frames > 0 && !movie->container.has_ended;
}

/* Where a container has no lengths, only the decoder can tell that the last frame is cut. */
static void doubt_if_last(nzio_movie *movie)
{
    const nzio_container *container = &movie->container;
    if (movie->damage || !container->has_ended || container->ahead->buf)
        return;
    uint8_t *mark =
        av_packet_new_side_data(movie->packet, AV_PKT_DATA_STRINGS_METADATA, sizeof last_mark);
    if (mark)
        memcpy(mark, last_mark, sizeof last_mark);
    movie->doubts_last = true;
}

static void feed_decoder(nzio_movie *movie)
{
    movie->is_drained =
        movie->failure || !nzio_demuxer_next(&movie->container, movie->packet, &movie->failure);
    bool is_corrupt = movie->packet->flags & AV_PKT_FLAG_CORRUPT;
    movie->repeats = !movie->is_drained && movie->packet->size == 0;
    nzio_complaints_number_packet(movie->decoder);
    if (!movie->is_drained)
        doubt_if_last(movie);
    int code = movie->repeats
                   ? 0
                   : avcodec_send_packet(movie->decoder, movie->is_drained ? NULL : movie->packet);
    av_packet_unref(movie->packet);
    if (code < 0)
        see_failure(movie, code);
    else if (is_corrupt)
        see_damage(movie, AVERROR_INVALIDDATA);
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
            see_failure(movie, code);
        if (movie->is_drained)
            failures_at_end++;
        else if (code == AVERROR(EAGAIN))
            feed_decoder(movie);
        if (movie->repeats && repeat_frame(movie, frame))
            return true;
    }
    return false;
}

/* Leaves out what the decoder has patched, and what it predicts from that. */
static bool decode_sound_frame(nzio_movie *movie, AVFrame *frame)
{
    for (;; movie->left_out++) {
        bool decoded = decode_frame(movie, frame);
        bool is_patched =
            decoded && (frame->decode_error_flags || frame->flags & AV_FRAME_FLAG_CORRUPT ||
                        nzio_complaints_name_frame(frame));
        if (nzio_container_complaints(&movie->container).from_decoder || is_patched)
            see_damage(movie, AVERROR_INVALIDDATA);
        if (!decoded || (movie->container.is_picture && movie->damage))
            return false;
        bool is_short = movie->damage && av_dict_get(frame->metadata, last_mark, NULL, 0);
        movie->awaits_key = is_patched || (movie->awaits_key && !IS_KEY(frame));
        if (!movie->awaits_key && !is_short)
            return true;
        av_frame_unref(frame);
    }
}

static int64_t nanoseconds(int64_t ticks, AVRational tick)
{
    return av_rescale_q_rnd(ticks, tick, (AVRational){1, 1000000000}, AV_ROUND_DOWN);
}

/* Where times count from. An MP4 states that itself, and AVI and raw streams only count frames. */
static int64_t find_origin(const nzio_container *container, int64_t first_ticks)
{
    const AVFormatContext *context = container->context;
    if (nzio_container_is(container, "avi,mpegvideo") ||
        context->iformat->flags & AVFMT_NOTIMESTAMPS)
        return first_ticks == AV_NOPTS_VALUE ? 0 : first_ticks;
    if (nzio_container_is(container, "mov") || context->start_time == AV_NOPTS_VALUE)
        return 0;
    return av_rescale_q(context->start_time, AV_TIME_BASE_Q, container->track->time_base);
}

static void set_times(nzio_movie *movie, const AVFrame *decoded, nzio_frame *frame)
{
    const AVStream *track = movie->container.track;
    if (FRAME_DURATION(decoded) > 0)
        frame->duration_ns = nanoseconds(FRAME_DURATION(decoded), track->time_base);
    else if (track->avg_frame_rate.num > 0)
        frame->duration_ns = nanoseconds(1, av_inv_q(track->avg_frame_rate));

    int64_t ticks = decoded->best_effort_timestamp;
    if (movie->frames == 0)
        movie->origin = find_origin(&movie->container, ticks);
    bool is_timed =
        ticks != AV_NOPTS_VALUE && !__builtin_sub_overflow(ticks, movie->origin, &ticks);
    frame->time_ns = is_timed ? nanoseconds(ticks, track->time_base) : movie->next_time_ns;
    if (__builtin_add_overflow(frame->time_ns, frame->duration_ns, &movie->next_time_ns) ||
        frame->duration_ns == NZ_TIME_NONE || frame->time_ns == NZ_TIME_NONE)
        movie->next_time_ns = NZ_TIME_NONE;
}

/* A codec's own word on its matrix comes first. Where it names no range, decoders say limited. */
static void take_stated_colour(const nzio_container *container, AVFrame *frame)
{
    unsigned index = (unsigned)container->track->index;
    if (index >= container->stated_count)
        return;
    if (frame->colorspace == AVCOL_SPC_UNSPECIFIED)
        frame->colorspace = container->stated[index].matrix;
    if (container->stated[index].range == AVCOL_RANGE_JPEG)
        frame->color_range = AVCOL_RANGE_JPEG;
}

/* A video may have a bad stretch, but a damaged picture would be a silent gap among good ones. */
static bool check_end(nzio_movie *movie, GError **error)
{
    const nzio_container *container = &movie->container;
    if (container->is_guess && movie->frames == 0)
        return nzio_container_refuse(container, error);
    if (movie->failure) {
        g_propagate_error(error, g_steal_pointer(&movie->failure));
        return false;
    }
    if (movie->doubts_last && movie->damage && movie->frames > 0)
        return nzio_container_report_cut(container, error);
    return !movie->damage || (movie->frames > 0 && !container->is_picture) ||
           NZIO_FAIL(error, NZ_ERROR_DATA, "%s is truncated, damaged or unsupported %s: %s",
                     container->reading.name, avcodec_get_name(movie->decoder->codec_id),
                     movie->damage);
}

static bool next_frame(nzio_movie *movie, nzio_frame *frame, GError **error)
{
    const nzio_container *container = &movie->container;
    const nzio_source *source = container->source;
    slot *next = &movie->slots[movie->frames % NZIO_MOVIE_FRAMES];
    *frame = (nzio_frame){NULL, NZ_TIME_NONE, NZ_TIME_NONE, -1};
    nzio_page_clear(&next->page);

    if (!decode_sound_frame(movie, next->frame)) {
        bool is_whole = check_end(movie, error);
        nzio_count_whole_frames(error, movie->frames);
        return is_whole;
    }
    if (movie->frames == 0 && container->skipped)
        nzio_note(&container->reading,
                  "starts with %" PRIu64 " frames that lack their key frame, and are left out",
                  container->skipped);
    take_stated_colour(container, next->frame);

    const AVFrameSideData *matrix =
        av_frame_get_side_data(next->frame, AV_FRAME_DATA_DISPLAYMATRIX);
    nzio_note_matrix(&container->reading, matrix ? matrix->data : NULL);
    if (movie->has_times)
        set_times(movie, next->frame, frame);
    if (!nzio_view_frame(next->frame, describe_coding(movie), &container->reading, &next->page,
                         error)) {
        g_prefix_error(error, "%s: ", container->reading.name);
        return false;
    }
    frame->image = &next->page.image;
    if (!source->is_pipe)
        frame->progress = (double)container->end / (double)source->size;
    movie->frames++;
    return true;
}

static void note_damage(const nzio_movie *movie, uint64_t frames_used)
{
    const nzio_container *container = &movie->container;
    bool used_all = movie->is_drained && frames_used == movie->frames;
    if (movie->damage && (movie->damaged_frame < frames_used || used_all))
        nzio_note(&container->reading,
                  "has a break or damage near frame %" PRIu64
                  " (%s); from there frames may be missing, and %" PRIu64
                  " that the decoder would patch are left out",
                  movie->damaged_frame, movie->damage, movie->left_out);
    /* Only in MP4 is each packet one frame: elsewhere it may be a field, or a hidden frame. */
    else if (used_all && nzio_container_is(container, "mov") && movie->frames < container->packets)
        nzio_note(&container->reading,
                  "may be damaged: only %" PRIu64 " of its %" PRIu64 " frames could be decoded",
                  movie->frames, container->packets);
}

NZIO_MODULE(nzio_movies) = {nzio_holds_pictures, open_movie,  next_frame,
                            note_damage,         close_movie, nzio_demuxer_survey};
