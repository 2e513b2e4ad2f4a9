#include "lib/record/header.h"

#include "lib/base/error.h"
#include "lib/record/crc32c.h"

#include <inttypes.h>
#include <string.h>

#define FORMAT_VERSION 1
#define MUST_KNOW_FLAGS 0xffff0000U
#define MAX_PIXELS ((uint64_t)INT32_MAX)

/* Room for later releases to add fields and arrays, which still bounds a record's size. */
#define SPARE_BYTES 65536
#define SPARE_BYTES_AN_ITEM 64
#define SPARE_BYTES_WITH_SECTIONS 256

const uint8_t nz_record_magic[NZ_MAGIC_BYTES] = {0x89, 'N', 'Z', 'R', '\r', '\n', 0x1a, '\n'};

static uint64_t padded(uint64_t bytes)
{
    return (bytes + NZ_RECORD_ALIGNMENT - 1) / NZ_RECORD_ALIGNMENT * NZ_RECORD_ALIGNMENT;
}

/* Each flag of a list or of a record, and its bit in the header. */
static const struct {
    uint32_t list, record, stored;
} flag_bits[] = {
    {NZ_POINTS_TRUNCATED, 0, NZ_HEADER_TRUNCATED},
    {NZ_POINTS_SIGNALS, 0, NZ_HEADER_SIGNALS},
    {NZ_POINTS_BOUND, 0, NZ_HEADER_BOUND},
    {NZ_POINTS_CLASSES, 0, NZ_HEADER_CLASSES},
    {0, NZ_RECORD_NO_CHECKSUM, NZ_HEADER_NO_CHECKSUM},
    {0, NZ_RECORD_RESTART, NZ_HEADER_RESTART},
};

static uint64_t values_bytes(const nz_header *header)
{
    size_t sample = nz_sample_size((nz_sample_type)header->sample_type);
    return (uint64_t)header->count * (header->kind == NZ_RECORD_BLOBS ? sizeof(nz_blob) : sample);
}

uint32_t nz_header_crc(const nz_header *header)
{
    return nz_crc32c(header, offsetof(nz_header, header_crc));
}

static nz_header encode(const nz_record *record)
{
    const nz_summary list = nz_record_summary(record);
    nz_header header = {
        .version = FORMAT_VERSION,
        .header_size = sizeof header,
        .flags = list.total > list.count ? NZ_HEADER_TRUNCATED : 0,
        .record_size = sizeof header,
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
        .coords_type = record->kind == NZ_RECORD_BLOBS ? 0 : (uint8_t)record->points.coords_type,
        .bound = list.flags & NZ_POINTS_BOUND ? list.bound : 0,
    };
    memcpy(header.magic, nz_record_magic, sizeof header.magic);
    for (size_t i = 0; i < sizeof flag_bits / sizeof flag_bits[0]; i++)
        if (list.flags & flag_bits[i].list || record->flags & flag_bits[i].record)
            header.flags |= flag_bits[i].stored;
    return header;
}

nz_layout nz_layout_of(const nz_record *record)
{
    nz_layout layout = {encode(record)};
    nz_header *header = &layout.header;

    layout.array_count = nz_record_arrays(record, layout.arrays);
    for (size_t i = 0; i < layout.array_count; i++) {
        const nz_item_array *array = &layout.arrays[i];
        nz_section *place = &layout.places[i];
        *place =
            (nz_section){"", header->record_size, (uint64_t)header->count * array->entry_bytes};
        memcpy(place->tag, array->name, strnlen(array->name, sizeof place->tag));
        header->record_size += padded(place->size);
        if (i <= (header->coords_type != NZ_COORDS_NONE))
            header->values_offset = place->offset;
        else if (strcmp(array->name, "shapes") == 0)
            header->shapes_offset = place->offset;
        else
            header->section_count++;
    }
    header->sections_offset = header->section_count ? header->record_size : 0;
    header->record_size += padded(header->section_count * sizeof(nz_section));
    return layout;
}

