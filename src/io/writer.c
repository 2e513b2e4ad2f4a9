#include "io/writer.h"

#include "io/columns.h"
#include "io/error.h"
#include "io/npy_header.h"
#include "io/source.h"
#include "io/write_format.h"

#include <string.h>

struct nz_writer {
    const nz_write_format *format;
    void *state;
    nz_output *output;
    char *path;
    nz_record layout; /* The expected record, then the first. Its arrays are never read. */
    gboolean begun;
};

static const nz_write_format *find_format(const char *path, GError **error)
{
    static const nz_write_format *const formats[] = {
        &nz_format_nz, &nz_format_csv, &nz_format_jsonl, &nz_format_npz, &nz_format_npy};

    if (strcmp(path, "-") == 0)
        return &nz_format_csv;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (nzio_has_extension(path, formats[i]->extension))
            return formats[i];
    nzio_set_error(error, NZ_ERROR_ARGUMENT,
                   "cannot tell which format to write to %s: end the name in .nz, .csv, .jsonl, "
                   ".npz or .npy, or give - for CSV on standard output",
                   path);
    return NULL;
}

gboolean nz_writer_check_name(const char *path, GError **error)
{
    return find_format(path, error) != NULL;
}

nz_writer *nz_writer_open(const char *path, const char *const *inputs, const nz_record *expected,
                          GError **error)
{
    const nz_write_format *format = find_format(path, error);
    nz_output *output = format ? nz_output_open(path, inputs, format->mode, error) : NULL;

    if (!output)
        return NULL;

    nz_writer *writer = g_new0(nz_writer, 1);
    writer->format = format;
    writer->state = g_malloc0(format->state_size);
    writer->output = output;
    writer->path = g_strdup(path);
    writer->layout.kind = NZ_RECORD_POINTS;
    writer->layout.points.coords_type = NZ_COORDS_XY;
    if (expected)
        writer->layout = *expected;
    if (writer->layout.points.sample_type == 0)
        writer->layout.points.sample_type = NZ_SAMPLE_UINT8;
    return writer;
}

static gboolean begin_once(nz_writer *writer, const nz_record *record, GError **error)
{
    if (writer->begun)
        return TRUE;
    writer->begun = TRUE;
    writer->layout = *record;
    return !writer->format->begin ||
           writer->format->begin(writer->state, writer->output, record, error);
}

gboolean nz_writer_add(nz_writer *writer, const nz_record *record, GError **error)
{
    if (!begin_once(writer, record, error))
        return FALSE;

    const char *before = nz_describe_items(&writer->layout);
    const char *now = nz_describe_items(record);
    if (writer->format->fixed_columns && strcmp(before, now) != 0)
        return NZIO_FAIL(error, NZ_ERROR_DATA,
                         "cannot write %s: frame %" G_GUINT64_FORMAT " has %s, but earlier frames "
                         "have %s; only .jsonl and .nz can hold both",
                         writer->path, record->stamp.frame, now, before);
    return writer->format->add(writer->state, writer->output, record, error);
}

char *nz_writer_spare_earlier(nz_writer *writer)
{
    return nz_output_spare_earlier(writer->output);
}

gboolean nz_writer_close(nz_writer *writer, GError **error)
{
    gboolean done =
        begin_once(writer, &writer->layout, error) &&
        (!writer->format->end || writer->format->end(writer->state, writer->output, error)) &&
        nz_output_close(g_steal_pointer(&writer->output), error);

    g_free(nz_writer_abandon(writer));
    return done;
}

char *nz_writer_abandon(nz_writer *writer)
{
    if (!writer)
        return NULL;

    char *kept = nz_output_abandon(writer->output);
    if (writer->format->clear)
        writer->format->clear(writer->state);
    g_free(writer->state);
    g_free(writer->path);
    g_free(writer);
    return kept;
}

gboolean nz_npy_save(const char *path, const char *const *inputs, const char *descr,
                     const uint64_t *shape, size_t rank, const void *data, GError **error)
{
    nz_output *output = nz_output_open(path, inputs, NZ_OUTPUT_WHOLE, error);

    if (!output)
        return FALSE;

    g_autoptr(GString) header = nz_npy_header(descr, shape, rank);
    size_t size = g_ascii_strtoull(descr + strlen("<f"), NULL, 10);
    for (size_t i = 0; i < rank; i++)
        size *= shape[i];
    if (nz_output_write(output, header->str, header->len, error) &&
        nz_output_write(output, data, size, error))
        return nz_output_close(output, error);
    g_free(nz_output_abandon(output));
    return FALSE;
}
