#include "plugins/elements/parse/typefind.h"

#include <nonzero/record.h>

/* A recording may start with damage, or with the end of a record. */
#define SEARCH_BYTES 65536

static void find_type(GstTypeFind *find, gpointer caps)
{
    for (guint size = NZ_RECORD_HEADER_BYTES; size <= SEARCH_BYTES; size *= 2) {
        const guint8 *bytes = gst_type_find_peek(find, 0, size);
        nz_record record;

        if (!bytes)
            return;
        size_t offset = nz_record_find(bytes, size);
        if (nz_record_peek(bytes + offset, size - offset, &record) == NZ_OK) {
            /* Further in, the records could be inside an archive or a container. */
            gst_type_find_suggest(find, offset == 0 ? GST_TYPE_FIND_MAXIMUM : GST_TYPE_FIND_LIKELY,
                                  caps);
            return;
        }
    }
}

gboolean gst_nz_recording_type_register(GstPlugin *plugin)
{
    GstCaps *caps = gst_caps_new_empty_simple(GST_NZ_RECORDING_MEDIA_TYPE);

    return gst_type_find_register(plugin, GST_NZ_RECORDING_MEDIA_TYPE, GST_RANK_PRIMARY, find_type,
                                  "nz", caps, caps, (GDestroyNotify)gst_caps_unref);
}
