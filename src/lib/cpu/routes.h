/* The features that each tuned route has. A job that none of them has goes to the reference. */
#pragma once

#include "lib/rule/features.h"

/* Sigma has passes of its own, and the strongest points a shortlist, whichever route marks. */
#define NZ_EVERY_ROUTE_HAS (NZ_FEATURE_SIGMA | NZ_FEATURE_STRONGEST | NZ_FEATURE_BYTE_MASK)

/* nz_select() does all the work, on the frame itself. */
#define NZ_IN_PLACE_ROUTE_HAS                                                                      \
    (NZ_EVERY_ROUTE_HAS | NZ_FEATURES_TYPES | NZ_FEATURE_LOAD(NZ_LOAD_STORED) |                    \
     NZ_FEATURE_INVERT | NZ_FEATURE_LIKE_MIN_MAP | NZ_FEATURE_REFERENCE(NZ_REFERENCE_PREVIOUS))

/* The class table screens a test of colour first, and only stretches that pass it are marked. */
#define NZ_SCREENED_ROUTE_HAS                                                                      \
    (NZ_EVERY_ROUTE_HAS | NZ_FEATURE_TYPE(NZ_U8) | NZ_FEATURES_CHANNELS | NZ_FEATURE_SHIFT |       \
     NZ_FEATURE_COLOR_TEST)

/* Samples and signals go through buffers to nz_select(). */
#define NZ_BUFFERED_ROUTE_HAS                                                                      \
    (NZ_IN_PLACE_ROUTE_HAS | NZ_FEATURES_CHANNELS | NZ_FEATURES_REFERENCES | NZ_FEATURE_SHIFT |    \
     NZ_FEATURE_SIGNAL_VALUES | NZ_FEATURE_LOAD(NZ_LOAD_CLASS) | NZ_FEATURE_EXPOSURE)

/* The same, but nz_refine() decides. It has all that the others have. */
#define NZ_REFINED_ROUTE_HAS (NZ_BUFFERED_ROUTE_HAS | NZ_FEATURES_TABLES | NZ_FEATURE_COLOR_TEST)

/* Probes are taken before any test, so tests are no bar to the loops that count them. */
#define NZ_ALL_PROBES_HAVE                                                                         \
    (NZ_EVERY_ROUTE_HAS | NZ_FEATURE_TYPE(NZ_U8) | NZ_FEATURES_CHANNELS |                          \
     NZ_FEATURE_REFERENCE(NZ_REFERENCE_PREVIOUS) | NZ_FEATURE_REFERENCE(NZ_REFERENCE_AVERAGE) |    \
     NZ_FEATURE_REFERENCE(NZ_REFERENCE_ADAPTIVE) | NZ_FEATURE_SIGNAL_VALUES | NZ_FEATURE_INVERT |  \
     NZ_FEATURES_TABLES | NZ_FEATURE_COLOR_TEST)

/* Sigma's, loaded as arrays. */
#define NZ_LOADED_PROBES_HAVE                                                                      \
    (NZ_ALL_PROBES_HAVE | NZ_FEATURE_TYPE(NZ_U16) | NZ_FEATURE_SHIFT |                             \
     NZ_FEATURE_REFERENCE(NZ_REFERENCE_IMAGE))

/* Those of follow-exposure, read where they lie. */
#define NZ_BYTE_RATIOS_HAVE (NZ_ALL_PROBES_HAVE | NZ_FEATURE_EXPOSURE)
