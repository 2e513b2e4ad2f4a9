#include "plugins/memory/nvmm_libraries.h"

#include "io/file/error.h"

#include <dlfcn.h>
#include <string.h>

NvmmFunctions gst_nz_nvmm;

static const struct {
    const char *library, *name;
    void *member;
} functions[] = {
#define NVMM_ENTRY(library, result, name, parameters) {library, #name, &gst_nz_nvmm.name},
    NVMM_FUNCTIONS(NVMM_ENTRY)
#undef NVMM_ENTRY
};

static gboolean find_functions(const char *library, GError **error)
{
    /* There need be no link by a shorter name. It is never closed, as buffers outlive elements. */
    g_autofree char *file = g_strdup_printf("lib%s.so.1.0.0", library);
    void *handle = dlopen(file, RTLD_LAZY | RTLD_LOCAL);

    if (!handle)
        return NZIO_FAIL(error, NZ_ERROR_UNAVAILABLE,
                         "NVMM frames need JetPack's lib%s (%s); in a container, use NVIDIA's "
                         "runtime, or put nvvidconv ! video/x-raw before this element",
                         library, dlerror());
    for (gsize i = 0; i < G_N_ELEMENTS(functions); i++) {
        if (strcmp(functions[i].library, library) != 0)
            continue;
        void *address = dlsym(handle, functions[i].name);
        memcpy(functions[i].member, &address, sizeof address);
    }
    return TRUE;
}

gboolean gst_nz_nvmm_load(const char *library, GError **error)
{
    static GMutex lock;
    static GSList *loaded;

    g_mutex_lock(&lock);
    gboolean ready = g_slist_find_custom(loaded, library, (GCompareFunc)strcmp) != NULL;
    if (!ready && (ready = find_functions(library, error)))
        loaded = g_slist_prepend(loaded, (gpointer)library);
    g_mutex_unlock(&lock);
    return ready;
}
