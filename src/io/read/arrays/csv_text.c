#include "io/read/arrays/csv_text.h"

#include <string.h>

#define SHOWN_BYTES 40

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t';
}

/* The bytes of the blank that starts or ends the text: a space, a tab or a no-break space. */
static size_t blank_bytes(nzio_span text, bool at_end)
{
    if (text.start < text.end && is_blank(at_end ? text.end[-1] : text.start[0]))
        return 1;
    if (text.end - text.start >= 2 && memcmp(at_end ? text.end - 2 : text.start, "\u00a0", 2) == 0)
        return 2;
    return 0;
}

static nzio_span trim(nzio_span text)
{
    for (size_t bytes; (bytes = blank_bytes(text, false));)
        text.start += bytes;
    for (size_t bytes; (bytes = blank_bytes(text, true));)
        text.end -= bytes;
    return text;
}

static bool has_content(nzio_span text)
{
    /* This is how pandas writes a missing value in a single column: a cell, not a blank line. */
    if (text.end - text.start == 2 && memcmp(text.start, "\"\"", 2) == 0)
        return true;
    for (const char *at = text.start; at < text.end; at++)
        if (g_ascii_isalnum(*at) || !strchr(" \t,;|\"\x1a", *at)) /* DOS ends a file with 0x1a. */
            return true;
    return false;
}

/* "#N/A" and "#DIV/0!" are a spreadsheet's missing values, and must not vanish as comments. */
static bool starts_comment(const char *at, nzio_span line)
{
    static const char *const faults[] = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"};
    if (*at != '#' || (at > line.start && !is_blank(at[-1])))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        if ((size_t)(line.end - at) >= strlen(faults[i]) &&
            memcmp(at, faults[i], strlen(faults[i])) == 0)
            return false;
    return true;
}

static bool is_cell_edge(char letter)
{
    return letter && strchr(",;|\t\r\n", letter);
}

/* The quote that closes the cell which `at` opens; or `at`, if it is a stray one. */
static const char *pass_quoted(const char *at, nzio_span text)
{
    if (at > text.start && !is_cell_edge(at[-1]))
        return at;
    const char *end = at;
    while ((end = memchr(end + 1, '"', (size_t)(text.end - end - 1))) && end + 1 < text.end &&
           end[1] == '"')
        end++;
    return end && (end + 1 == text.end || is_cell_edge(end[1])) ? end : at;
}

bool nzio_csv_next_line(nzio_csv_lines *lines, nzio_span *line)
{
    nzio_span *rest = &lines->rest;
    while (rest->start < rest->end) {
        const char *at = rest->start;
        const char *comment = NULL;
        /* A quoted cell, such as a file's name, may hold a # or a line end. */
        for (; at < rest->end && *at != '\n' && *at != '\r'; at++)
            if (!comment && starts_comment(at, *rest))
                comment = at;
            else if (!comment && *at == '"')
                at = pass_quoted(at, *rest);
        *line = (nzio_span){rest->start, comment ? comment : at};
        bool is_crlf = rest->end - at >= 2 && at[0] == '\r' && at[1] == '\n';
        rest->start = is_crlf ? at + 2 : at + (at < rest->end);
        lines->number++;
        if (has_content(*line))
            return true;
    }
    return false;
}

/* The first `delimiter` outside quotes, or the end. */
static const char *find_unquoted(nzio_span text, char delimiter)
{
    bool is_quoted = false;
    const char *at = text.start;
    for (; at < text.end; at++) {
        if (*at == '"')
            is_quoted = !is_quoted;
        else if (!is_quoted && (delimiter == ' ' ? is_blank(*at) : *at == delimiter))
            break;
    }
    return at;
}

char nzio_csv_find_delimiter(nzio_span line)
{
    line = trim(line);
    /* A comma comes last, since beside any of the others it is part of a number. */
    for (const char *delimiter = ";|\t,"; *delimiter; delimiter++) {
        const char *at = find_unquoted(line, *delimiter);
        if (at < line.end && !(*at == '\t' && at[-1] == ','))
            return *delimiter;
    }
    return ' ';
}

bool nzio_csv_next_cell(nzio_span *line, char delimiter, nzio_span *cell)
{
    if (delimiter == ' ')
        *line = trim(*line);
    if (!has_content(*line))
        return false;
    const char *end = find_unquoted(*line, delimiter);
    *cell = trim((nzio_span){line->start, end});
    line->start = end + (end < line->end);
    if (cell->end - cell->start >= 2 && cell->start[0] == '"' && cell->end[-1] == '"')
        *cell = trim((nzio_span){cell->start + 1, cell->end - 1});
    return true;
}

char *nzio_csv_show(nzio_span cell)
{
    g_autofree char *start = g_utf8_make_valid(cell.start, MIN(cell.end - cell.start, SHOWN_BYTES));
    return g_strconcat(start, cell.end - cell.start > SHOWN_BYTES ? "..." : "", NULL);
}
