/* What a stream may have to tell its user, short of an error. */
#ifndef NONZERO_HINTS_H
#define NONZERO_HINTS_H

#include <nonzero/status.h>

NZ_BEGIN_DECLS

/** Later releases may add more. */
typedef enum nz_hint {
    NZ_HINT_NONE = 0,
    NZ_HINT_LEFT_GPU,   /**< The GPU failed, and the CPU took over: see nz_processor_backend(). */
    NZ_HINT_BLACK_KEPT, /**< The black of limited-range video counts as non-zero. */
    NZ_HINT_ALL_KEPT,   /**< Nearly every pixel was kept. */
    NZ_HINT_NONE_IN_RANGE,    /**< No sample of this type can lie between the bounds. */
    NZ_HINT_IDLE_POLARITY,    /**< `polarity` is set, with no reference. */
    NZ_HINT_IDLE_SIGNAL,      /**< `value=signal` is set, with no reference. */
    NZ_HINT_ONE_FRAME,        /**< The only frame went to start the reference. */
    NZ_HINT_BLOBS_LOST,       /**< A frame had more blobs than `max-blobs`. */
    NZ_HINT_UNCONFIRMED,      /**< Frames are dropped too often for `id-confirm`. */
    NZ_HINT_IDLE_COLORIMETRY, /**< `colorimetry` is set, and the frames are not YUV. */
} nz_hint;

/** The usual words for a hint, which last for good. NULL for NZ_HINT_NONE. */
NZ_API const char *nz_hint_text(nz_hint hint);

NZ_END_DECLS

#endif
