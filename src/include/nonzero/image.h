/* Shapes of frames and arrays, and borrowed views of their pixels. */
#ifndef NONZERO_IMAGE_H
#define NONZERO_IMAGE_H

#include <nonzero/status.h>

NZ_BEGIN_DECLS

typedef enum nz_sample_type {
    NZ_SAMPLE_UINT8 = 1,
    NZ_SAMPLE_UINT16 = 2,
    NZ_SAMPLE_INT32 = 3,
    NZ_SAMPLE_FLOAT32 = 4,
} nz_sample_type;

/** Bits of nz_shape.flags. With none, YUV is limited-range BT.601. */
enum {
    NZ_SHAPE_ARRAY = 1 << 0,      /**< An array, not a frame: `auto` settings choose less. */
    NZ_SHAPE_ON_DEVICE = 1 << 1,  /**< The pixels lie in the caller's CUDA memory. */
    NZ_SHAPE_FULL_RANGE = 1 << 2, /**< YUV black is 0, as in JPEG. */
    NZ_SHAPE_BT709 = 1 << 3,
    NZ_SHAPE_BT2020 = 1 << 4,
    /**
     * In an image, each plane is a CUarray, as a block-linear frame's are; the planes that the rule
     * reads are copied on the device. For a compactor, it plans that copy and no frame slots.
     */
    NZ_SHAPE_CUDA_ARRAYS = 1 << 5,
    /**
     * For a plan: frames and tables will lie in the caller's ordinary memory, not in frame slots or
     * on the device. `backend=auto` then takes the CPU if it estimates that to be faster.
     */
    NZ_SHAPE_ORDINARY_MEMORY = 1 << 6,
};

typedef struct nz_shape {
    /** "uint8", "uint16", "int32", "float32", or a GStreamer name: "GRAY8", "NV12", "rggb". */
    const char *format;
    uint64_t width;
    uint64_t height; /**< 1 for a flat array. */
    uint32_t flags;
} nz_shape;

/** Bits of nz_image.flags. */
enum {
    /**
     * Another thread may read these pixels while they are compacted. Where that would fault
     * (managed memory on a Jetson), they are copied first, and the copy is counted.
     */
    NZ_IMAGE_SHARED = 1 << 0,
    /** From nz_egl_register(): the addresses are the driver's own, and follow no stream. */
    NZ_IMAGE_REGISTERED = 1 << 1,
    /** The caller had to copy these pixels to reach them, which "frames-copied" is to count. */
    NZ_IMAGE_COPIED = 1 << 2,
};

#define NZ_MAX_PLANES 4

/** A view of pixels. The library never writes through it. Fields left 0 take their defaults. */
typedef struct nz_image {
    nz_shape shape;
    /** Each plane's first row, in GStreamer's order. Planes the rule does not read may be NULL. */
    const void *planes[NZ_MAX_PLANES];
    /** Bytes from one row to the next, of either sign; 0 means no padding. */
    ptrdiff_t strides[NZ_MAX_PLANES];
    /** Bytes from one sample to the next in a one-channel format, of either sign; 0 means no gap.
     */
    ptrdiff_t step;
    uint32_t flags;
    __extension__ union {
        uint64_t reserved[4]; /**< Zero, but for what follows. */
        /** The CUstream or cudaStream_t that produces device pixels; NULL is the default stream. */
        void *stream;
    };
} nz_image;

/** Whether the two have the same size and flags, and formats that store samples alike. */
NZ_API bool nz_same_shape(const nz_shape *a, const nz_shape *b);

/** The name of each known format in turn, then NULL. */
NZ_API const char *nz_format_name(size_t index);

/** Bytes in one sample; 0 for an unknown type. */
NZ_API size_t nz_sample_size(nz_sample_type type);
/** The format of bare samples of a type, such as "uint16"; "unknown" if there is none. */
NZ_API const char *nz_sample_name(nz_sample_type type);

NZ_END_DECLS

#endif
