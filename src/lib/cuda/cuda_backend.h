/* The CUDA back end: brings a frame to the GPU, launches, and brings the list back. */
#ifndef NZ_CUDA_CUDA_BACKEND_H
#define NZ_CUDA_CUDA_BACKEND_H

#include "lib/rule/backend.h"

extern const nz_backend nz_cuda_backend;

#endif
