#include "lib/base/error.h"
#include "lib/record/crc32c.h"
#include "lib/record/header.h"

#include <inttypes.h>
#include <string.h>

uint64_t nz_record_size(const nz_record *record)
{
    return nz_header_encode(record).record_size;
}

static uint32_t payload_crc(const nz_header *header, const uint8_t *bytes)
{
    return nz_crc32c(bytes + sizeof *header, header->record_size - sizeof *header);
}

/* Moves bytes to their place in a record, and zeroes the padding after them. */
static void put(uint8_t *record, uint64_t offset, const void *bytes, size_t size)
{
    if (size > 0 && bytes != record + offset)
        memmove(record + offset, bytes, size);
    memset(record + offset + size, 0, -size % NZ_RECORD_ALIGNMENT);
}

nz_status nz_record_write(const nz_record *record, void *bytes, size_t capacity)
{
    NZ_REQUIRE(record);
    NZ_REQUIRE(bytes);
    NZ_REQUIRE_ZEROED(record);
    NZ_REQUIRE_ZEROED(&record->stamp);
    if (record->kind == NZ_RECORD_POINTS)
        NZ_REQUIRE_ZEROED(&record->points);
    nz_layout layout = nz_layout_of(record);
    nz_header *header = &layout.header;

    if (nz_header_check(header) != NZ_OK)
        return NZ_ERROR_ARGUMENT;
    for (size_t i = 0; i < layout.array_count; i++)
        if (header->count > 0 && !layout.arrays[i].entries)
            return nz_fail(NZ_ERROR_ARGUMENT,
                           "the record counts %" PRIu32 " items but lacks an array", header->count);
    if (header->record_size > capacity)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "the record needs %" PRIu64 " bytes but has room for %zu; "
                       "size the buffer with nz_record_size()",
                       header->record_size, capacity);

    for (size_t i = 0; i < layout.array_count; i++)
        put(bytes, layout.places[i].offset, layout.arrays[i].entries, layout.places[i].size);
    put(bytes, header->sections_offset, layout.places + layout.array_count - header->section_count,
        header->section_count * sizeof(nz_section));
    if (!(header->flags & NZ_HEADER_NO_CHECKSUM))
        header->payload_crc = payload_crc(header, bytes);
    header->header_crc = nz_header_crc(header);
    memcpy(bytes, header, sizeof *header);
    return NZ_OK;
}

/* True also of the first few bytes of the magic, and of none. */
static bool starts_with_magic(const void *bytes, size_t size)
{
    return size == 0 ||
           memcmp(bytes, nz_record_magic, size < NZ_MAGIC_BYTES ? size : NZ_MAGIC_BYTES) == 0;
}

static nz_status load_header(const void *bytes, size_t size, nz_header *header)
{
    if (!starts_with_magic(bytes, size))
        return nz_fail(NZ_ERROR_DATA, "the bytes do not start with a record's magic number");
    if (size < sizeof *header)
        return nz_fail(NZ_ERROR_INCOMPLETE, "a record's header ends after %zu of its %zu bytes",
                       size, sizeof *header);
    memcpy(header, bytes, sizeof *header);
    if (header->header_crc != nz_header_crc(header))
        return nz_fail(NZ_ERROR_DATA, "a record's header fails its checksum");
    return nz_header_check(header);
}

nz_status nz_record_peek(const void *bytes, size_t size, nz_record *record)
{
    nz_header header;

    NZ_TRY(load_header(bytes, size, &header));
    *record = nz_header_decode(&header);
    return NZ_OK;
}

/* Callers index frames by these coordinates. The loops have no early exit, so they vectorise. */
static bool lies_in_frame(const nz_points *points)
{
    const uint32_t *words = points->coords;
    uint32_t outside = 0;

    if (points->coords_type == NZ_COORDS_XY)
        for (uint32_t i = 0; i < points->count; i++)
            outside |= ((words[i] & 0xffff) >= points->width) | (words[i] >> 16 >= points->height);
    if (points->coords_type == NZ_COORDS_INDEX)
        for (uint32_t i = 0; i < points->count; i++)
            outside |= words[i] >= points->width * points->height;
    return !outside;
}

nz_status nz_record_read(const void *bytes, size_t size, nz_record *record)
{
    const uint8_t *start = bytes;
    nz_header header;

    NZ_TRY(load_header(bytes, size, &header));
    if (size < header.record_size)
        return nz_fail(NZ_ERROR_INCOMPLETE,
                       "the record of frame %" PRIu64 " ends after %zu of its %" PRIu64 " bytes",
                       header.frame, size, header.record_size);
    if ((uintptr_t)bytes % _Alignof(nz_blob) != 0)
        return nz_fail(NZ_ERROR_ARGUMENT, "the record at %p is not aligned to 8; copy it first",
                       bytes);
    if (!(header.flags & NZ_HEADER_NO_CHECKSUM) &&
        header.payload_crc != payload_crc(&header, start))
        return nz_fail(NZ_ERROR_DATA, "the record of frame %" PRIu64 " fails its checksum",
                       header.frame);

    nz_record found = nz_header_decode(&header);
    NZ_TRY(nz_header_find_arrays(&header, start, &found));
    if (found.kind == NZ_RECORD_POINTS && !lies_in_frame(&found.points))
        return nz_fail(NZ_ERROR_DATA,
                       "the record of frame %" PRIu64 " has a point outside its %" PRIu32
                       "x%" PRIu32 " frame",
                       header.frame, header.width, header.height);
    *record = found;
    return NZ_OK;
}

size_t nz_record_find(const void *bytes, size_t size)
{
    const uint8_t *start = bytes;

    for (size_t offset = 0; offset < size; offset++) {
        const uint8_t *candidate = memchr(start + offset, nz_record_magic[0], size - offset);
        nz_header header;

        if (!candidate)
            break;
        offset = (size_t)(candidate - start);
        if (starts_with_magic(candidate, size - offset) &&
            load_header(candidate, size - offset, &header) != NZ_ERROR_DATA)
            return offset;
    }
    return size;
}
