#include "fiber.h"

#include <string.h>

#if defined(__x86_64__)
/* Six registers, where to resume, and the empty return address that ends a backtrace. */
enum {
    FRAME_BYTES = 64,
    RESUME_OFFSET = 48
};
#define SWITCH                                                                                     \
    "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"                           \
    "mov %rsp, (%rdi); mov %rsi, %rsp\n"                                                           \
    "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret\n"
#elif defined(__aarch64__)
enum {
    FRAME_BYTES = 160,
    RESUME_OFFSET = 8
};
#define EACH_PAIR(op)                                                                              \
    op " x29, x30, [sp]\n" op " x19, x20, [sp, 16]\n" op " x21, x22, [sp, 32]\n" op                \
       " x23, x24, [sp, 48]\n" op " x25, x26, [sp, 64]\n" op " x27, x28, [sp, 80]\n" op            \
       " d8, d9, [sp, 96]\n" op " d10, d11, [sp, 112]\n" op " d12, d13, [sp, 128]\n" op            \
       " d14, d15, [sp, 144]\n"
#define SAVE "sub sp, sp, 160\n" EACH_PAIR("stp")
#define RESTORE EACH_PAIR("ldp") "add sp, sp, 160\n"
#define SWITCH SAVE "mov x2, sp; str x2, [x0]; mov sp, x1\n" RESTORE "ret\n"
#else
#error "The stand-in driver runs on x86-64 and aarch64"
#endif

__asm__(".pushsection .text; .globl fiber_switch; .hidden fiber_switch; .balign 16\n"
        "fiber_switch:\n" SWITCH ".popsection\n");

fiber fiber_create(char *top, void (*entry)(void))
{
    char *frame = top - FRAME_BYTES;
    memset(frame, 0, FRAME_BYTES);
    memcpy(frame + RESUME_OFFSET, &entry, sizeof entry);
    return frame;
}
