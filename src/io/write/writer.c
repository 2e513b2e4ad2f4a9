#include "io/write/writer.h"

#include "io/file/error.h"
#include "io/file/source.h"
#include "io/write/columns.h"
#include "io/write/format.h"
#include "io/write/locator.h"
#include "io/write/npy_header.h"

#include <math.h>
#include <string.h>

struct nzio_writer {
    const nzio_write_format *format;
    void *state;
    nzio_output *output;
    char *path;
    nz_record layout; /* The expected record, then the first. Its arrays are never read. */
    gboolean begun;
    nzio_locator locator; /* It has a geometry only if items need places. */
    const char *file;
    uint64_t left_out;
};

static const nzio_write_format *find_format(const char *path, const char *name, GError **error)
{
    static const nzio_write_format *const formats[] = {&nzio_format_nz,    &nzio_format_csv,
                                                       &nzio_format_jsonl, &nzio_format_npz,
                                                       &nzio_format_npy,   &nzio_format_ply};

    if (!name && strcmp(path, "-") == 0)
        return &nzio_format_csv;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (name ? strcmp(name, formats[i]->extension + 1) == 0
                 : nzio_has_extension(path, formats[i]->extension))
            return formats[i];
    nzio_set_error(error, NZ_ERROR_ARGUMENT,
                   "cannot tell which format to write to %s: end the name in .nz, .csv, .jsonl, "
                   ".npz, .npy or .ply, give --format, or give - for CSV on standard output",
                   path);
    return NULL;
}

gboolean nzio_writer_check_name(const char *path, const char *format, GError **error)
{
    return find_format(path, format, error) != NULL;
}

gboolean nzio_writer_holds_geometry(const char *path, const char *format)
{
    const nzio_write_format *found = find_format(path, format, NULL);

    return found && found->holds_geometry;
}

gboolean nzio_writer_holds_file_names(const char *path, const char *format)
{
    const nzio_write_format *found = find_format(path, format, NULL);

    return found && found->holds_file_names;
}

nzio_writer *nzio_writer_open(const char *path, const char *format_name, const char *const *inputs,
                              const nz_record *expected, GError **error)
{
    const nzio_write_format *format = find_format(path, format_name, error);
    nzio_output *output = format ? nzio_output_open(path, inputs, format->mode, error) : NULL;

    if (!output)
        return NULL;

    nzio_writer *writer = g_new0(nzio_writer, 1);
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

gboolean nzio_writer_set_geometry(nzio_writer *writer, const nz_settings *settings, GError **error)
{
    const nzio_write_format *format = writer->format;

    if (!format->is_cloud && !(format->holds_geometry && nz_settings_get(settings, "intrinsics")))
        return TRUE;
    nz_status status = nz_geometry_create(settings, &writer->locator.geometry);
    return status == NZ_OK || NZIO_FAIL(error, status, "%s", nz_last_error());
}

void nzio_writer_name_file(nzio_writer *writer, const char *name)
{
    writer->file = name;
}

uint64_t nzio_writer_left_out(const nzio_writer *writer)
{
    return writer->left_out;
}

static gboolean locate(nzio_writer *writer, nzio_entry *entry, GError **error)
{
    const gboolean is_cloud = writer->format->is_cloud;

    if (is_cloud && !writer->locator.geometry && !nzio_writer_set_geometry(writer, NULL, error))
        return FALSE;
    if (!writer->locator.geometry)
        return TRUE;
    if (!nzio_locate(&writer->locator, entry, error)) {
        g_prefix_error(error, "cannot write %s: ", writer->path);
        return FALSE;
    }
    for (size_t i = 0; is_cloud && i < entry->record->points.count; i++)
        writer->left_out += isnan(entry->xyz[i].x) != 0;
    return TRUE;
}

static gboolean begin_once(nzio_writer *writer, const nzio_entry *entry, GError **error)
{
    if (writer->begun)
        return TRUE;
    writer->begun = TRUE;
    writer->layout = *entry->record;
    return !writer->format->begin ||
           writer->format->begin(writer->state, writer->output, entry, error);
}

gboolean nzio_writer_add(nzio_writer *writer, const nz_record *record, GError **error)
{
    nzio_entry entry = {record, .file = writer->file};

    if (!locate(writer, &entry, error) || !begin_once(writer, &entry, error))
        return FALSE;

    const char *before = nzio_describe_items(&writer->layout);
    const char *now = nzio_describe_items(record);
    if (writer->format->fixed_columns && strcmp(before, now) != 0)
        return NZIO_FAIL(error, NZ_ERROR_DATA,
                         "cannot write %s: frame %" G_GUINT64_FORMAT " has %s, but earlier frames "
                         "have %s; only .jsonl and .nz can hold both",
                         writer->path, record->stamp.frame, now, before);
    return writer->format->add(writer->state, writer->output, &entry, error);
}

char *nzio_writer_spare_earlier(nzio_writer *writer)
{
    return nzio_output_spare_earlier(writer->output);
}

gboolean nzio_writer_close(nzio_writer *writer, GError **error)
{
    gboolean done =
        begin_once(writer, &(nzio_entry){&writer->layout}, error) &&
        (!writer->format->end || writer->format->end(writer->state, writer->output, error)) &&
        nzio_output_close(g_steal_pointer(&writer->output), error);

    g_free(nzio_writer_abandon(writer));
    return done;
}

char *nzio_writer_abandon(nzio_writer *writer)
{
    if (!writer)
        return NULL;

    char *kept = nzio_output_abandon(writer->output);
    if (writer->format->clear)
        writer->format->clear(writer->state);
    nzio_locator_clear(&writer->locator);
    g_free(writer->state);
    g_free(writer->path);
    g_free(writer);
    return kept;
}

gboolean nzio_npy_save(const char *path, const char *const *inputs, const char *descr,
                       const uint64_t *shape, size_t rank, const void *data, GError **error)
{
    nzio_output *output = nzio_output_open(path, inputs, NZIO_OUTPUT_WHOLE, error);

    if (!output)
        return FALSE;

    g_autoptr(GString) header = nzio_npy_header(descr, shape, rank);
    size_t size = g_ascii_strtoull(descr + strlen("<f"), NULL, 10);
    for (size_t i = 0; i < rank; i++)
        size *= shape[i];
    if (nzio_output_write(output, header->str, header->len, error) &&
        nzio_output_write(output, data, size, error))
        return nzio_output_close(output, error);
    g_free(nzio_output_abandon(output));
    return FALSE;
}
