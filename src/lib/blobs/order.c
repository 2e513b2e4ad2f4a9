#include "lib/blobs/order.h"

/* On a root's link, once that has become its slot. No run has so high an index. */
#define RANKED 0x80000000U

uint32_t nz_order_by_place(nz_nodes nodes, nz_area_filter filter)
{
    uint32_t total = 0;
    for (uint32_t i = 0; i < nodes.count; i++) {
        const uint32_t root = nodes.links[i], passes = nz_area_passes(filter, nodes.areas[i]);
        nodes.slots[i] = total | (passes - 1); /* which a root then reads back */
        nodes.slots[i] = nodes.slots[root];
        total += passes;
    }
    return total;
}

/* A heap of the largest blobs so far, with the least on top. qsort() would allocate. */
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

uint32_t nz_order_by_area(nz_nodes nodes, nz_area_filter filter, uint64_t *scratch, uint32_t room)
{
    uint32_t count = 0, total = 0;
    for (uint32_t i = 0; i < nodes.count; i++) {
        const bool passes = nz_area_passes(filter, nodes.areas[i]);
        const uint64_t key = (uint64_t)(passes ? nodes.areas[i] : 0) << 32 | ~i;
        total += passes;
        if (passes && count < room)
            push(scratch, count++, key);
        else if (count > 0 && key > scratch[0])
            replace_top(scratch, count, key);
    }
    while (count-- > 0) {
        nodes.links[~(uint32_t)scratch[0]] = RANKED | count;
        replace_top(scratch, count, scratch[count]);
    }
    for (uint32_t i = 0; i < nodes.count; i++) {
        const uint32_t link = nodes.links[i];
        nodes.slots[i] = link & RANKED ? link - RANKED
                         : link == i   ? NZ_LEFT_OUT
                                       : nodes.slots[link];
    }
    return total;
}
