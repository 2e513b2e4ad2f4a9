/* What the module that reads calibration files gives. It is apart because it needs libyaml. */
#pragma once

#include <stdbool.h>

#define NZ_MOST_TERMS 8

typedef enum nz_lens_kind {
    NZ_LENS_PINHOLE,
    NZ_LENS_FISHEYE,
    NZ_LENS_UNNAMED,
} nz_lens_kind;

typedef struct nz_calibration {
    double intrinsics[4], terms[NZ_MOST_TERMS];
    int term_count;
    nz_lens_kind lens;
    double width, height; /* 0 if they are not known */
    char fault[400];
} nz_calibration;

/* `name` is FILE[:CAMERA], and `calibration` starts as zeros. On false, see its `fault`. */
typedef bool nz_calibration_reader(const char *name, nz_calibration *calibration);
