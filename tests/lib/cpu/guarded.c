#include "guarded.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define MOST_MAPPINGS 64

static struct {
    void *start;
    size_t bytes;
} mappings[MOST_MAPPINGS];
static size_t mapping_count;

static void require(bool condition)
{
    if (!condition) {
        perror("cannot map guarded memory");
        abort();
    }
}

uint8_t *guarded_rows(size_t bytes, size_t count, bool at_end, int64_t *stride)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t open = (bytes + page - 1) / page * page, total = page + count * (open + page);
    uint8_t *start =
        mmap(NULL, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(start != MAP_FAILED && mapping_count < MOST_MAPPINGS);
    mappings[mapping_count].start = start;
    mappings[mapping_count++].bytes = total;
    for (size_t i = 0; i < count && open; i++)
        require(mprotect(start + page + i * (open + page), open, PROT_READ | PROT_WRITE) == 0);
    *stride = (int64_t)(open + page);
    return start + page + (at_end ? open - bytes : 0);
}

uint8_t *guarded_bytes(size_t bytes, bool at_end)
{
    int64_t stride;
    return guarded_rows(bytes, 1, at_end, &stride);
}

void guarded_free_all(void)
{
    for (; mapping_count; mapping_count--)
        munmap(mappings[mapping_count - 1].start, mappings[mapping_count - 1].bytes);
}
