/* Records. What is accepted lies inside its bytes and its frame, and survives being rewritten. */
#include "fuzz/fuzz.h"
#include "lib/record/header.h"

static void check_points(const nz_record *record)
{
    const nz_points *points = &record->points;
    g_assert_true(points->count <= points->total);
    touch(points->values, points->count * nz_sample_size(points->sample_type));
    const nz_xy *xy = points->coords;
    const uint32_t *index = points->coords;
    for (uint32_t i = 0; i < points->count; i++) {
        if (points->coords_type == NZ_COORDS_XY)
            g_assert_true(xy[i].x < points->width && xy[i].y < points->height);
        else if (points->coords_type == NZ_COORDS_INDEX)
            g_assert_true(index[i] < (uint64_t)points->width * points->height);
    }
}

static void check_blobs(const nz_blob_list *blobs)
{
    g_assert_true(blobs->count <= blobs->total);
    nz_item_array arrays[NZ_MAX_ITEM_ARRAYS];
    for (size_t i = nz_record_arrays(&(nz_record){NZ_RECORD_BLOBS, .blobs = *blobs}, arrays); i--;)
        touch(arrays[i].entries, blobs->count * arrays[i].entry_bytes);
}

static void check_rewriting(const nz_record *record)
{
    size_t size = nz_record_size(record);
    g_autofree void *bytes = g_malloc(size);
    nz_record again;
    g_assert_true(nz_record_write(record, bytes, size) == NZ_OK);
    g_assert_true(nz_record_read(bytes, size, &again) == NZ_OK);
    g_assert_true(again.size == size &&
                  nz_record_summary(&again).count == nz_record_summary(record).count);
    g_assert_true(again.stamp.frame == record->stamp.frame);
}

static void parse(const uint8_t *bytes, size_t size)
{
    size_t start = nz_record_find(bytes, size);
    g_assert_true(start <= size);
    nz_record record;
    if (start < size)
        g_assert_true(nz_record_peek(bytes + start, size - start, &record) != NZ_ERROR_DATA);
    if (nz_record_read(bytes, size, &record) != NZ_OK) {
        check_message(nz_last_error());
        return;
    }
    g_assert_true(start == 0 && record.size <= size);
    if (record.kind == NZ_RECORD_BLOBS)
        check_blobs(&record.blobs);
    else
        check_points(&record);
    check_rewriting(&record);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *bytes = g_malloc(MAX(size, 1));
    memcpy(bytes, data, size);
    parse(bytes, size);
    if (size >= sizeof(nz_header)) {
        /* Mutations never keep a CRC right, so mend it to reach the checks behind it. */
        nz_header *header = (nz_header *)bytes;
        header->flags |= NZ_HEADER_NO_CHECKSUM;
        header->payload_crc = 0;
        header->header_crc = nz_header_crc(header);
        parse(bytes, size);
    }
    g_free(bytes);
    return 0;
}
