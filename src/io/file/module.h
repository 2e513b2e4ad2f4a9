/*
 * The decoders that link large libraries are modules, loaded when a file first needs one.
 *
 * That keeps those libraries out of the process's global scope. NVIDIA's nvjpegdec has its own fork
 * of libjpeg under the same symbols, and dies if it is bound to the system's, which libtiff and
 * FFmpeg load too.
 */
#pragma once

#include "io/file/error.h"

/** Defines a module's one export, a table of functions. */
#define NZIO_MODULE(type) __attribute__((visibility("default"))) const type nzio_module

/** The table of the module `name`, which stays loaded. NULL on failure. */
const void *nzio_module_load(const char *name, GError **error);
