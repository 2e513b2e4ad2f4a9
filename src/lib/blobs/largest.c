/* A heap of the largest blobs so far, with the least on top. qsort() would allocate. */
#include "lib/blobs/largest.h"

static void push(uint64_t *heap, uint32_t count, uint64_t key)
{
    uint32_t at = count;
    for (; at > 0 && heap[(at - 1) / 2] > key; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = key;
}

static void replace_top(uint64_t *heap, uint32_t count, uint64_t key)
{
    uint32_t at = 0;
    for (uint32_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1] < heap[child];
        if (heap[child] > key)
            break;
        heap[at] = heap[child];
    }
    heap[at] = key;
}

void nz_rank_by_area(nz_node *nodes, uint32_t node_count, uint32_t min_area, uint32_t max_area,
                     uint64_t *scratch, uint32_t room)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < node_count; i++) {
        const uint64_t area = nz_passing_area(&nodes[i], min_area, max_area), key = area << 32 | ~i;
        nodes[i].rank = NZ_LEFT_OUT;
        if (area > 0 && count < room)
            push(scratch, count++, key);
        else if (count > 0 && key > scratch[0])
            replace_top(scratch, count, key);
    }
    while (count-- > 0) {
        nodes[~(uint32_t)scratch[0]].rank = count;
        replace_top(scratch, count, scratch[count]);
    }
}
