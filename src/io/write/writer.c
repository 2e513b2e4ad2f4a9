#include "io/write/writer.h"

#include "io/file/error.h"
#include "io/file/source.h"
#include "io/write/columns.h"
#include "io/write/format.h"

#include <math.h>
#include <string.h>

#define MOST_FORESEEN_ITEMS ((size_t)1 << 22)

struct nzio_writer {
    const nzio_write_format *format;
    void *state;
    nzio_output *output;
    char *path;
    nz_record layout; /* The first record, or a plain one till then. Its arrays are never read. */
    gboolean begun, has_frames;
    nz_geometry *geometry; /* Only if items need places. */
    nz_xyz *places;
    size_t room;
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
                              GError **error)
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
    writer->layout = (nz_record){NZ_RECORD_POINTS, .points.coords_type = NZ_COORDS_XY,
                                 .points.sample_type = NZ_SAMPLE_UINT8};
    return writer;
}

gboolean nzio_writer_set_geometry(nzio_writer *writer, const nz_settings *settings, GError **error)
{
    const nzio_write_format *format = writer->format;
    bool has_camera =
        nz_settings_get(settings, "intrinsics") || nz_settings_get(settings, "calibration");

    if (!format->is_cloud && !(format->holds_geometry && has_camera))
        return TRUE;
    nz_status status = nz_geometry_create(settings, &writer->geometry);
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
    const nz_summary list = entry->list;

    if (is_cloud && !writer->geometry && !nzio_writer_set_geometry(writer, NULL, error))
        return FALSE;
    if (!writer->geometry)
        return TRUE;
    if (!writer->places || list.count > writer->room) {
        /* Room for a full frame at once. Linux commits only the pages that are written. */
        size_t pixels = MAX((size_t)list.width * list.height, 1);
        writer->room = MIN(pixels, MAX(MOST_FORESEEN_ITEMS, 2 * (size_t)list.count));
        g_free(writer->places);
        writer->places = g_try_new(nz_xyz, writer->room);
    }
    if (!writer->places)
        return NZIO_FAIL(error, NZ_ERROR_MEMORY,
                         "cannot write %s: out of memory for the places of %u items", writer->path,
                         list.count);
    nz_status status =
        nz_geometry_convert(writer->geometry, entry->record->kind, &entry->record->points, 0,
                            list.count, writer->places, 0);
    if (status != NZ_OK)
        return NZIO_FAIL(error, status, "cannot write %s: %s", writer->path, nz_last_error());
    entry->units = nz_geometry_units(writer->geometry);
    entry->xyz = writer->places;
    for (size_t i = 0; is_cloud && i < list.count; i++)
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

/* If there is no room, the file is finished in that which the earlier frames took. */
static gboolean reserve(nzio_writer *writer, const nzio_entry *entry, GError **error)
{
    const nzio_write_format *format = writer->format;

    if (!format->reserve || !nzio_output_keeps_frames(writer->output) ||
        format->reserve(writer->state, entry, error))
        return TRUE;
    if (writer->has_frames && format->end(writer->state, writer->output, NULL)) {
        nzio_output_end_frame(writer->output, 0);
        nzio_output_keep_frames(writer->output, error);
    }
    return FALSE;
}

gboolean nzio_writer_add(nzio_writer *writer, const nz_record *record, GError **error)
{
    nzio_entry entry = {record, nz_record_summary(record), .file = writer->file};

    entry.is_truncated =
        entry.list.flags & NZ_POINTS_TRUNCATED || entry.list.total > entry.list.count;
    if (!locate(writer, &entry, error) || !begin_once(writer, &entry, error))
        return FALSE;

    const char *before = nzio_describe_items(&writer->layout);
    const char *now = nzio_describe_items(record);
    if (writer->format->fixed_columns && strcmp(before, now) != 0)
        return NZIO_FAIL(error, NZ_ERROR_DATA,
                         "cannot write %s: frame %" G_GUINT64_FORMAT " has %s, but earlier frames "
                         "have %s; only .jsonl and .nz can hold both",
                         writer->path, record->stamp.frame, now, before);
    if (!reserve(writer, &entry, error))
        return FALSE;
    writer->has_frames = TRUE;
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
    nz_geometry_destroy(writer->geometry);
    g_free(writer->places);
    g_free(writer->state);
    g_free(writer->path);
    g_free(writer);
    return kept;
}
