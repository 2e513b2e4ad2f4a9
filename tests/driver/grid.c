/*
 * A kernel's thread is a fiber. Each resident block has a system thread, whose thread-local
 * storage is its shared memory. They take turns, in a seeded order: blocks overtake each other as
 * on a GPU, yet a run repeats exactly and a busy machine is not left spinning.
 */
#include "grid.h"

#include "fiber.h"
#include "state.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>

enum {
    RESIDENT_BLOCKS = 6,
    MAX_THREADS = 1024,
    STACK_BYTES = 128 * 1024 + 320, /* The odd part spreads the stacks over the cache. */
    EXCHANGES_PER_TURN = 32,        /* A warp that wants more may be polling another block. */
    TURNS_PER_HANDOVER = 24,        /* on average */
};

typedef enum lane_state {
    AT_EXCHANGE = 1,
    AT_BARRIER = 2,
    EXITED = 4,
} lane_state;

typedef struct lane {
    fiber paused;
    lane_state state;
    uint64_t value;
} lane;

typedef struct resident {
    sem_t turn;
    bool has_work;
    char *stacks;
    fiber scheduler;
    lane lanes[MAX_THREADS];
    warp_values exchanged[MAX_THREADS / WARP_LANES];
} resident;

dim3 threadIdx, blockIdx, blockDim = {1, 1, 1}, gridDim = {1, 1, 1};

static resident residents[RESIDENT_BLOCKS], *running;
static sem_t grid_done;

static struct {
    const kernel_entry *kernel;
    const void *arguments;
    unsigned next_block, working;
} grid;

static unsigned random_below(unsigned limit)
{
    static uint64_t state;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(state >> 33) % limit;
}

/* Lanes */

/* Each lane hands over to the next, and the last of a warp to the scheduler. */
static void pause_lane(lane_state state)
{
    lane *self = &running->lanes[threadIdx.x++];
    bool last = threadIdx.x % WARP_LANES == 0 || threadIdx.x == blockDim.x;
    self->state = state;
    fiber_switch(&self->paused, last ? running->scheduler : self[1].paused);
}

static void lane_main(void)
{
    grid.kernel->run(grid.arguments);
    for (;;)
        pause_lane(EXITED);
}

const warp_values *warp_exchange(unsigned mask, uint64_t value)
{
    if (mask != UINT32_MAX)
        finding("unsupported", "%s uses the partial warp mask %#x", grid.kernel->name, mask);
    running->lanes[threadIdx.x].value = value;
    pause_lane(AT_EXCHANGE);
    return &running->exchanged[threadIdx.x / WARP_LANES];
}

void block_barrier(void)
{
    pause_lane(AT_BARRIER);
}

/* Warps */

/* Runs each lane up to its next wait, and returns what the warp waits for. */
static lane_state step_warp(resident *self, unsigned warp)
{
    unsigned first = warp * WARP_LANES, states = 0;
    const lane *lanes = &self->lanes[first];
    threadIdx.x = first;
    fiber_switch(&self->scheduler, lanes->paused);

    unsigned count = threadIdx.x - first;
    warp_values *values = &self->exchanged[warp];
    values->ballot = 0;
    for (unsigned i = 0; i < count; i++) {
        states |= lanes[i].state;
        values->of_lane[i] = lanes[i].value;
        values->ballot |= (unsigned)(lanes[i].value != 0) << i;
    }
    if (!(states & AT_EXCHANGE))
        return states & AT_BARRIER ? AT_BARRIER : EXITED;
    if (states != AT_EXCHANGE || count < WARP_LANES)
        finding("warp-mask", "in %s, part of a warp misses a vote or shuffle", grid.kernel->name);
    return AT_EXCHANGE;
}

/* Blocks */

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0) {
    }
}

static void wake_another(const resident *self)
{
    resident *next;
    do
        next = &residents[random_below(RESIDENT_BLOCKS)];
    while (next == self || !next->has_work);
    sem_post(&next->turn);
}

static void hand_over(resident *self)
{
    if (grid.working == 1)
        return;
    unsigned block = blockIdx.x;
    wake_another(self);
    wait_for(&self->turn);
    running = self;
    blockIdx.x = block;
}

static void run_block(resident *self)
{
    for (unsigned i = 0; i < blockDim.x; i++)
        self->lanes[i].paused = fiber_create(self->stacks + (i + 1UL) * STACK_BYTES, lane_main);

    unsigned warps = (blockDim.x + WARP_LANES - 1) / WARP_LANES;
    uint64_t alive = (1ULL << warps) - 1, ready = alive;
    while (alive) {
        unsigned warp = random_below(warps);
        while (!(ready >> warp & 1))
            warp = (warp + 1) % warps;
        lane_state state = AT_EXCHANGE;
        for (int i = 0; i < EXCHANGES_PER_TURN && state == AT_EXCHANGE; i++)
            state = step_warp(self, warp);

        uint64_t bit = 1ULL << warp;
        if ((state == AT_EXCHANGE && ready == bit) || random_below(TURNS_PER_HANDOVER) == 0)
            hand_over(self);
        alive &= state == EXITED ? ~bit : UINT64_MAX;
        ready &= state == AT_EXCHANGE ? UINT64_MAX : ~bit;
        if (!ready)
            ready = alive; /* Every warp that is left has reached the barrier. */
    }
}

/* Runs blocks until none is left to start, then passes the turn on for good. */
static void run_blocks(resident *self)
{
    running = self;
    while (grid.next_block < gridDim.x) {
        blockIdx.x = grid.next_block++;
        run_block(self);
    }
    self->has_work = false;
    if (--grid.working > 0)
        wake_another(self);
    else
        sem_post(&grid_done);
}

static void *resident_main(void *self)
{
    for (;;) {
        wait_for(&((resident *)self)->turn);
        run_blocks(self);
    }
    return NULL;
}

/* The launching thread is the first resident. */
static void start_residents(void)
{
    sem_init(&grid_done, 0, 0);
    for (int i = 0; i < RESIDENT_BLOCKS; i++) {
        resident *self = &residents[i];
        pthread_t thread;
        sem_init(&self->turn, 0, 0);
        self->stacks = mmap(NULL, (size_t)MAX_THREADS * STACK_BYTES, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
        if (self->stacks == MAP_FAILED ||
            (i > 0 && pthread_create(&thread, NULL, resident_main, self) != 0))
            finding("host", "no room for the threads of a block");
        madvise(self->stacks, (size_t)MAX_THREADS * STACK_BYTES, MADV_NOHUGEPAGE);
    }
}

void run_grid(const kernel_entry *kernel, const void *arguments, unsigned blocks, unsigned threads)
{
    if (!residents->stacks)
        start_residents();
    gridDim.x = blocks;
    blockDim.x = threads;
    grid.kernel = kernel;
    grid.arguments = arguments;
    grid.next_block = 0;
    grid.working = blocks < RESIDENT_BLOCKS ? blocks : RESIDENT_BLOCKS;
    for (unsigned i = 0; i < grid.working; i++)
        residents[i].has_work = true;
    run_blocks(residents);
    wait_for(&grid_done);
}
