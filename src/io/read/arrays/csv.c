/* A table of numbers as text. What could be read in two ways is refused, never guessed. */
#include "io/read/arrays/csv_text.h"
#include "io/read/arrays/parsers.h"
#include "lib/base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A cell that a message may have to name. */
typedef struct place {
    size_t line; /* 0 for none. */
    nzio_span cell;
} place;

#define MOST_HEADINGS 4

typedef struct csv_table {
    nzio_csv_lines lines;
    char delimiter;
    bool delimiter_is_stated;
    char mark; /* The decimal mark, once a number has shown it. */
    bool as_samples;
    size_t header_cells;                  /* Of the last line above the numbers. */
    place unnamed_column, numbered_title; /* That line, if it is of such a kind. */

    /* The last line above the numbers that has any of the wanted headings. */
    const char *const *wanted;
    size_t named_cells, columns_named[MOST_HEADINGS]; /* From 1; 0 if absent. */
    const char *repeated;
    bool picks; /* Only those columns are read. */

    double *values;
    size_t count, capacity, rows, columns;
    bool has_real;
    /* The first cell of each kind. "1,234" and "1.234" are doubtful: a fraction, or thousands? */
    place first, doubtful_comma, doubtful_point, not_int32, not_float32;
} csv_table;

static bool refuse_text(place where, const char *reason, GError **error)
{
    g_autofree char *shown = nzio_csv_show(where.cell);
    return NZIO_FAIL(error, NZ_ERROR_DATA, "line %zu: '%s' %s", where.line, shown, reason);
}

static void remember(place *first, place where)
{
    if (!first->line)
        *first = where;
}

static bool contains(nzio_span text, char letter)
{
    return memchr(text.start, letter, (size_t)(text.end - text.start)) != NULL;
}

/* A number, a slip in typing one, or a word for a missing one: no heading, at any rate. */
static bool is_data(nzio_span cell, bool *is_number)
{
    static const char *const missing[] = {"na", "n/a", "#n/a", "null", "none", "-", "?", NULL};
    nzio_text_number number;
    *is_number =
        nzio_text_number_parse(cell, '.', &number) || nzio_text_number_parse(cell, ',', &number);
    while (cell.end - cell.start > 1 && strchr("+-.,[($\"", *cell.start))
        cell.start++;
    gunichar first = g_utf8_get_char_validated(cell.start, cell.end - cell.start);
    return *is_number || (g_unichar_validate(first) && g_unichar_isdigit(first)) ||
           nzio_span_is_any(cell, missing) || (*cell.start == '#' && strchr("!?", cell.end[-1]));
}

/* Columns that are left out may hold any text, so then the heading tells. */
static char find_delimiter(const csv_table *self, nzio_span line)
{
    return self->delimiter_is_stated || (self->picks && self->delimiter != ' ')
               ? self->delimiter
               : nzio_csv_find_delimiter(line);
}

static void find_wanted(csv_table *self, nzio_span line, char delimiter)
{
    size_t cells = 0;
    bool names_any = false;
    for (nzio_span cell; self->wanted && nzio_csv_next_cell(&line, delimiter, &cell);) {
        cells++;
        for (size_t i = 0; self->wanted[i]; i++) {
            if (!nzio_span_is_any(cell, (const char *const[]){self->wanted[i], NULL}))
                continue;
            if (!names_any) {
                memset(self->columns_named, 0, sizeof self->columns_named);
                self->repeated = NULL;
            }
            self->repeated = self->columns_named[i] ? self->wanted[i] : self->repeated;
            self->columns_named[i] = cells;
            names_any = true;
        }
    }
    self->named_cells = names_any ? cells : self->named_cells;
    if (names_any && !self->delimiter_is_stated)
        self->delimiter = delimiter;
    self->picks = self->columns_named[0] && self->columns_named[1];
}

/* Reads a line as a title or a header if it can be one. */
static bool take_heading(csv_table *self, nzio_span line)
{
    char delimiter = self->picks ? find_delimiter(self, line) : nzio_csv_find_delimiter(line);
    size_t words = 0, numbers = 0, cells = 0;
    bool starts_with_word = false, starts_empty = false;
    nzio_span rest = line;
    for (nzio_span cell; nzio_csv_next_cell(&rest, delimiter, &cell); cells++) {
        bool is_number = false;
        starts_empty |= cells == 0 && cell.start == cell.end;
        words += cell.start < cell.end && !is_data(cell, &is_number);
        numbers += is_number;
        starts_with_word |= cells == 0 && words == 1;
    }
    /* A title such as "Run 7" may hold a number, but cells that mix both are a row with a fault. */
    bool is_title = delimiter == ' ' && starts_with_word && words >= numbers;
    if (!is_title && (words == 0 || numbers > 0))
        return false;
    find_wanted(self, line, delimiter);
    self->header_cells = cells;
    self->numbered_title = (place){numbers ? self->lines.number : 0, line};
    self->unnamed_column = (place){starts_empty ? self->lines.number : 0, line};
    return true;
}

