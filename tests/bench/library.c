/* nonzero, through its public interface. */
#include "method.h"

#include <stdlib.h>

typedef struct library {
    bench_method method;
    nz_compactor *compactor;
    nz_list *list;
    nz_image image;
    nz_processor *processor; /* for blobs, in place of those two */
    const nz_record *record;
    nz_points answer;
} library;

static bool run_library(bench_method *method, const void *frame)
{
    library *l = (library *)method;
    l->image.planes[0] = frame;
    l->image.planes[1] =
        (const char *)frame + l->image.strides[0] * (ptrdiff_t)l->image.shape.height;
    if (l->processor)
        return nz_process(l->processor, &l->image, NULL, &l->record) == NZ_OK;
    return nz_compact(l->compactor, &l->image, l->list) == NZ_OK;
}

static const nz_points *library_points(bench_method *method)
{
    library *l = (library *)method;
    if (!l->processor)
        return nz_list_points(l->list);
    const nz_blob_list *found = &l->record->blobs;
    l->answer = (nz_points){.values = found->items, found->count, found->total};
    return &l->answer;
}

static void close_library(bench_method *method)
{
    library *l = (library *)method;
    nz_processor_destroy(l->processor);
    nz_list_release(l->list);
    nz_compactor_destroy(l->compactor);
    free(l);
}

static bool start(library *l, const char *const *words, const void *table, bool finds_blobs)
{
    nz_image view = {{"GRAY8", l->image.shape.width, l->image.shape.height}, {table}};
    nz_settings *settings = NULL;
    nz_status status = nz_settings_create(&settings);
    for (; status == NZ_OK && words[0]; words += 2)
        status = *words[1] ? nz_settings_set(settings, words[0], words[1])
                           : nz_settings_set_table(settings, words[0], &view);
    if (status == NZ_OK)
        status = finds_blobs ? nz_processor_create(settings, NZ_RECORD_BLOBS, &l->processor)
                             : nz_compactor_create(&l->image.shape, settings, &l->compactor);
    nz_settings_destroy(settings);
    return status == NZ_OK && (finds_blobs || nz_list_acquire(l->compactor, &l->list) == NZ_OK);
}

bench_method *bench_open_library(const nz_shape *shape, size_t stride, const char *const *settings,
                                 const void *table, bool finds_blobs)
{
    library *l = calloc(1, sizeof *l);
    if (!l)
        return NULL;
    l->method = (bench_method){run_library, library_points, close_library};
    l->image = (nz_image){.shape = *shape, .strides = {(ptrdiff_t)stride}};
    if (start(l, settings, table, finds_blobs))
        return &l->method;
    close_library(&l->method);
    return NULL;
}

nz_status bench_update_library(bench_method *method, const char *const *settings)
{
    nz_settings *live = NULL;
    nz_status status = nz_settings_create(&live);
    for (; status == NZ_OK && settings[0]; settings += 2)
        status = nz_settings_set(live, settings[0], settings[1]);
    if (status == NZ_OK)
        status = nz_compactor_update(((library *)method)->compactor, live);
    nz_settings_destroy(live);
    return status;
}
