/* Splits delimited text into lines and cells. */
#pragma once

#include "io/read/arrays/text_number.h"

typedef struct nzio_csv_lines {
    nzio_span rest;
    size_t number; /**< Of the line last returned, from 1. */
} nzio_csv_lines;

/** The next line that has more than blanks, empty cells and a `#` comment. */
bool nzio_csv_next_line(nzio_csv_lines *lines, nzio_span *line);

/** The delimiter that a line seems to use; a space stands for any run of blanks. */
char nzio_csv_find_delimiter(nzio_span line);

/** Takes a cell off `line`, less its quotes and blanks. Empty cells at the end do not count. */
bool nzio_csv_next_cell(nzio_span *line, char delimiter, nzio_span *cell);

/** A cell as valid UTF-8, cut short for a message. Free it with g_free(). */
char *nzio_csv_show(nzio_span cell);
