/* Numbers as people and spreadsheets write them, whatever the process's locale. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/** A stretch of text with no terminator. */
typedef struct nzio_span {
    const char *start, *end;
} nzio_span;

typedef struct nzio_text_number {
    double value;
    int digits;      /**< From the first that is not 0. */
    bool is_integer; /**< Written with no fraction and no exponent. */
} nzio_text_number;

/**
 * Reads all of `text`, whose decimal mark is `mark`: a point or a comma. The other one, a space or
 * an apostrophe may group thousands. Also reads nan, inf, true and false. A number that float64
 * would turn into zero or infinity is not read.
 */
bool nzio_text_number_parse(nzio_span text, char mark, nzio_text_number *number);

/** Whether the nearest float32 is the number to as many digits as it has, as it is for 0.1. */
bool nzio_text_number_is_float32(const nzio_text_number *number);

/** Whether `text` is one of `words`, in any case. The list ends with NULL. */
bool nzio_span_is_any(nzio_span text, const char *const *words);
