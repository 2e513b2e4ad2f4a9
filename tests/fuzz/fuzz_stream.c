/* Recordings. Records and gaps cover every byte once, however the stream is cut into reads. */
#include "fuzz/fuzz.h"
#include "io/read/recording.h"

#define MAX_RECORD_BYTES 4096

static void check_gap(const nz_gap *gap, uint64_t offset)
{
    g_autofree char *description = nzio_describe_gap(gap);
    check_message(description);
    g_assert_true(gap->offset == offset);
}

/* Returns the bytes that were found to be records. */
static uint64_t split(const uint8_t *data, size_t size, size_t step)
{
    nz_splitter *splitter;
    g_assert_true(nz_splitter_create(0, MAX_RECORD_BYTES, &splitter) == NZ_OK);
    nz_piece piece = {0};
    uint64_t covered = 0, in_records = 0;

    for (size_t fed = 0; piece.type != NZ_PIECE_END;) {
        nz_splitter_next(splitter, fed < size ? NZ_LEFT_UNKNOWN : 0, &piece);
        if (piece.gap.size > 0)
            check_gap(&piece.gap, covered);
        covered += piece.gap.size;
        if (piece.type == NZ_PIECE_RECORD) {
            g_assert_true(covered + piece.record.size <= fed);
            g_assert_true(memcmp(piece.bytes, data + covered, piece.record.size) == 0);
            covered += piece.record.size;
            in_records += piece.record.size;
        } else if (piece.type == NZ_PIECE_NONE) {
            size_t more = MIN(step, size - fed);
            g_assert_true(more > 0);
            memcpy(nz_splitter_reserve(splitter, more), data + fed, more);
            nz_splitter_commit(splitter, more);
            fed += more;
        }
    }
    g_assert_true(covered == size);
    nz_splitter_destroy(splitter);
    return in_records;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint64_t at_once = split(data, size, size);
    g_assert_true(split(data, size, 1 + size % 61) == at_once);
    return 0;
}
