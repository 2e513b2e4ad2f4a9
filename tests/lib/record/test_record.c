/* The record's layout and checksum. tests/cli/test_recordings.py holds it to the specification. */
#include "lib/record/crc32c.h"
#include "lib/record/header.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define ROOM 1024

static const nz_xy some_coords[] = {{2, 0}, {0, 1}, {4, 1}};
static const uint16_t some_values[] = {1, 256, 65535};
static const nz_record some_record = {
    .kind = NZ_RECORD_POINTS,
    .stamp = {7, 280, 40, NZ_TIME_NONE},
    .points = {some_coords, some_values, 3, 4, 5, 2, NZ_SAMPLE_UINT16, NZ_COORDS_XY,
               NZ_POINTS_SIGNALS},
};
#define SOME_SIZE 160

static _Alignas(16) uint8_t bytes[ROOM];

static int write_some_record(void **state)
{
    (void)state;
    memset(bytes, 0xee, sizeof bytes);
    return nz_record_write(&some_record, bytes, SOME_SIZE) != NZ_OK;
}

static uint32_t crc_bit_by_bit(const void *data, size_t size)
{
    uint32_t crc = UINT32_MAX;

    for (size_t bit = 0; bit < 8 * size; bit++) {
        crc ^= ((const uint8_t *)data)[bit / 8] >> bit % 8 & 1;
        crc = crc >> 1 ^ (crc & 1 ? 0x82f63b78U : 0);
    }
    return ~crc;
}

static void crc_has_the_standard_values(void **state)
{
    static const uint8_t zeros[32];

    (void)state;
    assert_int_equal(nz_crc32c("123456789", 9), 0xe3069283);
    assert_int_equal(crc_bit_by_bit("123456789", 9), 0xe3069283);
    assert_int_equal(nz_crc32c(zeros, sizeof zeros), 0x8a9136aa); /* RFC 3720, B.4 */
    assert_int_equal(nz_crc32c(zeros, 0), 0);
}

static void crc_equals_its_definition(void **state)
{
    static uint8_t noise[10000];

    (void)state;
    for (uint32_t i = 0; i < sizeof noise; i++)
        noise[i] = (uint8_t)((i * i * 2654435761U) >> 24);
    for (size_t size = 0; size < sizeof noise - 16; size += size % 3072 < 20 ? 1 : 109)
        assert_int_equal(nz_crc32c(noise + size % 11, size),
                         crc_bit_by_bit(noise + size % 11, size));
}

static void reads_back_what_was_written(void **state)
{
    static const uint8_t zeros[16];
    nz_record back;

    (void)state;
    assert_int_equal(nz_record_size(&some_record), SOME_SIZE);
    assert_int_equal(nz_record_read(bytes, ROOM, &back), NZ_OK);
    assert_int_equal(back.size, SOME_SIZE);
    assert_memory_equal(&back.stamp, &some_record.stamp, sizeof back.stamp);
    assert_int_equal(back.points.total, 4);
    assert_int_equal(back.points.flags, NZ_POINTS_SIGNALS | NZ_POINTS_TRUNCATED);
    assert_ptr_equal(back.points.coords, bytes + 128);
    assert_ptr_equal(back.points.values, bytes + 144);
    assert_memory_equal(back.points.coords, some_coords, sizeof some_coords);
    assert_memory_equal(back.points.values, some_values, sizeof some_values);
    assert_memory_equal(bytes + 140, zeros, 4);
    assert_memory_equal(bytes + 150, zeros, 10);
    assert_int_equal(bytes[SOME_SIZE], 0xee);
}

static void writes_in_place(void **state)
{
    (void)state;
    for (size_t values_at = 144; values_at < 200; values_at += 2) {
        _Alignas(16) uint8_t slot[ROOM];
        nz_record record = some_record;

        memset(slot, 0x55, sizeof slot);
        record.points.coords = memcpy(slot + 128, some_coords, sizeof some_coords);
        record.points.values = memcpy(slot + values_at, some_values, sizeof some_values);
        assert_int_equal(nz_record_write(&record, slot, sizeof slot), NZ_OK);
        assert_memory_equal(slot, bytes, SOME_SIZE);
    }
}

