/* The record's header as it is stored. docs/reference/record-format.md is its specification. */
#pragma once

#include <nonzero/record.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Records are little-endian and are used in place."
#endif

#define NZ_MAGIC_BYTES 8
extern const uint8_t nz_record_magic[NZ_MAGIC_BYTES];

/* Bits of nz_header.flags. */
enum {
    NZ_HEADER_TRUNCATED = 1 << 0,
    NZ_HEADER_SIGNALS = 1 << 1,
    NZ_HEADER_NO_CHECKSUM = 1 << 2,
    NZ_HEADER_BOUND = 1 << 3,
    NZ_HEADER_CLASSES = 1 << 4,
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
    uint8_t reserved[16];
    uint32_t payload_crc;
    uint32_t header_crc;
} nz_header;

_Static_assert(sizeof(nz_header) == NZ_RECORD_HEADER_BYTES, "the header has no hidden padding");
_Static_assert(sizeof(nz_blob) == 64 && sizeof(nz_blob_shape) == 64 && sizeof(nz_xy) == 4,
               "items are stored as they are");

/* Lays out the smallest record that holds `record`. Both CRCs are left 0. */
nz_header nz_header_encode(const nz_record *record);

/* Leaves the array pointers NULL. */
nz_record nz_header_decode(const nz_header *header);

/* The arrays' sizes, without padding. */
uint64_t nz_header_coords_bytes(const nz_header *header);
uint64_t nz_header_values_bytes(const nz_header *header);
uint64_t nz_header_shapes_bytes(const nz_header *header);

/* Of a sound header. The first release ignores `shapes_offset`, so a bad one is not damage. */
bool nz_header_has_shapes(const nz_header *header);

uint32_t nz_header_crc(const nz_header *header);

/* Checks the meaning of the fields: everything but the magic and the CRCs. */
nz_status nz_header_check(const nz_header *header);
