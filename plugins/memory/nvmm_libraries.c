#include "plugins/memory/nvmm_libraries.h"

#include "io/file/error.h"

#include <dlfcn.h>

NvmmFunctions gst_nz_nvmm;

static gboolean find_functions(NvmmLibrary library, GError **error)
{
    static const char *const names[] = {"nvbuf_utils", "nvbufsurface", "nvbufsurftransform"};
    /* There need be no link by a shorter name. It is never closed, as buffers outlive elements. */
    g_autofree char *file = g_strdup_printf("lib%s.so.1.0.0", names[library]);
    void *handle = dlopen(file, RTLD_LAZY | RTLD_LOCAL);

    if (!handle)
        return NZIO_FAIL(error, NZ_ERROR_UNAVAILABLE,
                         "NVMM frames need JetPack's lib%s (%s); in a container, use NVIDIA's "
                         "runtime, or put nvvidconv ! video/x-raw before this element",
                         names[library], dlerror());
#define NVMM_FIND(owner, result, name, parameters)                                                 \
    if (library == (owner))                                                                        \
        gst_nz_nvmm.name = dlsym(handle, #name);
    NVMM_FUNCTIONS(NVMM_FIND)
    return TRUE;
}

gboolean gst_nz_nvmm_load(NvmmLibrary library, GError **error)
{
    static GMutex lock;
    static gboolean loaded[NVMM_LIBRARIES];

    g_mutex_lock(&lock);
    gboolean ready = loaded[library] = loaded[library] || find_functions(library, error);
    g_mutex_unlock(&lock);
    return ready;
}