static void refuses_to_write_what_cannot_be_read(void **state)
{
    nz_record record = some_record;

    (void)state;
    assert_int_equal(nz_record_write(&record, bytes, SOME_SIZE - 1), NZ_ERROR_ARGUMENT);
    assert_non_null(strstr(nz_last_error(), "needs 160 bytes"));
    record.points.total = 2;
    assert_int_equal(nz_record_write(&record, bytes, ROOM), NZ_ERROR_ARGUMENT);
    record = some_record;
    record.points.coords = NULL;
    assert_int_equal(nz_record_write(&record, bytes, ROOM), NZ_ERROR_ARGUMENT);
    record = some_record;
    record.points.sample_type = 0;
    assert_int_equal(nz_record_write(&record, bytes, ROOM), NZ_ERROR_ARGUMENT);
}

static void notices_every_flipped_bit_and_every_cut(void **state)
{
    nz_record back;

    (void)state;
    for (size_t i = 0; i < SOME_SIZE; i++) {
        for (int bit = 0; bit < 8; bit++) {
            bytes[i] ^= 1U << bit;
            assert_int_equal(nz_record_read(bytes, SOME_SIZE, &back), NZ_ERROR_DATA);
            bytes[i] ^= 1U << bit;
        }
        assert_int_equal(nz_record_read(bytes, i, &back), NZ_ERROR_INCOMPLETE);
        assert_int_equal(nz_record_peek(bytes, i, &back), i < 128 ? NZ_ERROR_INCOMPLETE : NZ_OK);
    }
}

static void unchecked_points_still_lie_in_the_frame(void **state)
{
    nz_record record = some_record;
    nz_record back;

    (void)state;
    record.flags = NZ_RECORD_NO_CHECKSUM;
    assert_int_equal(nz_record_write(&record, bytes, ROOM), NZ_OK);
    bytes[144] = 9;
    assert_int_equal(nz_record_read(bytes, ROOM, &back), NZ_OK);
    assert_int_equal(back.flags, NZ_RECORD_NO_CHECKSUM);
    bytes[128] = 5;
    assert_int_equal(nz_record_read(bytes, ROOM, &back), NZ_ERROR_DATA);
    assert_non_null(strstr(nz_last_error(), "outside its 5x2 frame"));
}

static void blobs_keep_every_choice_of_arrays(void **state)
{
    static const nz_blob items[3] = {{.area = 1}, {.area = 2}, {.area = 3}};
    static const nz_blob_shape shapes[3] = {{30}, {60}, {90}};
    static const int32_t classes[3] = {-1, 2, INT32_MAX};
    static const nz_blob_id ids[3] = {{1, 2, 0.5F, -1}, {0}, {UINT32_MAX, 9}};

    (void)state;
    for (unsigned choice = 0; choice < 16; choice++) {
        const uint32_t count = choice & 8 ? 3 : 0;
        nz_record record = {NZ_RECORD_BLOBS, NZ_RECORD_RESTART,
                            .blobs = {.items = items, count, 3, 4, 4}},
                  back;
        nz_item_array given[NZ_MAX_ITEM_ARRAYS], read[NZ_MAX_ITEM_ARRAYS];
        record.blobs.flags = NZ_POINTS_CLASSES | NZ_POINTS_TRUNCATED;
        record.blobs.shapes = choice & 1 ? shapes : NULL;
        record.blobs.classes = choice & 2 ? classes : NULL;
        record.blobs.ids = choice & 4 ? ids : NULL;
        assert_int_equal(nz_record_write(&record, bytes, nz_record_size(&record)), NZ_OK);
        assert_int_equal(nz_record_read(bytes, ROOM, &back), NZ_OK);
        assert_true(back.flags == record.flags && back.blobs.flags == record.blobs.flags);
        assert_int_equal(nz_record_arrays(&record, given), 1 + __builtin_popcount(choice & 7));
        assert_int_equal(nz_record_arrays(&back, read), 1 + __builtin_popcount(choice & 7));
        for (int i = 0; i <= __builtin_popcount(choice & 7); i++) {
            assert_string_equal(read[i].name, given[i].name);
            assert_memory_equal(read[i].entries, given[i].entries, count * given[i].entry_bytes);
        }
    }
}

