/* .csv, with a line for each item, and .jsonl, with a line for each frame. */
#include "io/write/decimal.h"
#include "io/write/format.h"

#include <math.h>

#define BLOCK_BYTES 65536
#define MAX_STEP_BYTES 2048 /* The most that is added between two calls of spill(). */
#define BLOB_DECIMALS 3

G_STATIC_ASSERT(NZIO_MAX_COLUMNS *(NZIO_DECIMAL_BYTES + 1) < MAX_STEP_BYTES);

typedef struct text {
    size_t length;
    char bytes[BLOCK_BYTES + MAX_STEP_BYTES];
} text;

static gboolean flush(void *state, nzio_output *output, GError **error)
{
    text *buffer = state;
    size_t length = buffer->length;

    buffer->length = 0;
    if (nzio_output_write(output, buffer->bytes, length, error))
        return TRUE;
    nzio_output_keep_frames(output, error);
    return FALSE;
}

static char *end_of(text *buffer)
{
    return buffer->bytes + buffer->length;
}

/* Takes in the text up to `end`, and writes the block out if it is full. */
static inline gboolean spill(text *buffer, const char *end, nzio_output *output, GError **error)
{
    buffer->length = (size_t)(end - buffer->bytes);
    return buffer->length < BLOCK_BYTES || flush(buffer, output, error);
}

static gboolean end_record(text *buffer, nzio_output *output, GError **error)
{
    nzio_output_end_frame(output, buffer->length);
    return !nzio_output_is_live(output) || flush(buffer, output, error);
}

static char *put_rare_cell(char *out, nzio_cell_type type, const void *cell)
{
    switch (type) {
    case NZIO_CELL_INT32:
        return nzio_put_signed(out, *(const int32_t *)cell);
    case NZIO_CELL_INT64:
        return nzio_put_signed(out, *(const int64_t *)cell);
    case NZIO_CELL_UINT32:
        return nzio_put_unsigned(out, *(const uint32_t *)cell);
    case NZIO_CELL_UINT64:
        return nzio_put_unsigned(out, *(const uint64_t *)cell);
    case NZIO_CELL_FLOAT32:
        return nzio_put_float(out, *(const float *)cell);
    default:
        return nzio_put_double(out, *(const double *)cell, BLOB_DECIMALS);
    }
}

static inline char *put_cell(char *out, const nzio_column *column, size_t item)
{
    const void *cell = nzio_cell(column, item);

    if (column->type == NZIO_CELL_UINT16)
        return nzio_put_unsigned(out, *(const uint16_t *)cell);
    if (column->type == NZIO_CELL_UINT8)
        return nzio_put_unsigned(out, *(const uint8_t *)cell);
    return put_rare_cell(out, column->type, cell);
}

static gboolean begin_csv(void *state, nzio_output *output, const nzio_entry *entry, GError **error)
{
    char *out = end_of(state);
    nzio_columns columns;

    nzio_item_columns(entry, &columns);
    for (size_t i = 0; i < columns.count; i++) {
        out = stpcpy(out, columns.at[i].name);
        if (i + 1 < columns.count)
            *out++ = ',';
    }
    return spill(state, stpcpy(out, entry->file ? ",file\n" : "\n"), output, error);
}

/* Always in quotes, as RFC 4180 has them, and with the name's own bytes. */
static gboolean add_csv_name(text *buffer, nzio_output *output, const char *name, GError **error)
{
    char *out = stpcpy(end_of(buffer), ",\"");

    for (; *name; name++) {
        if (*name == '"')
            *out++ = '"';
        *out++ = *name;
        if (!spill(buffer, out, output, error))
            return FALSE;
        out = end_of(buffer);
    }
    return spill(buffer, stpcpy(out, "\"\n"), output, error);
}

static gboolean add_csv(void *state, nzio_output *output, const nzio_entry *entry, GError **error)
{
    char frame[NZIO_DECIMAL_BYTES] = {0};
    size_t frame_length = (size_t)(nzio_put_unsigned(frame, entry->record->stamp.frame) - frame);
    nzio_columns columns;

    nzio_item_columns(entry, &columns);
    for (size_t item = 0; item < entry->list.count; item++) {
        /* A fixed size makes the copy two moves instead of a call. */
        char *out = (char *)memcpy(end_of(state), frame, sizeof frame) + frame_length;
        for (size_t i = 1; i < columns.count; i++) {
            *out = ',';
            out = put_cell(out + 1, &columns.at[i], item);
        }
        if (!entry->file)
            *out++ = '\n';
        if (!spill(state, out, output, error) ||
            (entry->file && !add_csv_name(state, output, entry->file, error)))
            return FALSE;
    }
    return end_record(state, output, error);
}

