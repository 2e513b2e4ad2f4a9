/* Every request that set-up makes of the host is refused in turn. Under ASan, a leak fails too. */
#include "driver/stand_in.h"
#include "lib/base/error.h"
#include "scarce.h"
#include "stream.h"

#include <stdlib.h>
#include <string.h>

static void expect_cause(nz_status status, const char *refused)
{
    if (status != NZ_OK) {
        assert_non_null(refused);
        expect_words(nz_last_error(), strcmp(refused, "pthread_create") ? "memory" : "thread");
    } else if (refused) {
        /* Only the look at how much memory is free can be done without. */
        assert_string_equal(refused, "fopen");
    }
}

static bool open_refusing(long nth)
{
    stream self;
    scarce_refuse(nth);
    nz_status status = stream_open(&self, getenv("NZ_TEST_BACKEND"));
    const char *refused = scarce_refused();
    scarce_refuse(0);
    expect_cause(status, refused);
    if (status == NZ_OK) {
        assert_int_equal(stream_compact(&self, 5, self.lists[1]), NZ_OK);
        expect_frame(self.lists[1], 5);
    }
    stream_close(&self);
    assert_int_equal(stand_in_live(), 0);
    return refused != NULL;
}

static void each_refusal_is_an_error_that_names_it(void **state)
{
    (void)state;
    long nth = 1;
    while (open_refusing(nth))
        nth++;
    assert_true(nth > 15);
}

/* Makes and destroys each of the library's other objects, and stops at the first that fails. */
static nz_status make_the_others(const nz_settings *settings, bool has_gpu)
{
    nz_blobs *blobs;
    NZ_TRY(nz_blobs_create(48, 20, settings, &blobs));
    nz_blobs_destroy(blobs);

    nz_pairsum *pairsum;
    NZ_TRY(nz_pairsum_create(1000, settings, &pairsum));
    nz_pairsum_destroy(pairsum);

    nz_lattice *lattice;
    NZ_TRY(nz_lattice_create(1000, settings, &lattice));
    nz_lattice_destroy(lattice);

    if (has_gpu) {
        nz_device_array *array;
        NZ_TRY(nz_device_array_create("uint8", 1, &(int64_t){100}, &array));
        nz_device_array_release(array);
    }
    return NZ_OK;
}

static void the_other_objects_fail_as_cleanly(void **state)
{
    (void)state;
    const char *backend = getenv("NZ_TEST_BACKEND");
    bool has_gpu = backend && strcmp(backend, "cuda") == 0;
    nz_settings *settings;
    assert_int_equal(nz_settings_create(&settings), NZ_OK);
    assert_int_equal(nz_settings_set(settings, "backend", backend), NZ_OK);
    assert_int_equal(nz_settings_set_number(settings, "threads", 3), NZ_OK);

    long nth = 0;
    const char *refused;
    do {
        scarce_refuse(++nth);
        nz_status status = make_the_others(settings, has_gpu);
        refused = scarce_refused();
        scarce_refuse(0);
        expect_cause(status, refused);
        assert_int_equal(stand_in_live(), 0);
    } while (refused);
    assert_true(nth > 6);
    nz_settings_destroy(settings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_refusal_is_an_error_that_names_it),
        cmocka_unit_test(the_other_objects_fail_as_cleanly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
