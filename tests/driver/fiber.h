/* Switching stacks in a few instructions. swapcontext() would make a system call each time. */
#ifndef NZ_TESTS_DRIVER_FIBER_H
#define NZ_TESTS_DRIVER_FIBER_H

/* A paused fiber is its stack pointer. */
typedef void *fiber;

/* `top` is aligned to 16 bytes, and `entry` never returns. */
fiber fiber_create(char *top, void (*entry)(void));

void fiber_switch(fiber *paused, fiber resumed);

#endif
