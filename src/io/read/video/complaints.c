#include "io/read/video/complaints.h"

#include <glib.h>
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

static GMutex lock;
static nzio_complaints heard;

G_GNUC_PRINTF(3, 0) static void hear(void *sender, int level, const char *format, va_list arguments)
{
    /* The higher bits are a colour. */
    if ((level & 0xff) > AV_LOG_ERROR)
        return;
    const AVClass *class = sender ? *(const AVClass **)sender : NULL;
    AVIOContext *bytes =
        sender && class == avformat_get_class() ? ((AVFormatContext *)sender)->pb : NULL;

    g_mutex_lock(&lock);
    g_vsnprintf(heard.latest, sizeof heard.latest, format, arguments);
    g_strchomp(heard.latest);
    if (bytes && bytes->eof_reached)
        heard.at_end = true;
    else if (bytes && !heard.first_offset)
        heard.first_offset = avio_tell(bytes);
    heard.from_decoder |= class == avcodec_get_class();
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
