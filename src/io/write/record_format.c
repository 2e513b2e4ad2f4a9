/* .nz: the records themselves, each in one write. */
#include "io/file/error.h"
#include "io/write/format.h"

typedef struct staging {
    void *bytes;
    size_t capacity;
} staging;

static void clear_records(void *state)
{
    g_free(((staging *)state)->bytes);
}

static gboolean add_record(void *state, nzio_output *output, const nzio_entry *entry,
                           GError **error)
{
    staging *buffer = state;
    size_t size = nz_record_size(entry->record);

    if (size > buffer->capacity) {
        /* With room to spare, so that lists which creep upwards do not allocate each time. */
        clear_records(buffer);
        buffer->bytes = g_try_malloc(size + size / 2);
        buffer->capacity = buffer->bytes ? size + size / 2 : 0;
    }
    if (!buffer->bytes)
        return NZIO_FAIL(error, NZ_ERROR_MEMORY, "out of memory for a record of %zu bytes", size);

    nz_status status = nz_record_write(entry->record, buffer->bytes, buffer->capacity);
    if (status != NZ_OK)
        return NZIO_FAIL(error, status, "%s", nz_last_error());
    return nzio_output_write(output, buffer->bytes, size, error);
}

const nzio_write_format nzio_format_nz = {
    .extension = ".nz",
    .mode = NZIO_OUTPUT_RECORDING,
    .state_size = sizeof(staging),
    .add = add_record,
    .clear = clear_records,
};
