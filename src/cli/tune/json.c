#include "cli/tune/json.h"

#include <math.h>
#include <string.h>

void json_add(GString *json, const char *key, const char *literal)
{
    if (json->len && !strchr("{[", json->str[json->len - 1]))
        g_string_append_c(json, ',');
    if (key)
        g_string_append_printf(json, "\"%s\":", key);
    g_string_append(json, literal);
}

void json_text(GString *json, const char *key, const char *text)
{
    json_add(json, key, text ? "\"" : "null");
    if (!text)
        return;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (const char *at = valid; *at; at++)
        if (g_ascii_iscntrl(*at) || strchr("\"\\<", *at))
            g_string_append_printf(json, "\\u%04x", *at);
        else
            g_string_append_c(json, *at);
    g_string_append_c(json, '"');
}

void json_number(GString *json, const char *key, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    json_add(json, key,
             isfinite(number) ? g_ascii_formatd(text, sizeof text, "%.15g", number) : "null");
}

void json_bool(GString *json, const char *key, bool value)
{
    json_add(json, key, value ? "true" : "false");
}
