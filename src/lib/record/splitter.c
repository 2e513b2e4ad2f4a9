#include "lib/base/error.h"

#include <inttypes.h>
#include <nonzero/splitter.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define RECORD_ALIGNMENT 8

struct nz_splitter {
    uint8_t *bytes;
    size_t start, end, capacity; /* bytes[start] to bytes[end] are still to be split. */
    uint64_t offset;             /* Of bytes[start], in the stream. */
    uint64_t max_record_bytes;
    uint64_t suspect_end; /* The farthest that a record which failed its check claimed to reach. */
    nz_gap gap;
};

nz_status nz_splitter_create(uint64_t offset, uint64_t max_record_bytes, nz_splitter **splitter)
{
    NZ_REQUIRE(splitter);
    *splitter = malloc(sizeof **splitter);
    if (!*splitter)
        return nz_fail(NZ_ERROR_MEMORY, "out of memory for the splitter");
    **splitter = (nz_splitter){.offset = offset, .max_record_bytes = max_record_bytes};
    return NZ_OK;
}

void nz_splitter_destroy(nz_splitter *splitter)
{
    if (splitter)
        free(splitter->bytes);
    free(splitter);
}

void *nz_splitter_reserve(nz_splitter *splitter, size_t size)
{
    size_t held = splitter->end - splitter->start;

    /* Moving no more bytes than were consumed keeps the time linear. */
    if (splitter->start > 0 && splitter->start >= held) {
        memmove(splitter->bytes, splitter->bytes + splitter->start, held);
        splitter->start = 0;
        splitter->end = held;
    }

    size_t needed = splitter->end + MIN(size, SIZE_MAX / 4); /* So that no sum wraps. */
    if (needed >= splitter->capacity) {
        size_t capacity = needed + needed / 2 + 1;
        uint8_t *larger = realloc(splitter->bytes, capacity);
        if (!larger) {
            nz_set_error("out of memory for a record of over %zu bytes", held);
            return NULL;
        }
        splitter->bytes = larger;
        splitter->capacity = capacity;
    }
    return splitter->bytes + splitter->end;
}

void nz_splitter_commit(nz_splitter *splitter, size_t size)
{
    splitter->end += size;
}

static void consume(nz_splitter *splitter, size_t size)
{
    splitter->start += size;
    splitter->offset += size;
}

/* Notes why the bytes at the start are no record, unless they only continue a gap. */
__attribute__((format(printf, 2, 3))) static nz_status reject(nz_splitter *splitter,
                                                              const char *format, ...)
{
    if (splitter->gap.size == 0) {
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(splitter->gap.reason, sizeof splitter->gap.reason, format, arguments);
        va_end(arguments);
        splitter->gap.offset = splitter->offset;
    }
    return NZ_ERROR_DATA;
}

/* A header inside a record means that the record was cut and the stream went on. */
static nz_status check_not_interrupted(nz_splitter *splitter, const nz_record *record,
                                       uint64_t left)
{
    size_t reach = MIN(splitter->end - splitter->start, record->size + NZ_RECORD_HEADER_BYTES - 1);
    size_t next = 1 + nz_record_find(splitter->bytes + splitter->start + 1, reach - 1);

    if (next >= record->size)
        return NZ_OK;
    if (next + NZ_RECORD_HEADER_BYTES > reach)
        return left > 0 ? NZ_ERROR_INCOMPLETE : NZ_OK;
    return reject(splitter, "the record of frame %" PRIu64 " is cut short by the next one",
                  record->stamp.frame);
}

/* After damage a record can start anywhere. It then slides back over bytes that are finished. */
static nz_status read_aligned(nz_splitter *splitter, nz_piece *piece)
{
    size_t size = piece->record.size;
    uint8_t *found = splitter->bytes + splitter->start;
    uint8_t *aligned = found - splitter->start % RECORD_ALIGNMENT;

    if (aligned != found)
        memmove(aligned, found, size);
    piece->bytes = aligned;
    if (nz_record_read(aligned, size, &piece->record) == NZ_OK)
        return NZ_OK;
    memmove(found, aligned, size);
    splitter->suspect_end = MAX(splitter->suspect_end, splitter->offset + size);
    return reject(splitter, "%s", nz_last_error());
}

/* NZ_ERROR_INCOMPLETE asks for more bytes, and NZ_ERROR_DATA means that no record starts here. */
static nz_status try_record(nz_splitter *splitter, uint64_t left, nz_piece *piece)
{
    const nz_record *record = &piece->record;
    size_t held = splitter->end - splitter->start;
    nz_status status = nz_record_peek(splitter->bytes + splitter->start, held, &piece->record);

    if (status == NZ_ERROR_INCOMPLETE && left > 0)
        return status;
    if (status != NZ_OK)
        return reject(splitter, "%s", nz_last_error());
    if (record->size > splitter->max_record_bytes)
        return reject(splitter,
                      "the record of frame %" PRIu64 " claims %" PRIu64
                      " bytes, and max-record-bytes is %" PRIu64,
                      record->stamp.frame, record->size, splitter->max_record_bytes);
    if (record->size > held && record->size - held > left)
        return reject(splitter,
                      "the record of frame %" PRIu64 " ends after %" PRIu64 " of its %" PRIu64
                      " bytes",
                      record->stamp.frame, held + left, record->size);
    if (record->size > held)
        return NZ_ERROR_INCOMPLETE;

    /* Within a failed record this test comes first too, or a nest of headers could have the same
     * bytes checksummed once for each. */
    if ((record->flags & NZ_RECORD_NO_CHECKSUM) || splitter->offset < splitter->suspect_end)
        status = check_not_interrupted(splitter, record, left);
    return status == NZ_OK ? read_aligned(splitter, piece) : status;
}

static void deliver(nz_splitter *splitter, nz_piece_type type, nz_piece *piece)
{
    piece->type = type;
    piece->gap = splitter->gap;
    piece->gap.is_tail = type == NZ_PIECE_END;
    splitter->gap.size = 0;
}

void nz_splitter_next(nz_splitter *splitter, uint64_t left, nz_piece *piece)
{
    piece->type = NZ_PIECE_NONE;
    piece->gap.size = 0;
    while (splitter->start < splitter->end) {
        nz_status status = try_record(splitter, left, piece);
        if (status == NZ_ERROR_INCOMPLETE)
            return;
        if (status == NZ_OK) {
            consume(splitter, piece->record.size);
            deliver(splitter, NZ_PIECE_RECORD, piece);
            return;
        }
        size_t skip = 1 + nz_record_find(splitter->bytes + splitter->start + 1,
                                         splitter->end - splitter->start - 1);
        splitter->gap.size += skip;
        consume(splitter, skip);
    }
    if (left == 0)
        deliver(splitter, NZ_PIECE_END, piece);
}
