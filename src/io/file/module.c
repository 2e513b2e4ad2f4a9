#include "io/file/module.h"

#include <dlfcn.h>

const void *nzio_module_load(const char *name, GError **error)
{
    /* The modules lie beside libnonzero, wherever this code has been linked. */
    Dl_info library = {.dli_fname = "."};
    dladdr(nz_version(), &library);
    g_autofree char *folder = g_path_get_dirname(library.dli_fname);
    g_autofree char *path = g_strdup_printf("%s/nonzero/libnzio_%s.so", folder, name);

    void *module = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    const void *table = module ? dlsym(module, "nzio_module") : NULL;
    if (!table)
        nzio_set_error(error, NZ_ERROR_UNAVAILABLE, "a decoder does not load: %s; %s nonzero again",
                       dlerror(),
                       g_str_equal(name, "fits") ? "install libcfitsio-dev, and build" : "install");
    return table;
}
