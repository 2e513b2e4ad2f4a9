/* What the command tells its user, on standard error. */
#pragma once

#include "io/file/error.h"

/** The domain of mistakes in the command line. */
#define CLI_USAGE_ERROR (cli_usage_error_quark())
GQuark cli_usage_error_quark(void);

/** Sets such an error, as an expression that is false. For other failures, use NZIO_FAIL. */
#define CLI_WRONG_USAGE(error, ...) (g_set_error(error, CLI_USAGE_ERROR, 0, __VA_ARGS__), false)

/** Whether a call to the library succeeded. If not, its message becomes the error. */
bool cli_check(nz_status status, GError **error);

/** Makes a copy of `failure` the error, and returns false. */
bool cli_pass_on(const GError *failure, GError **error);

/** Prints "nonzero: " and a message as one line, whatever characters a file name brought in. */
void cli_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/** Adds `before`, and then `word` as a shell must be given it. */
void cli_add_word(GString *command, const char *before, const char *word);

/** Short text that needs no freeing: pass `cli_count(n).text` to printf. */
typedef struct cli_text {
    char text[32];
} cli_text;

/** Such as "1,747,192". */
cli_text cli_count(uint64_t count);
/** Such as "9.9 MiB". */
cli_text cli_size(uint64_t bytes);

/** The library's reason for not using CUDA, for a line whose label already says that much. */
const char *cli_cuda_cause(const char *message);
