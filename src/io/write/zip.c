/* Section numbers are those of PKWARE's APPNOTE.TXT. */
#include "io/write/zip.h"

#include <string.h>

#define ZIP64_VERSION 45
#define ZIP64_EXTRA_ID 1
#define SEE_ZIP64 UINT32_MAX
#define FIRST_DATE 0x21 /* 1980-01-01, so that the same lists give the same bytes. */

static void put(GByteArray *out, uint64_t value, guint size)
{
    uint64_t little = GUINT64_TO_LE(value);
    g_byte_array_append(out, (const guint8 *)&little, size);
}

static void put_text(GByteArray *out, const char *text)
{
    g_byte_array_append(out, (const guint8 *)text, (guint)strlen(text));
}

/* The fields that a local header and a directory entry share. */
static void put_description(GByteArray *out, const char *name, uint32_t crc, guint extra_bytes)
{
    put(out, ZIP64_VERSION, 2);
    put(out, 0, 6); /* No flags, no compression, midnight. */
    put(out, FIRST_DATE, 2);
    put(out, crc, 4);
    put(out, SEE_ZIP64, 4);
    put(out, SEE_ZIP64, 4);
    put(out, strlen(name), 2);
    put(out, 4 + extra_bytes, 2);
}

static void put_name_and_sizes(GByteArray *out, const char *name, uint64_t size, guint extra_bytes)
{
    put_text(out, name);
    put(out, ZIP64_EXTRA_ID, 2); /* 4.5.3 */
    put(out, extra_bytes, 2);
    put(out, size, 8);
    put(out, size, 8);
}

gboolean nzio_zip_begin_member(nzio_zip *zip, const char *name, uint64_t size, uint32_t crc,
                               GError **error)
{
    g_autoptr(GByteArray) local = g_byte_array_new();
    GByteArray *entry = zip->directory;

    put_text(local, "PK\3\4"); /* 4.3.7 */
    put_description(local, name, crc, 16);
    put_name_and_sizes(local, name, size, 16);

    put_text(entry, "PK\1\2"); /* 4.3.12 */
    put(entry, ZIP64_VERSION, 2);
    put_description(entry, name, crc, 24);
    put(entry, 0, 4); /* No comment, and the first disk. */
    put(entry, 0, 6); /* No attributes. */
    put(entry, SEE_ZIP64, 4);
    put_name_and_sizes(entry, name, size, 24);
    put(entry, zip->offset, 8);

    zip->offset += local->len + size;
    zip->members++;
    return nzio_output_write(zip->output, local->data, local->len, error);
}

gboolean nzio_zip_end(nzio_zip *zip, GError **error)
{
    GByteArray *out = zip->directory;
    uint64_t directory_size = out->len;

    put_text(out, "PK\6\6"); /* 4.3.14 */
    put(out, 44, 8);         /* The size of the rest of this part. */
    put(out, ZIP64_VERSION, 2);
    put(out, ZIP64_VERSION, 2);
    put(out, 0, 8); /* Disk numbers. */
    put(out, zip->members, 8);
    put(out, zip->members, 8);
    put(out, directory_size, 8);
    put(out, zip->offset, 8);

    put_text(out, "PK\6\7"); /* 4.3.15 */
    put(out, 0, 4);
    put(out, zip->offset + directory_size, 8);
    put(out, 1, 4); /* One disk in all. */

    put_text(out, "PK\5\6"); /* 4.3.16 */
    put(out, 0, 4);
    put(out, zip->members, 2);
    put(out, zip->members, 2);
    put(out, directory_size, 4);
    put(out, MIN(zip->offset, SEE_ZIP64), 4);
    put(out, 0, 2); /* No comment. */
    return nzio_output_write(zip->output, out->data, out->len, error);
}
