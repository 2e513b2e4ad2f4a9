/* What an NVMM buffer's colour code says of its YUV matrix and range. */
#pragma once

#include "plugins/memory/frame_info.h"
#include "plugins/memory/nvmm_buffer.h"

/** The flags of the caps' shape, with the buffer's matrix and range if it states them. */
uint32_t gst_nz_nvmm_shape_flags(const GstNzFrameInfo *layout, const GstNzNvmmBuffer *buffer);
