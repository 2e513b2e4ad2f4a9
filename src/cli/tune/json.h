/* Writes JSON. A key is one of our own words, or NULL within an array. Commas see to themselves. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/** Adds `literal` as it is: a whole value, or the bracket that opens one. */
void json_add(GString *json, const char *key, const char *literal);
/** NULL is null, and bytes that are not UTF-8 are replaced. */
void json_text(GString *json, const char *key, const char *text);
/** What is not finite is null. */
void json_number(GString *json, const char *key, double number);
void json_bool(GString *json, const char *key, bool value);
