/* Views of results. */
#ifndef NONZERO_POINTS_H
#define NONZERO_POINTS_H

#include <nonzero/image.h>

NZ_BEGIN_DECLS

typedef enum nz_coords_type {
    NZ_COORDS_NONE = 0,
    NZ_COORDS_XY = 1,    /**< An nz_xy a point. */
    NZ_COORDS_INDEX = 2, /**< A uint32_t a point: y * width + x. */
} nz_coords_type;

typedef struct nz_xy {
    uint16_t x, y;
} nz_xy;

/** Bits of nz_points.flags and nz_blob_list.flags. */
enum {
    NZ_POINTS_TRUNCATED = 1 << 0, /**< `total` is above `count`; `overflow` chose which are kept. */
    NZ_POINTS_SIGNALS = 1 << 1,   /**< The values are signals, not samples. */
    NZ_POINTS_BOUND = 1 << 2,     /**< `sigma` set a bound for this frame, and `bound` gives it. */
    NZ_POINTS_CLASSES = 1 << 3,   /**< The values are class numbers. */
};

/** The kept pixels of one frame, in row-major order, in memory that the CPU can read. */
typedef struct nz_points {
    const void *coords; /**< NULL with NZ_COORDS_NONE. */
    const void *values; /**< In the machine's byte order. */
    uint32_t count;
    uint32_t total; /**< How many pixels passed the rule, whether or not they fitted. */
    uint32_t width, height;
    nz_sample_type sample_type;
    nz_coords_type coords_type;
    uint32_t flags;
    float bound; /**< With NZ_POINTS_BOUND, the lower bound used: `sigma`'s, or `min` if higher. */
    uint64_t reserved[2]; /**< Zero. */
} nz_points;

/** A list in the caller's CUDA memory. Its count is there too, for the next kernel to read. */
typedef struct nz_device_points {
    void *coords;    /**< 4 bytes a point; unused with `coords=none`. */
    void *values;    /**< One sample a point. */
    uint32_t *count; /**< Receives the number of points written. */
    uint32_t *total; /**< Receives the number that passed the rule; may be NULL. */
    uint32_t capacity;
    __extension__ union {
        uint64_t reserved[2]; /**< Zero, but for what follows. */
        /** Receives nz_points.bound, or NaN for a frame that has none; may be NULL. */
        float *bound;
    };
} nz_device_points;

/** A connected group of points. */
typedef struct nz_blob {
    double x, y;                       /**< The centroid, weighted by value. */
    double plain_x, plain_y;           /**< The centroid, unweighted. */
    double sum, peak;                  /**< Of the values. */
    uint32_t area;                     /**< In pixels. */
    uint16_t left, top, right, bottom; /**< The bounding box, inclusive. */
    uint16_t peak_x, peak_y;           /**< The first pixel that has the peak value. */
} nz_blob;

/** The form of a blob's pixels, whatever their values. */
typedef struct nz_blob_shape {
    double angle;        /**< Of the long axis: 0 to under 180 degrees, from +x towards +y. */
    double major, minor; /**< 4 times the roots of the eigenvalues of the pixels' covariance. */
    /**
     * The pixels with the least x, x + y and y, the most x - y, x, x + y and y, and the least
     * x - y: clockwise from the left. A tie goes to the first in row-major order.
     */
    nz_xy extremes[8];
    uint64_t reserved; /**< Zero. */
} nz_blob_shape;

/** Which target a blob is, and how that moves. */
typedef struct nz_blob_id {
    uint32_t id;  /**< Counts from 1, and is never reused; 0 is a blob not yet confirmed. */
    uint32_t age; /**< Frames since the target was first seen. */
    float vx, vy; /**< In pixels a frame. */
} nz_blob_id;

/**
 * The blobs of one frame. Each array has `count` entries. `classes`, `shapes` and `ids` are NULL
 * unless the blobs were found with `by-value`, `shapes` and `ids`.
 */
typedef struct nz_blob_list {
    const int32_t *classes; /**< The value that all of a blob's pixels have. */
    const nz_blob *items;
    uint32_t count;
    uint32_t total; /**< How many passed the limits on area, whether or not they fitted. */
    uint32_t width, height;
    nz_sample_type sample_type; /**< Of their points, as are `flags` and `bound`. */
    uint32_t reserved;          /**< Zero. */
    uint32_t flags;
    float bound;
    const nz_blob_shape *shapes;
    const nz_blob_id *ids;
} nz_blob_list;

NZ_END_DECLS

#endif
