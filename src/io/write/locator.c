#include "io/write/locator.h"

#include "io/file/error.h"

#define MOST_FORESEEN_ITEMS ((size_t)1 << 22)

/* Takes room for a full frame at once. Linux commits only the pages that are written. */
static gboolean make_room(nzio_locator *locator, const nz_points *list)
{
    if (locator->xyz && list->count <= locator->room)
        return TRUE;

    size_t pixels = MAX((size_t)list->width * list->height, 1);
    g_free(locator->xyz);
    locator->room = MIN(pixels, MAX(MOST_FORESEEN_ITEMS, 2 * (size_t)list->count));
    locator->xyz = g_try_new(nz_xyz, locator->room);
    return locator->xyz != NULL;
}

gboolean nzio_locate(nzio_locator *locator, nzio_entry *entry, GError **error)
{
    const nz_points *list = &entry->record->points;

    if (!make_room(locator, list))
        return NZIO_FAIL(error, NZ_ERROR_MEMORY, "out of memory for the places of %u items",
                         list->count);
    nz_status status = nz_geometry_convert(locator->geometry, entry->record->kind, list, 0,
                                           list->count, locator->xyz, 0);
    entry->units = nz_geometry_units(locator->geometry);
    entry->xyz = locator->xyz;
    return status == NZ_OK || NZIO_FAIL(error, status, "%s", nz_last_error());
}

void nzio_locator_clear(nzio_locator *locator)
{
    nz_geometry_destroy(locator->geometry);
    g_free(locator->xyz);
}
