/* What may change between frames: the live settings, the tables and the back end. */
#include "lib/compactor/compactor.h"
#include "lib/rule/pixel.h"
#include "lib/rule/table.h"

#define CHUNK_BYTES 32768

nz_status nz_compactor_update(nz_compactor *compactor, const nz_settings *settings)
{
    NZ_REQUIRE(compactor);
    nz_host_rule host_rule = compactor->spec.host_rule;
    NZ_TRY(nz_host_rule_update(&host_rule, settings));
    pthread_mutex_lock(&compactor->state);
    compactor->host_rule = host_rule;
    pthread_mutex_unlock(&compactor->state);
    return NZ_OK;
}

nz_status nz_compactor_take_history(nz_compactor *compactor, const nz_compactor *from)
{
    const nz_rule *rule = &from->spec.host_rule.rule;
    if (!nz_has_history(rule) || from->restart)
        return NZ_OK;
    const uint8_t *row = from->arena.parts[NZ_PART_HISTORY].blocks[from->history_side].host;
    const nz_block *block = compactor->arena.parts[NZ_PART_HISTORY].blocks;
    uint8_t *to = block->device;
    size_t pitch = block->bytes / nz_history_size(rule) / rule->height; /* The GPU pads rows. */
    for (size_t plane = 0, size; (size = nz_history_plane_size(rule, (uint32_t)plane)); plane++) {
        for (uint32_t y = 0; y < rule->height; y++) {
            NZ_TRY(nz_gpu_upload(&compactor->arena.gpu, to, row, rule->width * size));
            row += rule->width * size;
            to += pitch * size;
        }
    }
    compactor->restart = false;
    return NZ_OK;
}

static nz_status load_device_table(nz_compactor *compactor, nz_table_id id, const nz_image *image,
                                   const nz_block *block)
{
    const nz_backend *backend = compactor->backend;
    nz_view view;
    NZ_TRY(nz_view_of(image, nz_format_find(image->shape.format), 1, &view));
    NZ_TRY(backend->check_device_view(compactor->running, image, &view, nz_table_name(id)));
    nz_plane plane = nz_view_plane(&view, 0);
    NZ_TRY(backend->take_device_table(compactor->running, image, &plane, block));
    if (!block)
        compactor->tables[id] = plane;
    return NZ_OK;
}

/* What must be converted goes in pieces, so that no host mirror of the table is ever needed. */
static nz_status upload_table(const nz_gpu *gpu, const nz_table_reader *reader,
                              const nz_block *block)
{
    if (nz_table_as_held(reader))
        return nz_gpu_upload(gpu, block->device, nz_table_as_held(reader), block->bytes);
    uint32_t chunk[CHUNK_BYTES / sizeof(uint32_t)];
    size_t size = nz_sample_size(reader->type);
    for (size_t done = 0; done < block->bytes; done += CHUNK_BYTES) {
        size_t bytes = block->bytes - done < CHUNK_BYTES ? block->bytes - done : CHUNK_BYTES;
        nz_table_read(reader, (uint32_t)(done / size), (uint32_t)(bytes / size), (uint8_t *)chunk);
        NZ_TRY(nz_gpu_upload(gpu, block->device + done, chunk, bytes));
    }
    return NZ_OK;
}

nz_status nz_compactor_load_table(nz_compactor *compactor, nz_table_id id, const nz_image *image)
{
    const nz_spec *spec = &compactor->spec;
    if (spec->tables[id].on_device)
        return load_device_table(compactor, id, image, NULL);
    const nz_block *block = compactor->arena.parts[NZ_PART_TABLES + id].blocks;
    compactor->tables[id] = nz_plane_in_block(spec, block, spec->tables[id].type);
    if (image->shape.flags & NZ_SHAPE_ON_DEVICE)
        return load_device_table(compactor, id, image, block);

    nz_table_reader reader;
    NZ_TRY(nz_table_open(spec, id, image, &reader));
    if (!block->host)
        return upload_table(&compactor->arena.gpu, &reader, block);
    nz_table_read(&reader, 0, reader.width * reader.height, block->host);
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
        return nz_fail(NZ_ERROR_ARGUMENT, "%s was planned in %s memory, and must stay there%s",
                       name, planned->on_device ? "device" : "host",
                       id == NZ_TABLE_MASK ? "; with stretch-mask it may come from either" : "");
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
