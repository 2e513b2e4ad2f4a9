/* Shorthand for tests of the public interface, on the back end in NZ_TEST_BACKEND. */
#ifndef NZ_TESTS_LIB_HARNESS_H
#define NZ_TESTS_LIB_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <nonzero/nonzero.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

#define U8(...) ((uint8_t[]){__VA_ARGS__})
#define U16(...) ((uint16_t[]){__VA_ARGS__})
#define I32(...) ((int32_t[]){__VA_ARGS__})
#define F32(...) ((float[]){__VA_ARGS__})

#define assert_ok(call) check_ok(call, #call)
void check_ok(nz_status status, const char *call);

/* Fails unless the status is `expected` and the message has `words` in it. */
void assert_refused(nz_status status, nz_status expected, const char *words);

bool on_cuda(void);
bool under_gpusim(void);

/* `text` is such as "min=3 invert=true". The back end is set first. */
nz_settings *settings_from(const char *text);

typedef struct rig {
    nz_compactor *compactor;
    nz_list *list;
} rig;

/* Destroys `settings`. */
rig rig_with(nz_shape shape, nz_settings *settings);
rig rig_for(nz_shape shape, const char *settings);
const nz_points *rig_run(rig r, const nz_image *image);
void rig_update(rig r, const char *settings);
uint64_t rig_counter(rig r, const char *name);
void rig_close(rig r);

/* The status of creating such a compactor. */
nz_status try_create(nz_shape shape, const char *settings);

nz_image image_of(const char *format, uint64_t width, uint64_t height, const void *pixels);
double value_at(const nz_points *points, uint32_t index);

/* `expected` is such as "(2,0,1) (0,1,2)", or "1 2 3" for values alone. */
void assert_points(const nz_points *points, const char *expected);
void assert_same_points(const nz_points *expected, const nz_points *found);

/* Compacts one image, and checks its points. */
void assert_compacts(nz_image image, const char *settings, const char *expected);

#endif
