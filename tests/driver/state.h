/* What the parts of the stand-in share. One lock covers it all, and work runs as it is queued. */
#ifndef NZ_TESTS_DRIVER_STATE_H
#define NZ_TESTS_DRIVER_STATE_H

#include "lib/gpu/driver.h"
#include "stand_in.h"

/* The library's own table gives each function its signature and its exported name. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are a name and a parameter list
#define DECLARE(name, suffix, parameters) NZ_API CUresult name parameters __asm__(#name suffix);
NZ_DRIVER_FUNCTIONS(DECLARE)
NZ_EGL_FUNCTIONS(DECLARE)
#undef DECLARE

enum {
    INVALID_VALUE = 1,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    NO_BINARY_FOR_GPU = 209,
    NOT_FOUND = 500,
    UNKNOWN = 999,
};

typedef struct device_model {
    const char *key, *name;
    int driver_version, major, minor, multiprocessors;
    bool integrated, concurrent_managed_access;
    CUresult init_result, load_result;
} device_model;

struct CUstream_st {
    bool busy; /* It has had work since it was last synchronised. */
};

static inline void set_busy(CUstream stream, bool busy)
{
    if ((uintptr_t)stream > 2) /* 0, 1 and 2 name the default streams */
        stream->busy = busy;
}

/* Notes a launch or a copy. */
void give_work(CUstream stream);

extern const device_model *model;
extern long live_objects;
extern stand_in_costs costs;

typedef enum call_kind {
    NEEDS_NOTHING,
    NEEDS_CONTEXT, /* and returns a sticky error */
    GIVES_BACK,    /* needs a context, and does its work even when it returns an error */
} call_kind;

/* Takes the lock, counts the call, and returns the error that it must give, if any. */
CUresult begin_call(const char *function, call_kind kind);
void end_call(const CUresult *result);

#define BEGIN(kind)                                                                                \
    __attribute__((cleanup(end_call), unused)) const CUresult result = begin_call(__func__, kind)
#define ENTER(kind)                                                                                \
    BEGIN(kind);                                                                                   \
    if (result != CUDA_SUCCESS)                                                                    \
    return result

bool context_is_current(void);

__attribute__((noreturn, format(printf, 2, 3))) void finding(const char *kind, const char *format,
                                                             ...);

/* Lets a kernel at memory. `arguments` is searched for managed memory that it must not use. */
void memory_begin_kernel(CUstream stream, const void *arguments, size_t bytes);
/* Under ASan, poisons exactly what the CPU must not touch now. */
void memory_guard(void);
void memory_forget_stream(CUstream stream);

#endif
