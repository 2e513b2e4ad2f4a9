/* A camera's queue of buffers. Nothing here allocates after nz_camera_stream_open(). */
#pragma once

#include "camera/mode_setup.h"

typedef struct nz_camera_stream nz_camera_stream;

typedef enum nz_camera_memory {
    NZ_CAMERA_LENT,   /**< USERPTR: the driver writes into the caller's memory. */
    NZ_CAMERA_MAPPED, /**< MMAP: the caller reads the driver's. */
} nz_camera_memory;

typedef struct nz_camera_frame {
    /** Each plane's first row. Mapped memory is valid until the next nz_camera_stream_next(). */
    const uint8_t *planes[NZ_CAMERA_MAX_PLANES];
    void *owner;        /**< Of lent memory, which is the caller's again. */
    int64_t capture_ns; /**< The driver's stamp, in CLOCK_MONOTONIC; 0 if it has no such stamp. */
    uint32_t lost;      /**< How many frames before this one never came. */
} nz_camera_frame;

typedef enum nz_camera_outcome {
    NZ_CAMERA_FRAME,
    NZ_CAMERA_DAMAGED, /**< Flagged or short, and queued again. Only `lost` is set. */
    NZ_CAMERA_STARTED, /**< Streaming has just begun: call again. */
    NZ_CAMERA_NOTHING, /**< No frame yet: call again. */
    NZ_CAMERA_WOKEN,
    NZ_CAMERA_FAILED,
} nz_camera_outcome;

/** The driver will have `depth` buffers to fill. The camera must outlive the stream. */
nz_camera_stream *nz_camera_stream_open(const nz_camera *camera, const nz_camera_layout *layout,
                                        nz_camera_memory memory, unsigned depth, GError **error);

/** Stops and frees it. If this is false, the driver may write lent memory until the camera closes.
 */
bool nz_camera_stream_close(nz_camera_stream *stream);

/** Whether the driver has fewer lent buffers than it should. */
bool nz_camera_stream_wants_memory(const nz_camera_stream *stream);

/**
 * Lends `layout.bytes` at `data` until a frame brings `owner` back. `identity` is not 0, and
 * differs for each allocation, even one at a former address.
 */
bool nz_camera_stream_lend(nz_camera_stream *stream, void *data, uintptr_t identity, void *owner,
                           GError **error);

/** Starts streaming if need be, and waits for a frame, or until `wake_fd` is readable. */
nz_camera_outcome nz_camera_stream_next(nz_camera_stream *stream, int wake_fd, int timeout_ms,
                                        nz_camera_frame *frame, GError **error);
