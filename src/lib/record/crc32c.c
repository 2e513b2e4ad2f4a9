#include "lib/record/crc32c.h"

#include <pthread.h>
#include <stdbool.h>
#include <string.h>

#define POLYNOMIAL 0x82f63b78U /* Bit-reversed. */
#define LANE_BYTES ((size_t)1024)

#if defined(__x86_64__)
#include <nmmintrin.h>
#define CRC_TARGET __attribute__((target("sse4.2")))

static bool has_instruction(void)
{
    return __builtin_cpu_supports("sse4.2");
}

CRC_TARGET static inline uint64_t add_word(uint64_t crc, uint64_t word)
{
    return _mm_crc32_u64(crc, word);
}
#elif defined(__aarch64__)
#include <sys/auxv.h>
#define CRC_TARGET

static bool has_instruction(void)
{
    return (getauxval(AT_HWCAP) & HWCAP_CRC32) != 0;
}

/* Assembly, because gcc 7 and clang share no way to enable the intrinsic for one function. */
static inline uint64_t add_word(uint64_t crc, uint64_t word)
{
    __asm__(".arch_extension crc\n\tcrc32cx %w0, %w0, %x1" : "+r"(crc) : "r"(word));
    return crc;
}
#endif

static uint32_t after_byte[256];
static pthread_once_t prepared = PTHREAD_ONCE_INIT;

static uint32_t add_by_table(uint32_t crc, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        crc = (crc >> 8) ^ after_byte[(crc ^ bytes[i]) & 0xff];
    return crc;
}

static uint32_t (*add_fastest)(uint32_t crc, const uint8_t *bytes, size_t size) = add_by_table;

#ifdef CRC_TARGET
/* after_lane[n][b] is the register b << 8n after a lane of zero bytes. */
static uint32_t after_lane[4][256];

static uint64_t load_word(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static uint32_t skip_lane(uint64_t crc)
{
    return after_lane[0][crc & 0xff] ^ after_lane[1][(crc >> 8) & 0xff] ^
           after_lane[2][(crc >> 16) & 0xff] ^ after_lane[3][(crc >> 24) & 0xff];
}

/* The instruction takes three cycles but starts one a cycle, so three lanes run side by side.
 * A CRC is linear, which lets their results be joined. */
CRC_TARGET static uint32_t add_by_instruction(uint32_t start, const uint8_t *bytes, size_t size)
{
    uint64_t crc = start;
    for (; size >= 3 * LANE_BYTES; size -= 3 * LANE_BYTES, bytes += 3 * LANE_BYTES) {
        uint64_t second = 0;
        uint64_t third = 0;
        for (size_t i = 0; i < LANE_BYTES; i += 8) {
            crc = add_word(crc, load_word(bytes + i));
            second = add_word(second, load_word(bytes + LANE_BYTES + i));
            third = add_word(third, load_word(bytes + 2 * LANE_BYTES + i));
        }
        crc = skip_lane(skip_lane(crc) ^ second) ^ third;
    }
    for (; size >= 8; size -= 8, bytes += 8)
        crc = add_word(crc, load_word(bytes));
    return add_by_table((uint32_t)crc, bytes, size);
}

CRC_TARGET static void prepare_instruction(void)
{
    for (uint32_t entry = 0; entry < 4 * 256; entry++) {
        uint64_t crc = (entry % 256) << (8 * (entry / 256));
        for (size_t i = 0; i < LANE_BYTES; i += 8)
            crc = add_word(crc, 0);
        after_lane[entry / 256][entry % 256] = (uint32_t)crc;
    }
    add_fastest = add_by_instruction;
}
#endif

static void prepare(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8; bit++)
            crc = (crc >> 1) ^ (crc & 1 ? POLYNOMIAL : 0);
        after_byte[byte] = crc;
    }
#ifdef CRC_TARGET
    if (has_instruction())
        prepare_instruction();
#endif
}

uint32_t nz_crc32c(const void *bytes, size_t size)
{
    pthread_once(&prepared, prepare);
    return ~add_fastest(UINT32_MAX, bytes, size);
}
