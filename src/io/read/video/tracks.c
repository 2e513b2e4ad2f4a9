#include "io/read/video/tracks.h"

#include <libavcodec/avcodec.h>
#include <libavutil/pixdesc.h>

void nzio_note_matrix(const nzio_reading *reading, const void *matrix)
{
    const int32_t *cells = matrix;
    if (cells && (cells[0] < 0 || cells[1] != 0 || cells[3] != 0 || cells[4] < 0))
        nzio_note_rotation(reading);
}

static const void *display_matrix(AVStream *track)
{
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
    const AVPacketSideData *data =
        av_packet_side_data_get(track->codecpar->coded_side_data,
                                track->codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
    return data ? data->data : NULL;
#else
    return av_stream_get_side_data(track, AV_PKT_DATA_DISPLAYMATRIX, NULL);
#endif
}

AVStream *nzio_choose_track(const AVFormatContext *container, const nzio_reading *reading,
                            int wanted, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    AVStream *chosen = NULL;
    int count = 0;
    for (unsigned i = 0; i < container->nb_streams; i++) {
        AVStream *track = container->streams[i];
        const AVCodecParameters *video = track->codecpar;
        if (video->codec_type != AVMEDIA_TYPE_VIDEO ||
            track->disposition & AV_DISPOSITION_ATTACHED_PIC)
            continue;
        const char *format = av_get_pix_fmt_name(video->format);
        g_string_append_printf(list, "%s%d is %dx%d %s", count ? ", " : "", count, video->width,
                               video->height, format ? format : avcodec_get_name(video->codec_id));
        if (count++ == MAX(wanted, 0))
            chosen = track;
    }

    if (count == 0)
        nzio_set_error(error, NZ_ERROR_DATA, "%s has no video track", reading->name);
    else if (!chosen)
        nzio_set_error(error, NZ_ERROR_DATA, "%s has no video track %d for --track: %s",
                       reading->name, wanted, list->str);
    else if (count > 1 && wanted < 0)
        nzio_note(reading,
                  "has several video tracks: %s; reading the first, and --track N picks "
                  "another",
                  list->str);
    if (chosen)
        nzio_note_matrix(reading, display_matrix(chosen));
    return chosen;
}