nz_record nz_header_decode(const nz_header *header)
{
    nz_record record = {
        .kind = (nz_record_kind)header->kind,
        .size = header->record_size,
        .stamp = {header->frame, header->time_ns, header->duration_ns, header->capture_ns},
    };
    const nz_sample_type type = (nz_sample_type)header->sample_type;
    const float bound = header->flags & NZ_HEADER_BOUND ? header->bound : 0;
    uint32_t flags = 0;

    for (size_t i = 0; i < sizeof flag_bits / sizeof flag_bits[0]; i++) {
        flags |= header->flags & flag_bits[i].stored ? flag_bits[i].list : 0;
        record.flags |= header->flags & flag_bits[i].stored ? flag_bits[i].record : 0;
    }
    if (record.kind == NZ_RECORD_BLOBS)
        record.blobs =
            (nz_blob_list){NULL, NULL, header->count, header->total, header->width, header->height,
                           type, 0,    flags,         bound};
    else
        record.points = (nz_points){
            NULL,          NULL,           header->count, header->total,
            header->width, header->height, type,          (nz_coords_type)header->coords_type,
            flags,         bound};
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
    bool has_samples = header->kind != NZ_RECORD_BLOBS;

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
    return offset % NZ_RECORD_ALIGNMENT == 0 && offset >= start && offset <= end &&
           bytes <= end - offset;
}

static nz_status check_layout(const nz_header *header)
{
    uint64_t size = header->record_size;
    uint64_t coords = header->coords_type ? (uint64_t)header->count * sizeof(nz_xy) : 0;
    uint64_t values = values_bytes(header);
    uint64_t spare = header->section_count ? SPARE_BYTES_WITH_SECTIONS : SPARE_BYTES_AN_ITEM;
    uint64_t limit = coords + values + SPARE_BYTES + header->count * spare;

    if (size > limit)
        return nz_fail(NZ_ERROR_DATA,
                       "the record claims %" PRIu64 " bytes; the limit for %" PRIu32
                       " items is %" PRIu64,
                       size, header->count, limit);
    if (size % NZ_RECORD_ALIGNMENT != 0 ||
        !lies_within(header->header_size, 0, sizeof *header, size) ||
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

/* NULL unless the bytes lie between the values and the record's end. */
static const void *after_values(const nz_header *header, const uint8_t *bytes, uint64_t offset,
                                uint64_t size)
{
    uint64_t start = header->values_offset + values_bytes(header);
    return lies_within(offset, size, start, header->record_size) ? bytes + offset : NULL;
}

static bool find_sections(const nz_header *header, const uint8_t *bytes, nz_blob_list *blobs)
{
    const uint64_t count = header->section_count;
    const nz_section *table =
        after_values(header, bytes, header->sections_offset, count * sizeof *table);
    bool is_sound = count == 0 || (table && count <= header->record_size);

    for (uint64_t i = 0; is_sound && i < count; i++) {
        const void *entries = after_values(header, bytes, table[i].offset, table[i].size);
        is_sound = entries != NULL;
        if (strncmp(table[i].tag, "classes", sizeof table->tag) == 0) {
            blobs->classes = entries;
            is_sound &= table[i].size == blobs->count * sizeof *blobs->classes;
        } else if (strncmp(table[i].tag, "ids", sizeof table->tag) == 0) {
            blobs->ids = entries;
            is_sound &= table[i].size == blobs->count * sizeof *blobs->ids;
        }
    }
    return is_sound;
}

nz_status nz_header_find_arrays(const nz_header *header, const uint8_t *bytes, nz_record *record)
{
    if (record->kind == NZ_RECORD_POINTS) {
        record->points.coords = header->coords_type ? bytes + header->coords_offset : NULL;
        record->points.values = bytes + header->values_offset;
        return NZ_OK;
    }
    record->blobs.items = (const nz_blob *)(bytes + header->values_offset);
    record->blobs.shapes =
        after_values(header, bytes, header->shapes_offset, header->count * sizeof(nz_blob_shape));
    if (!find_sections(header, bytes, &record->blobs))
        return nz_fail(NZ_ERROR_DATA,
                       "the record of frame %" PRIu64 " has a section of the wrong size or place",
                       header->frame);
    return NZ_OK;
}