/* The status of the sample's header with one field changed, and its checksum made right. */
static nz_status peek_with(size_t offset, size_t size, uint64_t value)
{
    nz_header header;
    nz_record back;

    memcpy(&header, bytes, sizeof header);
    memcpy((uint8_t *)&header + offset, &value, size);
    header.header_crc = nz_header_crc(&header);
    return nz_record_peek(&header, sizeof header, &back);
}

#define PEEK_WITH(field, value)                                                                    \
    peek_with(offsetof(nz_header, field), sizeof((nz_header){0}.field), value)

static void refuses_absurd_headers(void **state)
{
    (void)state;
    assert_int_equal(PEEK_WITH(record_size, 65744), NZ_OK);
    assert_int_equal(PEEK_WITH(record_size, 65760), NZ_ERROR_DATA);
    assert_int_equal(PEEK_WITH(section_count, UINT64_MAX), NZ_OK); /* Points have none to read. */
    assert_int_equal(PEEK_WITH(record_size, 144), NZ_ERROR_DATA);
    assert_int_equal(PEEK_WITH(record_size, 168), NZ_ERROR_DATA);
    assert_int_equal(PEEK_WITH(width, 65535), NZ_OK);
    assert_int_equal(PEEK_WITH(width, 65536), NZ_ERROR_DATA);
    assert_int_equal(PEEK_WITH(total, 10), NZ_OK);
    assert_int_equal(PEEK_WITH(total, 11), NZ_ERROR_DATA);
    assert_int_equal(PEEK_WITH(count, UINT32_MAX), NZ_ERROR_DATA);
    assert_int_equal(PEEK_WITH(header_size, 112), NZ_ERROR_DATA);
    assert_int_equal(PEEK_WITH(header_size, 144), NZ_ERROR_DATA);
    assert_int_equal(PEEK_WITH(coords_offset, UINT64_MAX - 15), NZ_ERROR_DATA);
    assert_int_equal(PEEK_WITH(values_offset, UINT64_MAX - 15), NZ_ERROR_DATA);
    assert_int_equal(PEEK_WITH(values_offset, 128), NZ_ERROR_DATA);
    assert_int_equal(PEEK_WITH(flags, 0x8000), NZ_OK);
    assert_int_equal(PEEK_WITH(flags, 0x10000), NZ_ERROR_DATA);
}

static void finds_a_header_at_any_offset(void **state)
{
    uint8_t stream[ROOM];
    nz_record back;

    (void)state;
    for (size_t offset = 0; offset < 200; offset++) {
        for (size_t i = 0; i < sizeof stream; i++)
            stream[i] = nz_record_magic[i % NZ_MAGIC_BYTES];
        memcpy(stream + offset, bytes, SOME_SIZE);
        assert_int_equal(nz_record_find(stream, sizeof stream), offset);
        assert_int_equal(nz_record_find(stream + offset, 3), 0);
    }
    assert_int_equal(nz_record_find("not a record", 12), 12);
    memmove(bytes + 4, bytes, SOME_SIZE);
    assert_int_equal(nz_record_read(bytes + 4, SOME_SIZE, &back), NZ_ERROR_ARGUMENT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(crc_has_the_standard_values),
        cmocka_unit_test(crc_equals_its_definition),
        cmocka_unit_test_setup(reads_back_what_was_written, write_some_record),
        cmocka_unit_test_setup(writes_in_place, write_some_record),
        cmocka_unit_test(refuses_to_write_what_cannot_be_read),
        cmocka_unit_test_setup(notices_every_flipped_bit_and_every_cut, write_some_record),
        cmocka_unit_test(unchecked_points_still_lie_in_the_frame),
        cmocka_unit_test(blobs_keep_every_choice_of_arrays),
        cmocka_unit_test_setup(refuses_absurd_headers, write_some_record),
        cmocka_unit_test_setup(finds_a_header_at_any_offset, write_some_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
