/* What may change between frames: the live settings, the tables and the reference. */
#include "lib/compactor/compactor.h"
#include "lib/rule/table.h"

#define CHUNK_SAMPLES 8192

nz_status nz_compactor_update(nz_compactor *compactor, const nz_settings *settings)
{
    NZ_REQUIRE(compactor);
    nz_selection selection = compactor->spec.selection;
    NZ_TRY(nz_selection_update(&selection, settings));
    pthread_mutex_lock(&compactor->state);
    compactor->selection = selection;
    pthread_mutex_unlock(&compactor->state);
    return NZ_OK;
}

void nz_compactor_restart(nz_compactor *compactor)
{
    pthread_mutex_lock(&compactor->state);
    compactor->restart = true;
    pthread_mutex_unlock(&compactor->state);
}

static nz_status borrow_table(nz_compactor *compactor, nz_table_id id, const nz_image *image)
{
    nz_view view;
    NZ_TRY(nz_view_of(image, nz_format_find(image->shape.format), 1, &view));
    NZ_TRY(
        compactor->backend->check_device_view(compactor->running, image, &view, nz_table_name(id)));
    compactor->tables[id] = nz_view_plane(&view, 0);
    return NZ_OK;
}

/* In pieces, so that no host mirror of the table is ever needed. */
static nz_status upload_table(const nz_gpu *gpu, const nz_table_reader *reader,
                              const nz_block *block)
{
    uint32_t chunk[CHUNK_SAMPLES];
    size_t size = nz_sample_size(reader->type);
    uint32_t samples = (uint32_t)(block->bytes / size);
    for (uint32_t first = 0; first < samples; first += CHUNK_SAMPLES) {
        uint32_t count = samples - first < CHUNK_SAMPLES ? samples - first : CHUNK_SAMPLES;
        nz_table_read(reader, first, count, (uint8_t *)chunk);
        NZ_TRY(nz_gpu_upload(gpu, block->device + first * size, chunk, count * size));
    }
    return NZ_OK;
}

nz_status nz_compactor_load_table(nz_compactor *compactor, nz_table_id id, const nz_image *image)
{
    const nz_spec *spec = &compactor->spec;
    if (spec->tables[id].on_device)
        return borrow_table(compactor, id, image);

    nz_table_reader reader;
    NZ_TRY(nz_table_open(spec, id, image, &reader));
    const nz_block *block = compactor->arena.parts[NZ_PART_TABLES + id].blocks;
    size_t size = nz_sample_size(reader.type);
    compactor->tables[id] = (nz_plane){
        .first = nz_block_address(block),
        .stride = (int64_t)(spec->shape.width * size),
        .step = (int32_t)size,
        .type = (uint8_t)reader.type,
    };
    if (!block->host)
        return upload_table(&compactor->arena.gpu, &reader, block);
    nz_table_read(&reader, 0, (uint32_t)(block->bytes / size), block->host);
    return NZ_OK;
}

static nz_status check_replacement(const nz_spec *spec, nz_table_id id, const nz_image *image)
{
    const char *name = nz_table_name(id);
    const nz_table_spec *planned = &spec->tables[id];
    if (!planned->type)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "the plan has no %s to replace; give one before the first frame", name);
    nz_table_spec offered;
    NZ_TRY(nz_table_describe(spec, id, image, &offered));
    if (offered.on_device != planned->on_device)
        return nz_fail(NZ_ERROR_ARGUMENT, "%s was planned in %s memory, and must stay there", name,
                       planned->on_device ? "device" : "host");
    if (offered.type != planned->type && !planned->on_device)
        return nz_fail(NZ_ERROR_ARGUMENT, "%s is %s, but was planned as %s; keep its type", name,
                       nz_sample_name(offered.type), nz_sample_name(planned->type));
    return NZ_OK;
}

nz_status nz_compactor_set_table(nz_compactor *compactor, const char *name, const nz_image *table)
{
    NZ_REQUIRE(compactor);
    NZ_REQUIRE(table);
    nz_table_id id;
    NZ_TRY(nz_table_find(name, &id));
    NZ_TRY(check_replacement(&compactor->spec, id, table));

    pthread_mutex_lock(&compactor->work);
    nz_compactor_land(compactor);
    nz_status status =
        compactor->backend->drain ? compactor->backend->drain(compactor->running) : NZ_OK;
    if (status == NZ_OK)
        status = nz_compactor_load_table(compactor, id, table);
    pthread_mutex_unlock(&compactor->work);
    return status;
}