/* Spreadsheets name their delimiter in a first line such as "sep=;". */
static bool take_stated_delimiter(csv_table *self, nzio_span line)
{
    if (line.end - line.start != 5 || g_ascii_strncasecmp(line.start, "sep=", 4) != 0)
        return false;
    self->delimiter = line.start[4];
    self->delimiter_is_stated = true;
    return true;
}

/* Leaves `lines` just above the first row of numbers. */
static bool skip_headings(csv_table *self, GError **error)
{
    nzio_csv_lines above = self->lines;
    for (nzio_span line; nzio_csv_next_line(&self->lines, &line); above = self->lines) {
        if (take_stated_delimiter(self, line) || take_heading(self, line))
            continue;
        self->delimiter = find_delimiter(self, line);
        self->lines = above;
        return true;
    }
    return NZIO_FAIL(error, NZ_ERROR_DATA, "no row of numbers; give a .npy array or a CSV table");
}

/* Reads with the file's decimal mark, which the first number that has just one reading shows. */
static bool parse_number(csv_table *self, place where, nzio_text_number *number)
{
    if (self->mark)
        return nzio_text_number_parse(where.cell, self->mark, number);
    bool with_point = nzio_text_number_parse(where.cell, '.', number);
    if (with_point && !contains(where.cell, '.') && !contains(where.cell, ','))
        return true;
    nzio_text_number other;
    bool with_comma = nzio_text_number_parse(where.cell, ',', &other);
    if (with_point && with_comma) {
        remember(contains(where.cell, ',') ? &self->doubtful_comma : &self->doubtful_point, where);
    } else if (with_point) {
        self->mark = '.';
    } else if (with_comma) {
        self->mark = ',';
        *number = other;
    }
    return with_point || with_comma;
}

static bool append(csv_table *self, double value, GError **error)
{
    if (self->count == NZIO_MAX_SAMPLES)
        return NZIO_FAIL(error, NZ_ERROR_LIMIT, "more than %zu values; split the table",
                         self->count);
    if (self->count == self->capacity) {
        self->capacity = MAX(2 * self->capacity, 256);
        double *values = g_try_renew(double, self->values, self->capacity);
        if (!values)
            return NZIO_FAIL(error, NZ_ERROR_MEMORY, "no memory for %zu values", self->capacity);
        self->values = values;
    }
    self->values[self->count++] = value;
    return true;
}

static bool read_cell(csv_table *self, place where, GError **error)
{
    nzio_text_number number;
    if (where.cell.start == where.cell.end)
        return NZIO_FAIL(error, NZ_ERROR_DATA, "line %zu: a cell is empty; fill it with 0 or nan",
                         where.line);
    bool is_quoted = where.cell.end < self->lines.rest.end && *where.cell.end == '"';
    if (self->delimiter == ' ' && !is_quoted && contains(where.cell, ','))
        return refuse_text(where,
                           "has a comma, but the first row has none; if it is a decimal comma, "
                           "start the file with the line sep=;",
                           error);
    if (!parse_number(self, where, &number))
        return refuse_text(where,
                           self->mark == ','
                               ? "is not a number with a decimal comma, as those above are"
                               : "is not a number",
                           error);
    self->has_real |= !number.is_integer;
    if (!nzio_fits_int32(number.value))
        remember(&self->not_int32, where);
    if (self->as_samples && !self->not_float32.line && !nzio_text_number_is_float32(&number))
        self->not_float32 = where;
    return append(self, number.value, error);
}

static bool read_lines(csv_table *self, GError **error)
{
    for (nzio_span line; nzio_csv_next_line(&self->lines, &line); self->rows++) {
        size_t cells = 0;
        place where = {self->lines.number, line};
        remember(&self->first, where);
        nzio_span picked[MOST_HEADINGS] = {{NULL}};
        while (nzio_csv_next_cell(&line, self->delimiter, &where.cell)) {
            cells++;
            for (size_t i = 0; self->picks && i < MOST_HEADINGS; i++)
                picked[i] = self->columns_named[i] == cells ? where.cell : picked[i];
            if (!self->picks && !read_cell(self, where, error))
                return false;
        }
        for (size_t i = 0; i < MOST_HEADINGS; i++)
            if (picked[i].start && !read_cell(self, (place){where.line, picked[i]}, error))
                return false;
        if (self->rows == 0)
            self->columns = cells;
        if (cells != self->columns)
            return NZIO_FAIL(
                error, NZ_ERROR_DATA,
                "line %zu has %zu values, but line %zu has %zu; rows must be equally long",
                where.line, cells, self->first.line, self->columns);
    }
    return true;
}

