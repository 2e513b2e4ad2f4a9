#include "lib/record/header.h"

#include "lib/base/error.h"
#include "lib/record/crc32c.h"

#include <inttypes.h>
#include <string.h>

#define FORMAT_VERSION 1
#define ALIGNMENT 16
#define MUST_KNOW_FLAGS 0xffff0000U
#define MAX_PIXELS ((uint64_t)INT32_MAX)

/* Room for later releases to add fields and arrays, which still bounds a record's size. */
#define SPARE_BYTES 65536
#define SPARE_BYTES_AN_ITEM 64

const uint8_t nz_record_magic[NZ_MAGIC_BYTES] = {0x89, 'N', 'Z', 'R', '\r', '\n', 0x1a, '\n'};

static uint64_t padded(uint64_t bytes)
{
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static uint32_t flag_if(uint32_t condition, uint32_t flag)
{
    return condition ? flag : 0;
}

/* 0 for samples, and for a kind that check_types() will refuse. */
static size_t item_bytes(unsigned kind)
{
    const nz_kind *known = nz_kind_of((nz_record_kind)kind);
    return known ? known->item_bytes : 0;
}

uint64_t nz_header_coords_bytes(const nz_header *header)
{
    return header->coords_type == NZ_COORDS_NONE ? 0 : (uint64_t)header->count * sizeof(nz_xy);
}

uint64_t nz_header_values_bytes(const nz_header *header)
{
    if (item_bytes(header->kind))
        return (uint64_t)header->count * item_bytes(header->kind);
    return (uint64_t)header->count * nz_sample_size((nz_sample_type)header->sample_type);
}

uint64_t nz_header_shapes_bytes(const nz_header *header)
{
    return header->shapes_offset ? (uint64_t)header->count * sizeof(nz_blob_shape) : 0;
}

uint32_t nz_header_crc(const nz_header *header)
{
    return nz_crc32c(header, offsetof(nz_header, header_crc));
}

nz_header nz_header_encode(const nz_record *record)
{
    const nz_summary list = nz_record_summary(record);
    nz_header header = {
        .version = FORMAT_VERSION,
        .header_size = sizeof header,
        .flags = flag_if(list.flags & NZ_POINTS_TRUNCATED, NZ_HEADER_TRUNCATED) |
                 flag_if(list.total > list.count, NZ_HEADER_TRUNCATED) |
                 flag_if(list.flags & NZ_POINTS_SIGNALS, NZ_HEADER_SIGNALS) |
                 flag_if(list.flags & NZ_POINTS_BOUND, NZ_HEADER_BOUND) |
                 flag_if(list.flags & NZ_POINTS_CLASSES, NZ_HEADER_CLASSES) |
                 flag_if(record->flags & NZ_RECORD_NO_CHECKSUM, NZ_HEADER_NO_CHECKSUM),
        .frame = record->stamp.frame,
        .time_ns = record->stamp.time_ns,
        .duration_ns = record->stamp.duration_ns,
        .capture_ns = record->stamp.capture_ns,
        .width = list.width,
        .height = list.height,
        .count = list.count,
        .total = list.total,
        .coords_offset = sizeof header,
        .kind = (uint8_t)record->kind,
        .sample_type = (uint8_t)list.sample_type,
        .coords_type = item_bytes(record->kind) ? 0 : (uint8_t)record->points.coords_type,
        .bound = list.flags & NZ_POINTS_BOUND ? list.bound : 0,
    };
    memcpy(header.magic, nz_record_magic, sizeof header.magic);
    header.values_offset = header.coords_offset + padded(nz_header_coords_bytes(&header));
    header.record_size = header.values_offset + padded(nz_header_values_bytes(&header));
    if (record->kind == NZ_RECORD_BLOBS && record->blobs.shapes) {
        header.shapes_offset = header.record_size;
        header.record_size += nz_header_shapes_bytes(&header);
    }
    return header;
}

nz_record nz_header_decode(const nz_header *header)
{
    nz_record record = {
        .kind = (nz_record_kind)header->kind,
        .flags = flag_if(header->flags & NZ_HEADER_NO_CHECKSUM, NZ_RECORD_NO_CHECKSUM),
        .size = header->record_size,
        .stamp = {header->frame, header->time_ns, header->duration_ns, header->capture_ns},
    };
    const nz_sample_type type = (nz_sample_type)header->sample_type;
    const float bound = header->flags & NZ_HEADER_BOUND ? header->bound : 0;
    const uint32_t flags = flag_if(header->flags & NZ_HEADER_TRUNCATED, NZ_POINTS_TRUNCATED) |
                           flag_if(header->flags & NZ_HEADER_SIGNALS, NZ_POINTS_SIGNALS) |
                           flag_if(header->flags & NZ_HEADER_BOUND, NZ_POINTS_BOUND) |
                           flag_if(header->flags & NZ_HEADER_CLASSES, NZ_POINTS_CLASSES);

    if (record.kind == NZ_RECORD_BLOBS)
        record.blobs = (nz_blob_list){.count = header->count,
                                      header->total,
                                      header->width,
                                      header->height,
                                      type,
                                      .flags = flags,
                                      bound};
    else
        record.points = (nz_points){.count = header->count,
                                    header->total,
                                    header->width,
                                    header->height,
                                    type,
                                    (nz_coords_type)header->coords_type,
                                    flags,
                                    bound};
    return record;
}

static nz_status unknown(const char *field, uint32_t value)
{
    return nz_fail(NZ_ERROR_DATA,
                   "the record has %s %" PRIu32 ", which nonzero " NZ_VERSION
                   " does not know; a newer release may read it",
                   field, value);
}

static nz_status check_types(const nz_header *header)
{
    bool has_samples = item_bytes(header->kind) == 0;

    if (header->version != FORMAT_VERSION)
        return unknown("format version", header->version);
    if (header->flags & MUST_KNOW_FLAGS)
        return unknown("flag", (uint32_t)__builtin_ctz(header->flags & MUST_KNOW_FLAGS));
    if (!nz_kind_of((nz_record_kind)header->kind))
        return unknown("kind", header->kind);
    if (header->sample_type > NZ_SAMPLE_FLOAT32 || (header->sample_type == 0 && has_samples))
        return unknown("sample type", header->sample_type);
    if (header->coords_type > (has_samples ? NZ_COORDS_INDEX : NZ_COORDS_NONE))
        return unknown("coordinate type", header->coords_type);
    return NZ_OK;
}

static nz_status check_counts(const nz_header *header)
{
    uint64_t pixels = (uint64_t)header->width * header->height;
    uint32_t longest = header->coords_type == NZ_COORDS_XY ? UINT16_MAX : INT32_MAX;

    if (pixels > MAX_PIXELS || header->width > longest || header->height > longest)
        return nz_fail(NZ_ERROR_DATA,
                       "the record claims a frame of %" PRIu32 "x%" PRIu32
                       "; the limits are %" PRIu32 " a side and %" PRIu64 " pixels",
                       header->width, header->height, longest, MAX_PIXELS);
    if (header->count > header->total || header->total > pixels)
        return nz_fail(NZ_ERROR_DATA,
                       "the record claims %" PRIu32 " items of a total of %" PRIu32
                       " in a frame of %" PRIu64 " pixels",
                       header->count, header->total, pixels);
    return NZ_OK;
}

/* Whether an array lies, aligned, in [start, end). Written so that no sum can wrap. */
static bool lies_within(uint64_t offset, uint64_t bytes, uint64_t start, uint64_t end)
{
    return offset % ALIGNMENT == 0 && offset >= start && offset <= end && bytes <= end - offset;
}

bool nz_header_has_shapes(const nz_header *header)
{
    return header->kind == NZ_RECORD_BLOBS &&
           lies_within(header->shapes_offset, nz_header_shapes_bytes(header),
                       header->values_offset + nz_header_values_bytes(header), header->record_size);
}

static nz_status check_layout(const nz_header *header)
{
    uint64_t size = header->record_size;
    uint64_t coords = nz_header_coords_bytes(header);
    uint64_t values = nz_header_values_bytes(header);
    uint64_t limit = coords + values + SPARE_BYTES + (uint64_t)header->count * SPARE_BYTES_AN_ITEM;

    if (size > limit)
        return nz_fail(NZ_ERROR_DATA,
                       "the record claims %" PRIu64 " bytes; the limit for %" PRIu32
                       " items is %" PRIu64,
                       size, header->count, limit);
    if (size % ALIGNMENT != 0 || !lies_within(header->header_size, 0, sizeof *header, size) ||
        !lies_within(header->coords_offset, coords, header->header_size, size) ||
        !lies_within(header->values_offset, values, header->coords_offset + coords, size))
        return nz_fail(NZ_ERROR_DATA,
                       "the record's header and arrays do not lie, aligned and in order, "
                       "within its %" PRIu64 " bytes",
                       size);
    return NZ_OK;
}

nz_status nz_header_check(const nz_header *header)
{
    NZ_TRY(check_types(header));
    NZ_TRY(check_counts(header));
    return check_layout(header);
}
