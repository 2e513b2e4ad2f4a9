/* Estimates which back end is the faster for frames in ordinary memory. */
#pragma once

#include "lib/rule/spec.h"

/*
 * False wherever the frames may lie elsewhere, `memory` is named, or there is no GPU to compare
 * with. It makes no CUDA context, and starts the driver only if the kind of GPU decides.
 */
bool nz_cpu_is_faster(const nz_spec *spec);
