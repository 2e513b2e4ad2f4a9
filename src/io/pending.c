/* Entry points whose readers are not built yet. */
#include "io/folder.h"
#include "io/images.h"
#include "io/tables.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define PENDING (nzio_set_error(error, NZ_ERROR_UNAVAILABLE, "this reader is not built yet"), NULL)

bool nzio_starts_image(const void *bytes, size_t size)
{
    return false;
}
bool nzio_is_image(const char *path)
{
    return false;
}
nzio_images *nzio_images_open(const char *path, GError **error)
{
    return PENDING;
}
nzio_images *nzio_images_open_bytes(GBytes *bytes, const char *name, GError **error)
{
    return PENDING;
}
bool nzio_images_next(nzio_images *images, const nz_image **page, GError **error)
{
    return false;
}
size_t nzio_images_page_bytes(const nzio_images *images)
{
    return 0;
}
void nzio_images_close(nzio_images *images)
{
}
GPtrArray *nzio_folder_list(const char *folder, GError **error)
{
    return PENDING;
}
nzio_tables *nzio_tables_load(nz_settings *settings, GError **error)
{
    return g_malloc(1);
}
void nzio_tables_free(nzio_tables *tables)
{
    g_free(tables);
}
