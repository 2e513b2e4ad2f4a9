#include "lib/settings/setting_text.h"

#include "lib/base/error.h"
#include "lib/settings/classes.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"

/* glibc hands out one static object for "C", so this cannot fail and needs no freeing. */
static locale_t c_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

void nz_number_text(double number, char text[NZ_NUMBER_TEXT_BYTES])
{
    locale_t callers = uselocale(c_locale());
    (void)snprintf(text, NZ_NUMBER_TEXT_BYTES, "%.15g", number);
    if (strtod(text, NULL) != number)
        (void)snprintf(text, NZ_NUMBER_TEXT_BYTES, "%.17g", number);
    uselocale(callers);
}

static bool is_word(const char *text, const char *word)
{
    text += strspn(text, BLANKS);
    size_t length = strlen(word);
    return strncasecmp_l(text, word, length, c_locale()) == 0 &&
           text[length + strspn(text + length, BLANKS)] == '\0';
}

/* Advances past a number and the blanks around it. NaN if there is none. */
static double take_number(const char **text)
{
    char *end;
    double number = strtod_l(*text, &end, c_locale());
    if (end == *text)
        return NAN;
    *text = end + strspn(end, BLANKS);
    return number;
}

static nz_status check_range(const nz_setting *setting, const char *text, double number)
{
    if (number >= setting->minimum && number <= setting->maximum)
        return NZ_OK;
    char low[NZ_NUMBER_TEXT_BYTES], high[NZ_NUMBER_TEXT_BYTES];
    nz_number_text(setting->minimum, low);
    nz_number_text(setting->maximum, high);
    return nz_fail(NZ_ERROR_ARGUMENT, "%s is %.80s, but must be from %s to %s", setting->name, text,
                   low, high);
}

static bool has_auto(const nz_setting *setting)
{
    return setting->default_text && is_word(setting->default_text, "auto");
}

static bool take_auto(const nz_setting *setting, const char *text, double *number)
{
    bool is_auto = has_auto(setting) && (*number == NZ_AUTO || is_word(text, "auto"));
    *number = is_auto ? NZ_AUTO : *number;
    return is_auto;
}

static nz_status parse_number(const nz_setting *setting, const char *text, double *number)
{
    const char *rest = text;
    *number = take_number(&rest);
    if (*rest == '/') {
        rest++;
        double divisor = take_number(&rest);
        *number = divisor == 0 ? NAN : *number / divisor;
    }
    if ((!*rest || rest == text) && take_auto(setting, text, number))
        return NZ_OK;
    if (*rest || isnan(*number))
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "%s is '%.80s', but must be a number such as 20, 0.5 or 1/32", setting->name,
                       text);
    return check_range(setting, text, *number);
}

/* What a suffix such as "M", "MB" or "MiB" multiplies by; NaN for any other text. */
static double unit_of(const char *suffix)
{
    static const char letters[] = "kKmMgG";
    if (!*suffix)
        return 1;
    const char *letter = strchr(letters, *suffix++);
    if (!letter || !(is_word(suffix, "") || is_word(suffix, "B") || is_word(suffix, "iB")))
        return NAN;
    return ldexp(1024, (int)(letter - letters) / 2 * 10);
}

static nz_status parse_integer(const nz_setting *setting, const char *text, double *number)
{
    const char *rest = text;
    *number = take_number(&rest);
    *number *= unit_of(rest);
    if (take_auto(setting, text, number))
        return NZ_OK;
    if (*number != floor(*number))
        return nz_fail(NZ_ERROR_ARGUMENT, "%s is '%.80s', but must be a whole number%s",
                       setting->name, text, has_auto(setting) ? " or auto" : "");
    /* A placeholder such as "4|8" allows only the two ends of the range. */
    if (strchr(setting->placeholder, '|') && *number != setting->minimum &&
        *number != setting->maximum)
        return nz_fail(NZ_ERROR_ARGUMENT, "%s is %.80s, but must be %g or %g", setting->name, text,
                       setting->minimum, setting->maximum);
    return check_range(setting, text, *number);
}

static nz_status parse_boolean(const nz_setting *setting, const char *text, double *number)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < sizeof words / sizeof words[0]; i++) {
        if (is_word(text, words[i])) {
            *number = (double)(i % 2);
            return NZ_OK;
        }
    }
    return nz_fail(NZ_ERROR_ARGUMENT, "%s is '%.80s', but must be true or false", setting->name,
                   text);
}

static nz_status parse_choice(const nz_setting *setting, const char *text, double *number)
{
    for (int i = 0; setting->choices[i]; i++) {
        if (is_word(text, setting->choices[i])) {
            *number = i;
            return NZ_OK;
        }
    }
    nz_set_error("%s is '%.80s', but must be one of: %s", setting->name, text, setting->choices[0]);
    for (int i = 1; setting->choices[i]; i++)
        nz_set_error("%s, %s", nz_last_error(), setting->choices[i]);
    return NZ_ERROR_ARGUMENT;
}

int nz_part_count(const char *text)
{
    int count = 1;
    for (; *text; text++)
        count += *text == ',';
    return count;
}

/* Numbers, with the placeholder's separators between them. With bounds, they must be whole. */
static nz_status parse_pattern(const nz_setting *setting, const char *text, double *parts)
{
    const char *pattern = setting->placeholder, *rest = text;
    bool is_whole = isfinite(setting->maximum);
    if (strcmp(setting->name, "distortion") == 0) { /* Its placeholder has optional parts. */
        int count = nz_part_count(text);
        pattern = count == 4 ? ",,," : count == 5 ? ",,,," : pattern;
    }
    do {
        pattern += strcspn(pattern, ",:");
        *parts = take_number(&rest);
        bool is_sound = is_whole ? *parts == floor(*parts) : isfinite(*parts);
        if (!is_sound || *rest++ != *pattern)
            return nz_fail(NZ_ERROR_ARGUMENT, "%s is '%.80s', but must be %s numbers as %s",
                           setting->name, text, is_whole ? "whole" : "finite",
                           setting->placeholder);
        NZ_TRY(check_range(setting, text, *parts++));
    } while (*pattern++);
    return NZ_OK;
}

nz_status nz_setting_parse(const nz_setting *setting, const char *text, double *parts)
{
    switch (setting->type) {
    case NZ_SETTING_NUMBER:
        return parse_number(setting, text, parts);
    case NZ_SETTING_INTEGER:
        return parse_integer(setting, text, parts);
    case NZ_SETTING_BOOLEAN:
        return parse_boolean(setting, text, parts);
    case NZ_SETTING_CHOICE:
        return parse_choice(setting, text, parts);
    case NZ_SETTING_TEXT:
        if (strcmp(setting->name, "classes") == 0)
            return nz_classes_parse(text, (nz_class[NZ_MAX_CLASSES]){{{0}}}, &(size_t){0});
        /* Only the camera knows its controls. */
        return setting->stage == NZ_STAGE_CAMERA ? NZ_OK : parse_pattern(setting, text, parts);
    case NZ_SETTING_PATH:
    case NZ_SETTING_TABLE:
        break;
    }
    if (!*text)
        return nz_fail(NZ_ERROR_ARGUMENT, "%s is empty, but must name a file", setting->name);
    return NZ_OK;
}
