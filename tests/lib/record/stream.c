#include "stream.h"

#define SIDE 1000

nz_record stream_record(uint64_t frame, uint32_t count)
{
    static uint8_t zeros[SIDE * SIDE];

    return (nz_record){
        .kind = NZ_RECORD_POINTS,
        .stamp = {frame, (int64_t)frame * FRAME_NS, FRAME_NS, NZ_TIME_NONE},
        .points = {NULL, zeros, count, count, SIDE, SIDE, NZ_SAMPLE_UINT8, NZ_COORDS_NONE},
    };
}

void stream_append(GByteArray *stream, nz_record record)
{
    guint start = stream->len;
    guint size = (guint)nz_record_size(&record);

    g_byte_array_set_size(stream, start + size);
    if (nz_record_write(&record, stream->data + start, size) != NZ_OK)
        g_error("%s", nz_last_error());
}
