/* The indices of the settings' choices. Kernels include this too. */
#pragma once

enum {
    NZ_REFERENCE_NONE,
    NZ_REFERENCE_PREVIOUS,
    NZ_REFERENCE_AVERAGE,
    NZ_REFERENCE_IMAGE,
};
enum {
    NZ_POLARITY_BOTH,
    NZ_POLARITY_BRIGHTER,
    NZ_POLARITY_DARKER,
};
enum {
    NZ_CHANNEL_AUTO,
    NZ_CHANNEL_LUMA,
    NZ_CHANNEL_MAX,
    NZ_CHANNEL_RED,
    NZ_CHANNEL_GREEN,
    NZ_CHANNEL_BLUE,
    NZ_CHANNEL_ALPHA,
};
enum {
    NZ_VALUE_SAMPLE,
    NZ_VALUE_SIGNAL
};
enum {
    NZ_WANT_COORDS_AUTO,
    NZ_WANT_XY,
    NZ_WANT_INDEX,
    NZ_WANT_NO_COORDS
};
enum {
    NZ_SIMD_AUTO,
    NZ_SIMD_NONE
};
enum {
    NZ_WANT_MEMORY_AUTO,
    NZ_WANT_MANAGED,
    NZ_WANT_PINNED,
    NZ_WANT_DEVICE
};
