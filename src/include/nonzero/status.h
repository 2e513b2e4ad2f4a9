/* Results and their messages. The library never prints and never aborts. */
#ifndef NONZERO_STATUS_H
#define NONZERO_STATUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NZ_API __attribute__((visibility("default")))

#ifdef __cplusplus
#define NZ_BEGIN_DECLS extern "C" {
#define NZ_END_DECLS }
#else
#define NZ_BEGIN_DECLS
#define NZ_END_DECLS
#endif

NZ_BEGIN_DECLS

/** Later releases may add errors: compare with NZ_OK. */
typedef enum nz_status {
    NZ_OK = 0,
    NZ_ERROR_ARGUMENT = 1,    /**< A bad setting, shape, image or order of calls. */
    NZ_ERROR_LIMIT = 2,       /**< A size above a fixed limit, or above `memory-limit`. */
    NZ_ERROR_MEMORY = 3,      /**< The host or the device is out of memory. */
    NZ_ERROR_UNAVAILABLE = 4, /**< The named back end is missing. */
    NZ_ERROR_DEVICE = 5,      /**< A driver call or a kernel failed. */
    NZ_ERROR_BUSY = 6,        /**< Every slot is in use. */
    NZ_ERROR_FILE = 7,        /**< A file cannot be read or written. */
    NZ_ERROR_DATA = 8,        /**< Damaged or unknown bytes. */
    NZ_ERROR_INCOMPLETE = 9,  /**< The bytes end too soon. */
    NZ_ERROR_CANCELLED = 10,  /**< The caller asked to stop. */
    NZ_ERROR_NEW_PLAN = 11,   /**< See nz_process_into(). */
} nz_status;

/** One line on the calling thread's latest failure, valid until its next one. Never NULL. */
NZ_API const char *nz_last_error(void);

/** The library's version, as "MAJOR.MINOR.PATCH". */
NZ_API const char *nz_version(void);

NZ_END_DECLS

#endif
