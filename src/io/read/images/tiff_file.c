#include "io/read/images/tiff_file.h"

#include <stdio.h>
#include <string.h>

/* Before libtiff 4.5 a process has one pair of handlers, so ours pass on what is not ours. */
static _Thread_local nzio_tiff_file *listener;
static TIFFErrorHandler other_error_handler;
static TIFFErrorHandler other_warning_handler;

G_GNUC_PRINTF(2, 0) static void on_error(const char *module, const char *format, va_list arguments)
{
    if (!listener && other_error_handler)
        other_error_handler(module, format, arguments);
    else if (listener && !listener->fault[0])
        g_vsnprintf(listener->fault, sizeof listener->fault, format, arguments);
}

/* These decoders only warn when they make up pixels. */
static bool warns_of_damage(const char *module)
{
    return module && (strcmp(module, "JPEGLib") == 0 || g_str_has_prefix(module, "Fax") ||
                      strcmp(module, "PackBitsDecode") == 0);
}

G_GNUC_PRINTF(2, 0)
static void on_warning(const char *module, const char *format, va_list arguments)
{
    if (!listener && other_warning_handler)
        other_warning_handler(module, format, arguments);
    else if (listener && warns_of_damage(module))
        on_error(module, format, arguments);
}

static void *install_handlers(void *unused)
{
    other_error_handler = TIFFSetErrorHandler(on_error);
    other_warning_handler = TIFFSetWarningHandler(on_warning);
    return unused;
}

void nzio_tiff_listen(nzio_tiff_file *file)
{
    static GOnce installed = G_ONCE_INIT;
    g_once(&installed, install_handlers, NULL);
    listener = file;
}

static tmsize_t on_read(thandle_t handle, void *bytes, tmsize_t wanted)
{
    nzio_tiff_file *file = handle;
    size_t size = file->offset < file->size
                      ? nzio_source_read(file->source, file->start + file->shift + file->offset,
                                         bytes, (size_t)wanted, (size_t)wanted)
                      : 0;
    file->read_past_end |= size < (size_t)wanted;
    file->offset += size;
    return (tmsize_t)size;
}

static toff_t on_seek(thandle_t handle, toff_t offset, int whence)
{
    nzio_tiff_file *file = handle;
    if (whence != SEEK_SET)
        offset += whence == SEEK_CUR ? file->offset : file->size;
    file->offset = offset;
    return offset;
}

static int on_close(thandle_t handle G_GNUC_UNUSED)
{
    return 0;
}

static toff_t on_size(thandle_t handle)
{
    return ((nzio_tiff_file *)handle)->size;
}

bool nzio_tiff_open(nzio_tiff_file *file, GError **error)
{
    if (file->source->is_pipe && !nzio_source_load(file->source, false, error))
        return false;
    file->size = file->source->size - file->start;
    /* Nothing is written. "m" sends every read through on_read(), which notices a truncation that
     * libtiff forgives. */
    file->tiff = TIFFClientOpen("TIFF", "rm", file, on_read, on_read, on_seek, on_close, on_size,
                                NULL, NULL);
    return file->tiff || nzio_tiff_fail(file, error);
}

bool nzio_tiff_fail(const nzio_tiff_file *file, GError **error)
{
    if (file->read_past_end)
        return NZIO_FAIL(error, NZ_ERROR_INCOMPLETE, "the TIFF is truncated");
    return NZIO_FAIL(error, NZ_ERROR_DATA, "damaged or unsupported TIFF: %s",
                     file->fault[0] ? file->fault : "its directory does not match its data");
}

uint16_t nzio_tiff_short(TIFF *tiff, uint32_t tag)
{
    uint16_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

uint32_t nzio_tiff_long(TIFF *tiff, uint32_t tag)
{
    uint32_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}