/* JSON has no NaN or infinity. These strings are what Python, NumPy and JavaScript convert. */
static char *put_json_cell(char *out, const nzio_column *column, size_t item)
{
    const void *cell = nzio_cell(column, item);
    double real = 0;

    if (column->type == NZIO_CELL_INT64 && *(const int64_t *)cell == NZ_TIME_NONE)
        return stpcpy(out, "null");
    if (column->type == NZIO_CELL_FLOAT32)
        real = *(const float *)cell;
    if (column->type == NZIO_CELL_FLOAT64)
        real = *(const double *)cell;
    if (isnan(real))
        return stpcpy(out, "\"NaN\"");
    if (isinf(real))
        return stpcpy(out, real < 0 ? "\"-Infinity\"" : "\"Infinity\"");
    return put_cell(out, column, item);
}

static char *put_key(char *out, char separator, const char *name)
{
    *out++ = separator;
    *out++ = '"';
    return stpcpy(stpcpy(out, name), "\":");
}

static gboolean add_json_array(text *buffer, nzio_output *output, const nzio_column *column,
                               size_t items, GError **error)
{
    char *out = stpcpy(put_key(end_of(buffer), ',', column->name), "[");

    for (size_t item = 0; item < items; item++) {
        if (item > 0)
            *out++ = ',';
        if (!spill(buffer, put_json_cell(out, column, item), output, error))
            return FALSE;
        out = end_of(buffer);
    }
    return spill(buffer, stpcpy(out, "]"), output, error);
}

/* A byte that is not UTF-8 becomes a lone surrogate, which Python's os.fsencode() turns back. */
static char *put_json_character(char *out, const char **name)
{
    const char *start = (*name)++;
    unsigned byte = (unsigned char)*start;

    if (byte < ' ' || !g_unichar_validate(g_utf8_get_char_validated(start, -1)))
        return out +
               g_snprintf(out, sizeof "\\u0000", "\\u%04x", byte < ' ' ? byte : 0xdc00 | byte);
    if (byte == '"' || byte == '\\')
        *out++ = '\\';
    *name = g_utf8_next_char(start);
    return mempcpy(out, start, (size_t)(*name - start));
}

static gboolean add_json_name(text *buffer, nzio_output *output, const char *name, GError **error)
{
    char *out = stpcpy(put_key(end_of(buffer), ',', "file"), "\"");

    while (*name) {
        if (!spill(buffer, put_json_character(out, &name), output, error))
            return FALSE;
        out = end_of(buffer);
    }
    return spill(buffer, stpcpy(out, "\""), output, error);
}

static gboolean add_jsonl(void *state, nzio_output *output, const nzio_entry *entry, GError **error)
{
    char *out = end_of(state);
    nzio_columns columns;

    nzio_frame_columns(entry, &columns);
    for (size_t i = 0; i + 1 < columns.count; i++)
        out =
            put_json_cell(put_key(out, i == 0 ? '{' : ',', columns.at[i].name), &columns.at[i], 0);
    if (entry->is_truncated)
        out = stpcpy(out, ",\"truncated\":true");
    if (!spill(state, out, output, error) ||
        (entry->file && !add_json_name(state, output, entry->file, error)))
        return FALSE;

    nzio_item_columns(entry, &columns);
    for (size_t i = 1; i < columns.count; i++)
        if (!add_json_array(state, output, &columns.at[i], entry->list.count, error))
            return FALSE;
    return spill(state, stpcpy(end_of(state), "}\n"), output, error) &&
           end_record(state, output, error);
}

const nzio_write_format nzio_format_csv = {
    .extension = ".csv",
    .holds_geometry = TRUE,
    .holds_file_names = TRUE,
    .fixed_columns = TRUE,
    .state_size = sizeof(text),
    .begin = begin_csv,
    .add = add_csv,
    .end = flush,
};

const nzio_write_format nzio_format_jsonl = {
    .extension = ".jsonl",
    .holds_geometry = TRUE,
    .holds_file_names = TRUE,
    .state_size = sizeof(text),
    .add = add_jsonl,
    .end = flush,
};
