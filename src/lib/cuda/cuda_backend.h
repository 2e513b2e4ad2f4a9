/* The CUDA back end: brings a frame to the GPU, launches, and brings the list back. */
#pragma once

#include "lib/rule/backend.h"

extern const nz_backend nz_cuda_backend;
