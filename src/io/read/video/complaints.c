#include "io/read/video/complaints.h"

#include <glib.h>
#include <libavformat/avformat.h>
#include <stdatomic.h>

static GMutex lock;
static nzio_complaints heard;

#if LIBAVCODEC_VERSION_MAJOR < 60
/* By a packet's number, of which far fewer are in a decoder at once. */
static atomic_int patches[256];
enum {
    CONCEALED = 1,
    LACKS_REFERENCE = 2
};

static atomic_int *patch_mark(int64_t packet_number)
{
    return &patches[(uint64_t)packet_number % G_N_ELEMENTS(patches)];
}

static void hear_of_patch(const AVCodecContext *decoder, const char *format)
{
    if (g_str_has_prefix(format, "concealing "))
        *patch_mark(decoder->reordered_opaque) |= CONCEALED;
    if (g_str_has_prefix(format, "Could not find ref"))
        *patch_mark(decoder->reordered_opaque) |= LACKS_REFERENCE;
}

void nzio_complaints_number_packet(AVCodecContext *decoder)
{
    decoder->reordered_opaque = MAX(decoder->reordered_opaque, 0) + 1;
    *patch_mark(decoder->reordered_opaque) = 0;
}

bool nzio_complaints_name_frame(const AVFrame *frame)
{
    /* An H.265 key frame may list earlier frames, which it does not need. */
    return *patch_mark(frame->reordered_opaque) & (frame->key_frame ? CONCEALED : ~0);
}
#else
#define hear_of_patch(decoder, format) ((void)0)
#endif

G_GNUC_PRINTF(3, 0) static void hear(void *sender, int level, const char *format, va_list arguments)
{
    const AVClass *class = sender ? *(const AVClass **)sender : NULL;
    bool is_decoder = sender && class == avcodec_get_class();
    /* A decoder that has been quietened is only making a trial. */
    if (is_decoder && ((const AVCodecContext *)sender)->log_level_offset)
        return;
    if (is_decoder)
        hear_of_patch(sender, format);
    /* The higher bits are a colour. */
    if ((level & 0xff) > AV_LOG_ERROR)
        return;
    AVIOContext *bytes =
        sender && class == avformat_get_class() ? ((AVFormatContext *)sender)->pb : NULL;

    g_mutex_lock(&lock);
    g_vsnprintf(heard.latest, sizeof heard.latest, format, arguments);
    g_strchomp(heard.latest);
    if (bytes && bytes->eof_reached)
        heard.at_end = true;
    else if (bytes && !heard.first_offset)
        heard.first_offset = avio_tell(bytes);
    heard.from_decoder |= is_decoder;
    g_mutex_unlock(&lock);
}

void nzio_complaints_start(void)
{
    heard = (nzio_complaints){0};
    av_log_set_callback(hear);
}

nzio_complaints nzio_complaints_take(void)
{
    g_mutex_lock(&lock);
    nzio_complaints taken = heard;
    heard.from_decoder = false;
    g_mutex_unlock(&lock);
    return taken;
}
