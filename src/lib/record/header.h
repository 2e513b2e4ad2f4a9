/* A record's header and sections as stored. docs/reference/record-format.md specifies them. */
#pragma once

#include <nonzero/record.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Records are little-endian and are used in place."
#endif

#define NZ_RECORD_ALIGNMENT 16 /* of each array, and of the end */
#define NZ_MAGIC_BYTES 8
extern const uint8_t nz_record_magic[NZ_MAGIC_BYTES];

/* Bits of nz_header.flags. */
enum {
    NZ_HEADER_TRUNCATED = 1 << 0,
    NZ_HEADER_SIGNALS = 1 << 1,
    NZ_HEADER_NO_CHECKSUM = 1 << 2,
    NZ_HEADER_BOUND = 1 << 3,
    NZ_HEADER_CLASSES = 1 << 4,
    NZ_HEADER_RESTART = 1 << 5,
};

typedef struct nz_header {
    uint8_t magic[NZ_MAGIC_BYTES];
    uint16_t version;
    uint16_t header_size;
    uint32_t flags;
    uint64_t record_size;
    uint64_t frame;
    int64_t time_ns, duration_ns, capture_ns;
    uint32_t width, height;
    uint32_t count, total;
    uint64_t coords_offset, values_offset;
    uint8_t kind, sample_type, coords_type;
    uint8_t unused;
    float bound;
    uint64_t shapes_offset;
    uint64_t sections_offset, section_count;
    uint32_t payload_crc;
    uint32_t header_crc;
} nz_header;

typedef struct nz_section {
    char tag[8]; /* padded with zeros */
    uint64_t offset, size;
} nz_section;

_Static_assert(sizeof(nz_header) == NZ_RECORD_HEADER_BYTES, "the header has no hidden padding");
_Static_assert(sizeof(nz_blob) == 64 && sizeof(nz_blob_shape) == 64 && sizeof(nz_blob_id) == 16,
               "items are stored as they are");

/* Where everything goes in the smallest record that holds an nz_record. Both CRCs are left 0. */
typedef struct nz_layout {
    nz_header header;
    size_t array_count;
    nz_item_array arrays[NZ_MAX_ITEM_ARRAYS];
    nz_section places[NZ_MAX_ITEM_ARRAYS]; /* of each array; the last ones are the sections */
} nz_layout;

nz_layout nz_layout_of(const nz_record *record);
#define nz_header_encode(record) nz_layout_of(record).header

/* Leaves the array pointers NULL. */
nz_record nz_header_decode(const nz_header *header);

/* Points a decoded record at the arrays in its `bytes`, all of which must be there. */
nz_status nz_header_find_arrays(const nz_header *header, const uint8_t *bytes, nz_record *record);

uint32_t nz_header_crc(const nz_header *header);

/* Checks the meaning of the fields: everything but the magic and the CRCs. */
nz_status nz_header_check(const nz_header *header);
