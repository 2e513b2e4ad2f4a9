/*
 * The two DLPack destructors. They may run on any thread, while an exception unwinds, or after the
 * interpreter has gone, and a ctypes callback survives none of the last two. Python hands over its
 * own functions, so one build serves every version and needs no Python headers.
 */
#include <nonzero/status.h>

typedef struct python_api {
    int (*is_initialized)(void);
    int (*take_lock)(void);
    void (*give_lock)(int state);
    void (*drop_reference)(void *object);
    int (*capsule_is_named)(void *capsule, const char *name);
    void *(*capsule_pointer)(void *capsule, const char *name);
} python_api;

/* DLManagedTensor. Its manager is a Python object that owns the tensor and its memory. */
typedef struct managed_tensor {
    uint64_t description[6];
    void *manager;
    void (*deleter)(struct managed_tensor *self);
} managed_tensor;

NZ_API void nz_python_connect(const python_api *api);
NZ_API void nz_python_delete_tensor(managed_tensor *tensor);
NZ_API void nz_python_delete_capsule(void *capsule);

static python_api python;

void nz_python_connect(const python_api *api)
{
    python = *api;
}

void nz_python_delete_tensor(managed_tensor *tensor)
{
    if (!python.is_initialized())
        return;
    int state = python.take_lock();
    python.drop_reference(tensor->manager);
    python.give_lock(state);
}

/* A consumer renames the capsule, and the tensor is then its to delete. */
void nz_python_delete_capsule(void *capsule)
{
    if (python.capsule_is_named(capsule, "dltensor"))
        nz_python_delete_tensor(python.capsule_pointer(capsule, "dltensor"));
}
