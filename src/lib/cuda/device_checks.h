/* Checks what the caller has on the device, since a kernel's fault costs the process its GPU. */
#pragma once

#include "lib/gpu/gpu.h"
#include "lib/rule/spec.h"

nz_status nz_check_device_view(const nz_gpu *gpu, const nz_view *view, const char *what);
nz_status nz_check_device_points(const nz_gpu *gpu, const nz_spec *spec,
                                 const nz_device_points *points);
nz_status nz_check_stream(const nz_gpu *gpu, CUstream stream);
