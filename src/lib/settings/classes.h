/* The text of the setting `classes`. */
#pragma once

#include <nonzero/settings.h>

/* Takes [NAME=]H:H/S:S/V:V, joined by commas. */
nz_status nz_classes_parse(const char *text, nz_class classes[NZ_MAX_CLASSES], size_t *count);
