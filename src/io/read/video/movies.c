/* The module's table, and the two uses of a movie beside playing it: as pages, and as a survey. */
#include "io/file/module.h"
#include "io/read/video/decoding.h"
#include "io/read/video/demuxer.h"

#include <string.h>

static bool read_memory(void *source, uint64_t offset, void *bytes, size_t capacity, size_t *size,
                        G_GNUC_UNUSED GError **error)
{
    const nzio_cursor *cursor = source;
    *size = offset < cursor->size ? MIN(capacity, cursor->size - offset) : 0;
    if (*size)
        memcpy(bytes, cursor->data + offset, *size);
    return true;
}

static bool is_picture(const uint8_t *bytes, size_t size, const char *name)
{
    nzio_cursor cursor = {bytes, size};
    return nzio_is_picture_stream(&(nzio_stream){read_memory, &cursor, size}, name);
}

/* The frame after the current page is decoded early, to tell whether there is one. */
typedef struct picture_decoder {
    nzio_movie *movie;
    nzio_frame ahead;
    uint64_t pages;
} picture_decoder;

static bool decode_picture(nzio_cursor *cursor, nzio_page *page, GError **error)
{
    picture_decoder *self = cursor->decoder;
    if (!self) {
        cursor->decoder = self = g_new0(picture_decoder, 1);
        self->movie = nzio_movie_open(&(nzio_stream){read_memory, cursor, cursor->size},
                                      &cursor->reading, -1, error);
        if (!self->movie || !nzio_movie_next(self->movie, &self->ahead, error))
            return false;
        if (!self->ahead.image)
            return NZIO_FAIL(error, NZ_ERROR_DATA, "%s holds no picture", cursor->reading.name);
    }
    page->image = *self->ahead.image;
    self->pages++;
    if (!nzio_movie_next(self->movie, &self->ahead, error))
        return false;
    if (!self->ahead.image) {
        nzio_movie_note_damage(self->movie, self->pages);
        cursor->offset = cursor->size;
    }
    return true;
}

static void close_picture(nzio_cursor *cursor)
{
    picture_decoder *self = cursor->decoder;
    if (self)
        nzio_movie_close(self->movie);
    g_free(self);
}

static bool survey_movie(const nzio_stream *stream, const nzio_reading *reading, int track,
                         nzio_survey *survey, GError **error)
{
    nzio_demuxer demuxer;
    GError *failure = NULL;
    AVPacket *packet = av_packet_alloc();
    *survey = (nzio_survey){0};
    if (nzio_demuxer_open(&demuxer, stream, reading, track, &failure) && packet) {
        survey->is_plain =
            demuxer.is_picture || demuxer.track->codecpar->codec_id == AV_CODEC_ID_RAWVIDEO;
        while (!survey->is_plain && nzio_demuxer_next(&demuxer, packet, &failure))
            av_packet_unref(packet);
        survey->packets = demuxer.packets;
    }
    av_packet_free(&packet);
    nzio_demuxer_close(&demuxer);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

NZIO_MODULE(nzio_movies) = {
    .pictures = {decode_picture, close_picture},
    .is_picture = is_picture,
    .open = nzio_movie_open,
    .next = nzio_movie_next,
    .note_damage = nzio_movie_note_damage,
    .close = nzio_movie_close,
    .survey = survey_movie,
};
