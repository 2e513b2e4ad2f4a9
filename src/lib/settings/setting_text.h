/* The text of a setting's value, read and written the same in every locale. */
#pragma once

#include <nonzero/settings.h>

#define NZ_MAX_PARTS 8
#define NZ_NUMBER_TEXT_BYTES 32

/* Gives one number, or as many as a pattern such as X,Y,W,H has. A path gives none. */
nz_status nz_setting_parse(const nz_setting *setting, const char *text, double *parts);

/* How many parts commas divide the text into. */
int nz_part_count(const char *text);

/* A short text that reads back as `number`. */
void nz_number_text(double number, char text[NZ_NUMBER_TEXT_BYTES]);
