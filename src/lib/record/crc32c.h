/* CRC-32C (Castagnoli), as in iSCSI and ext4. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* By the CPU's instruction where it has one. `bytes` needs no alignment. */
uint32_t nz_crc32c(const void *bytes, size_t size);
