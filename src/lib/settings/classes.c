#include "lib/settings/classes.h"

#include "lib/base/error.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"
#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, BLANKS);
}

/* Names are plain words, since they are shown in pages, pictures and tables. */
static nz_status take_name(const char **text, nz_class *class)
{
    const char *equals = *text + strcspn(*text, "=,");
    if (*equals != '=')
        return NZ_OK;
    size_t length = strspn(*text, LETTERS DIGITS "_-");
    if (!strchr(LETTERS, **text) || skip_blanks(*text + length) != equals ||
        length >= sizeof class->name)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "a name must start with a letter, and have at most %zu of a to z, A to Z, "
                       "digits, _ and -",
                       sizeof class->name - 1);
    memcpy(class->name, *text, length);
    *text = equals + 1;
    return NZ_OK;
}

/* Takes the `separator` after it too. The end of the text will do for a comma. */
static nz_status take_bound(const char **text, char separator, const char *what, unsigned most,
                            uint8_t *bound)
{
    const char *digits = skip_blanks(*text), *end = skip_blanks(digits + strspn(digits, DIGITS));
    if (end == digits || (*end ? *end : ',') != separator)
        return nz_fail(NZ_ERROR_ARGUMENT, "it must be whole numbers as [NAME=]H:H/S:S/V:V, such as "
                                          "ball=5:15/130:255/120:255");
    unsigned long number = strtoul(digits, NULL, 10);
    if (number > most)
        return nz_fail(NZ_ERROR_ARGUMENT, "its %s must be from 0 to %u, on OpenCV's scale", what,
                       most);
    *bound = (uint8_t)number;
    *text = end + 1;
    return NZ_OK;
}

static nz_status take_class(const char *text, nz_class *class)
{
    *class = (nz_class){{0}};
    NZ_TRY(take_name(&text, class));
    NZ_TRY(take_bound(&text, ':', "hue", 180, &class->hue[0]));
    NZ_TRY(take_bound(&text, '/', "hue", 180, &class->hue[1]));
    NZ_TRY(take_bound(&text, ':', "saturation", 255, &class->saturation[0]));
    NZ_TRY(take_bound(&text, '/', "saturation", 255, &class->saturation[1]));
    NZ_TRY(take_bound(&text, ':', "value", 255, &class->value[0]));
    NZ_TRY(take_bound(&text, ',', "value", 255, &class->value[1]));
    if (class->saturation[0] > class->saturation[1] || class->value[0] > class->value[1])
        return nz_fail(NZ_ERROR_ARGUMENT, "the low end of its %s must come first; only a hue wraps",
                       class->value[0] > class->value[1] ? "value" : "saturation");
    return NZ_OK;
}

static nz_status add_class(const char *text, nz_class *classes, size_t index)
{
    if (index == NZ_MAX_CLASSES)
        return nz_fail(NZ_ERROR_ARGUMENT, "there may be at most %d classes; join or remove some",
                       NZ_MAX_CLASSES);
    NZ_TRY(take_class(text, &classes[index]));
    for (size_t i = 0; i < index && *classes[index].name; i++)
        if (strcmp(classes[i].name, classes[index].name) == 0)
            return nz_fail(NZ_ERROR_ARGUMENT, "class %zu has that name too; rename one", i + 1);
    return NZ_OK;
}

nz_status nz_classes_parse(const char *text, nz_class classes[NZ_MAX_CLASSES], size_t *count)
{
    *count = 0;
    do {
        text = skip_blanks(text);
        size_t length = strcspn(text, ",");
        if (add_class(text, classes, (*count)++) != NZ_OK)
            return nz_fail(NZ_ERROR_ARGUMENT, "classes: class %zu is '%.*s', but %s", *count,
                           length < 80 ? (int)length : 80, text, nz_last_error());
        text += length;
    } while (*text++);
    return NZ_OK;
}
