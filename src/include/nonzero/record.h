/* The list record: one layout for GStreamer buffers, .nz files and sockets. */
#ifndef NONZERO_RECORD_H
#define NONZERO_RECORD_H

#include <nonzero/points.h>

NZ_BEGIN_DECLS

#define NZ_TIME_NONE INT64_MIN

/** Which frame a list came from. Times are nanoseconds, or NZ_TIME_NONE. */
typedef struct nz_stamp {
    uint64_t frame;  /**< Counts inputs from 0, so drops leave gaps. */
    int64_t time_ns; /**< Stream time. */
    int64_t duration_ns;
    int64_t capture_ns;   /**< The camera's CLOCK_MONOTONIC. */
    uint64_t reserved[2]; /**< Zero. */
} nz_stamp;

typedef enum nz_record_kind {
    NZ_RECORD_POINTS = 1,
    NZ_RECORD_BLOBS = 2,
} nz_record_kind;

/** A member of an item. */
typedef struct nz_field {
    const char *name;
    const char *type; /**< NumPy's name for it, such as "uint16" or "float64". */
    size_t offset;
} nz_field;

/** What a kind of record holds. The library owns it, and later releases may append fields. */
typedef struct nz_kind {
    const char *name;       /**< Such as "blobs". */
    const char *media_type; /**< Of a stream of such records. */
    size_t item_bytes;      /**< 0 if an item is a sample, with coordinates kept apart. */
    const nz_field *fields; /**< Of an item, in the order of columns; a NULL name ends them. */
    const nz_field *shape_fields; /**< Likewise of `blobs.shapes`, where there are any. */
} nz_kind;

/** NULL for a kind that this release does not know. */
NZ_API const nz_kind *nz_kind_of(nz_record_kind kind);

/** Bits of nz_record.flags. */
enum {
    NZ_RECORD_NO_CHECKSUM = 1 << 0, /**< Only the header has a CRC. */
    NZ_RECORD_RESTART = 1 << 2, /**< The frame does not follow from the last, as after a seek. */
};

/** The bytes that nz_record_peek() needs. */
#define NZ_RECORD_HEADER_BYTES 128

typedef struct nz_record {
    nz_record_kind kind;
    uint32_t flags;
    uint64_t size; /**< Of the serial form. Filled in by reading, ignored by writing. */
    nz_stamp stamp;
    __extension__ union {
        nz_points points;   /**< With NZ_RECORD_POINTS. */
        nz_blob_list blobs; /**< With NZ_RECORD_BLOBS. */
    };
    uint64_t reserved[4]; /**< Zero. */
} nz_record;

/** What a list of any kind says about itself. The members mean what those of nz_points do. */
typedef struct nz_summary {
    uint32_t count, total;
    uint32_t width, height;
    nz_sample_type sample_type;
    uint32_t flags;
    float bound;
} nz_summary;

/** One of a record's arrays. Each has an entry for every item. */
typedef struct nz_item_array {
    const char *name; /**< "coords" or "values"; or "blobs", "shapes", "classes" or "ids". */
    const void *entries;
    size_t entry_bytes;
    const nz_field *fields; /**< Of an entry, in the order of columns; a NULL name ends them. */
} nz_item_array;

#define NZ_MAX_ITEM_ARRAYS 8

/* These calls allocate nothing, and are safe from any thread. See record-format.md. */

NZ_API nz_summary nz_record_summary(const nz_record *record);

/** Describes the arrays that a record has, in the order of its columns, and returns how many. */
NZ_API size_t nz_record_arrays(const nz_record *record, nz_item_array arrays[NZ_MAX_ITEM_ARRAYS]);

/** The size of the serial form that nz_record_write() makes. */
NZ_API uint64_t nz_record_size(const nz_record *record);

/** Serialises into `bytes`. The arrays may already lie there, at or after their final places. */
NZ_API nz_status nz_record_write(const nz_record *record, void *bytes, size_t capacity);

/**
 * Checks and decodes a header alone, leaving the array pointers NULL. Returns NZ_ERROR_INCOMPLETE
 * for too few bytes, and NZ_ERROR_DATA for damage or sizes that no frame could have.
 */
NZ_API nz_status nz_record_peek(const void *bytes, size_t size, nz_record *record);

/**
 * Checks a whole record, and points `record` into it. `bytes` must be aligned to 8.
 * On success every coordinate lies inside the frame.
 */
NZ_API nz_status nz_record_read(const void *bytes, size_t size, nz_record *record);

/** The offset of the first sound header, or of one that the end cuts short; `size` if neither. */
NZ_API size_t nz_record_find(const void *bytes, size_t size);

NZ_END_DECLS

#endif