static bool check_doubts(const csv_table *self, GError **error)
{
    if (self->picks && self->repeated)
        return NZIO_FAIL(error, NZ_ERROR_DATA, "two columns are headed %s", self->repeated);
    if (self->picks && self->named_cells != self->columns)
        return NZIO_FAIL(error, NZ_ERROR_DATA,
                         "the lines have %zu values, but the heading names %zu", self->columns,
                         self->named_cells);
    if (self->unnamed_column.line && !self->picks)
        return refuse_text(
            self->unnamed_column,
            "leaves the first column unnamed, as for row labels; remove it or name it", error);
    if (self->numbered_title.line && (self->columns == 1 || self->columns == self->header_cells))
        return refuse_text(self->numbered_title,
                           "may be a title or a row; if a title, start it with #", error);
    if (self->delimiter == ',' && !self->delimiter_is_stated && self->header_cells == 1 &&
        self->columns == 2 && !self->has_real)
        return refuse_text(
            self->first,
            "under one heading may be one number or two; start the file with the line "
            "sep=; for one, or sep=, for two",
            error);
    /* Semicolons come from places where a point groups thousands. */
    place doubt = self->doubtful_comma;
    if (!doubt.line && self->delimiter == ';')
        doubt = self->doubtful_point;
    if (doubt.line && !self->mark)
        return refuse_text(
            doubt,
            "may be a fraction or thousands; write it with a fourth decimal, or with no "
            "separator",
            error);
    return true;
}

static bool read_table(csv_table *self, GError **error)
{
    if (!skip_headings(self, error))
        return false;
    csv_table start = *self;
    if (!read_lines(self, error))
        return false;
    if (self->mark == ',' && (self->doubtful_comma.line || self->doubtful_point.line)) {
        /* The doubtful numbers were read with a decimal point. */
        g_free(self->values);
        *self = start;
        self->mark = ',';
        if (!read_lines(self, error))
            return false;
    }
    return check_doubts(self, error);
}

/* Integers stay integers. Anything else is float32, unless only int32 can hold it. */
static bool narrow(const csv_table *self, const nzio_reading *reading, nzio_array *array,
                   GError **error)
{
    array->element.kind = self->has_real ? NZIO_FLOAT : NZIO_SIGNED;
    for (size_t i = 0; i < self->count; i++) {
        double *value = &self->values[i];
        /* Integers are converted as integers, in the place of their doubles. */
        if (!self->has_real && !(fabs(*value) < 0x1p63))
            return refuse_text(self->not_int32, "is outside int32's range; scale the values",
                               error);
        if (!self->has_real)
            memcpy(value, &(int64_t){(int64_t)*value}, sizeof *value);
        else if (!self->not_float32.line)
            *value = (float)*value;
    }
    void *samples = nzio_to_samples(self->values, self->count, &array->element, reading, NULL);
    place misfit = self->has_real ? self->not_float32 : self->not_int32;
    if (!samples && !misfit.line)
        return NZIO_FAIL(error, NZ_ERROR_MEMORY, "no memory for %zu values", self->count);
    if (!samples)
        return refuse_text(
            misfit,
            self->has_real
                ? "would change as float32; round it to 6 digits, or give the command --round"
                : "is outside int32's range; scale the values, or give the command --round",
            error);
    array->storage = g_bytes_new_take(samples, self->count * array->element.size);
    return true;
}

bool nzio_csv_parse(GBytes *bytes, const nzio_reading *as_samples, nzio_array *array,
                    GError **error)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    nz_text text;
    nz_status status = nz_text_decode(data, size, &text);
    csv_table self = {.as_samples = as_samples != NULL, .wanted = array->headings};
    if (status == NZ_OK)
        self.lines.rest = (nzio_span){text.start, text.start + text.size};
    bool parsed = status == NZ_OK
                      ? read_table(&self, error)
                      : NZIO_FAIL(error, status,
                                  status == NZ_ERROR_MEMORY
                                      ? "out of memory for its text"
                                      : "not a .npy array, and not text in UTF-8 or UTF-16");
    array->extent = (nzio_extent){2, {self.rows, self.count / MAX(self.rows, 1)}, self.count};
    array->element = (nzio_element){NZIO_FLOAT, sizeof(double)};
    for (size_t i = 0; i < MOST_HEADINGS; i++)
        array->found |= self.columns_named[i] ? 1U << i : 0;
    if (parsed && as_samples)
        parsed = narrow(&self, as_samples, array, error);
    else if (parsed)
        array->storage =
            g_bytes_new_take(g_steal_pointer(&self.values), self.count * sizeof(double));
    g_free(self.values);
    free(text.converted);
    return parsed;
}
