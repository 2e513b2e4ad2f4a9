#include "io/read/samples/reading.h"

nzio_reading nzio_reading_of(const nzio_reading *reading, const char *name)
{
    nzio_reading copy = reading ? *reading : (nzio_reading){0};
    copy.name = name;
    return copy;
}

void nzio_note(const nzio_reading *reading, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *line = g_strdup_printf("%s %s", reading->name, text);
    if (reading->say)
        reading->say(format, line);
    else
        g_log("nonzero", G_LOG_LEVEL_MESSAGE, "%s", line);
}

void nzio_note_depth(const nzio_reading *reading, uint32_t largest)
{
    if (reading->minimum > largest)
        nzio_note(reading, "stores values of 0 to %u, so none can reach --min; lower it%s", largest,
                  largest < UINT8_MAX ? ", or give --colours to read them as 0 to 255" : "");
}

void nzio_note_rotation(const nzio_reading *reading)
{
    nzio_note(reading, "is tagged as rotated or mirrored; coordinates are those of the stored "
                       "pixels, and not of what a viewer shows");
}

void nzio_count_whole_frames(GError **error, uint64_t frames)
{
    if (!error || !g_error_matches(*error, NZIO_ERROR, NZ_ERROR_INCOMPLETE) || frames == 0)
        return;
    g_autofree char *cause = (*error)->message;
    (*error)->message = g_strdup_printf("%s; %" G_GUINT64_FORMAT " whole frame%s before the cut",
                                        cause, frames, frames == 1 ? " comes" : "s come");
}
