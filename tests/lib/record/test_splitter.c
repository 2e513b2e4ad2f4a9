/* Finding records in a damaged stream, however it is cut into reads. */
#include "stream.h"

#include <nonzero/splitter.h>
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

#define NO_LIMIT UINT64_MAX

typedef struct outcome {
    uint64_t frames; /* Bit n is set if frame n was found. */
    uint64_t gaps;
    nz_gap last_gap;
} outcome;

/* Also checks that the records and gaps cover every byte once, in order. */
static outcome split(const GByteArray *stream, size_t step, uint64_t limit)
{
    nz_splitter *splitter;
    assert_int_equal(nz_splitter_create(0, limit, &splitter), NZ_OK);
    outcome found = {0};
    nz_piece piece = {0};
    uint64_t covered = 0;

    for (size_t fed = 0; piece.type != NZ_PIECE_END;) {
        nz_splitter_next(splitter, fed < stream->len ? NZ_LEFT_UNKNOWN : 0, &piece);
        if (piece.gap.size > 0) {
            assert_int_equal(piece.gap.offset, covered);
            covered += piece.gap.size;
            found.last_gap = piece.gap;
            found.gaps++;
        }
        if (piece.type == NZ_PIECE_RECORD) {
            assert_memory_equal(piece.bytes, stream->data + covered, piece.record.size);
            covered += piece.record.size;
            found.frames |= UINT64_C(1) << piece.record.stamp.frame;
        } else if (piece.type == NZ_PIECE_NONE) {
            size_t size = MIN(step, stream->len - fed);
            assert_true(size > 0);
            memcpy(nz_splitter_reserve(splitter, size), stream->data + fed, size);
            nz_splitter_commit(splitter, size);
            fed += size;
        }
    }
    assert_int_equal(covered, stream->len);
    nz_splitter_destroy(splitter);
    return found;
}

static void a_cut_anywhere_costs_one_record(G_GNUC_UNUSED void **state)
{
    for (guint kept = 1; kept < 2 * 528; kept++) {
        g_autoptr(GByteArray) stream = g_byte_array_new();
        nz_record victim = stream_record(1, 400);

        if (kept == 528)
            continue;
        victim.flags = kept > 528 ? NZ_RECORD_NO_CHECKSUM : 0;
        stream_append(stream, stream_record(0, 5));
        stream_append(stream, victim);
        g_byte_array_set_size(stream, 144 + kept % 528);
        outcome at_end = split(stream, 64, NO_LIMIT);
        assert_int_equal(at_end.frames, 0x1);
        assert_true(at_end.last_gap.is_tail);

        stream_append(stream, stream_record(2, 0));
        stream_append(stream, stream_record(3, 17));
        outcome inside = split(stream, 1 + kept % 200, NO_LIMIT);
        assert_int_equal(inside.frames, 0xd);
        assert_int_equal(inside.gaps, 1);
        assert_false(inside.last_gap.is_tail);
    }
}

static void random_damage_costs_only_what_it_touches(G_GNUC_UNUSED void **state)
{
    for (guint32 seed = 0; seed < 200; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GByteArray) stream = g_byte_array_new();
        uint64_t spared = 0;

        for (uint64_t frame = 0; frame < 40; frame++) {
            gint32 start = (gint32)stream->len;
            stream_append(stream, stream_record(frame, g_rand_int_range(random, 0, 3000)));
            guint place = g_rand_int_range(random, start, (gint32)stream->len);
            gint32 fate = g_rand_int_range(random, 0, 6);
            if (fate == 0)
                stream->data[place] ^= 0x40;
            else if (fate == 1)
                g_byte_array_set_size(stream, place);
            else
                spared |= UINT64_C(1) << frame;
        }
        assert_int_equal(split(stream, g_rand_int_range(random, 1, 9000), NO_LIMIT).frames, spared);
    }
}

static void values_that_look_like_a_record_stay_values(G_GNUC_UNUSED void **state)
{
    g_autoptr(GByteArray) inner = g_byte_array_new();
    g_autoptr(GByteArray) stream = g_byte_array_new();
    nz_record outer = stream_record(0, 128);

    stream_append(inner, stream_record(9, 0));
    outer.points.values = inner->data;
    stream_append(stream, outer);
    assert_int_equal(split(stream, 50, NO_LIMIT).frames, 0x1);
}

/* Each header claims the thousands after it. Only a linear search is quick here. */
static void a_nest_of_headers_is_one_gap(G_GNUC_UNUSED void **state)
{
    g_autoptr(GByteArray) large = g_byte_array_new();
    g_autoptr(GByteArray) stream = g_byte_array_new();

    stream_append(large, stream_record(1, 1000000));
    for (int i = 0; i < 100000; i++)
        g_byte_array_append(stream, large->data, NZ_RECORD_HEADER_BYTES);
    stream_append(stream, stream_record(2, 1));
    outcome found = split(stream, 128, NO_LIMIT);
    assert_int_equal(found.frames, 0x4);
    assert_int_equal(found.gaps, 1);
}

static void a_record_above_the_limit_is_skipped(G_GNUC_UNUSED void **state)
{
    g_autoptr(GByteArray) stream = g_byte_array_new();

    stream_append(stream, stream_record(0, 32));
    stream_append(stream, stream_record(1, 33));
    stream_append(stream, stream_record(2, 0));
    outcome found = split(stream, 100, 160);
    assert_int_equal(found.frames, 0x5);
    assert_non_null(strstr(found.last_gap.reason, "claims 176 bytes, and max-record-bytes is 160"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_anywhere_costs_one_record),
        cmocka_unit_test(random_damage_costs_only_what_it_touches),
        cmocka_unit_test(values_that_look_like_a_record_stay_values),
        cmocka_unit_test(a_nest_of_headers_is_one_gap),
        cmocka_unit_test(a_record_above_the_limit_is_skipped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
