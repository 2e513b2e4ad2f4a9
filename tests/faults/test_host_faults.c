/* Every request that set-up makes of the host is refused in turn. Under ASan, a leak fails too. */
#include "driver/stand_in.h"
#include "scarce.h"
#include "stream.h"

#include <stdlib.h>
#include <string.h>

static bool open_refusing(long nth)
{
    stream self;
    scarce_refuse(nth);
    nz_status status = stream_open(&self, getenv("NZ_TEST_BACKEND"));
    const char *refused = scarce_refused();
    scarce_refuse(0);
    if (status == NZ_OK) {
        /* Only the look at how much memory is free can be done without. */
        if (refused)
            assert_string_equal(refused, "fopen");
        assert_int_equal(stream_compact(&self, 5, self.lists[1]), NZ_OK);
        expect_frame(self.lists[1], 5);
    } else {
        assert_non_null(refused);
        expect_words(nz_last_error(), strcmp(refused, "pthread_create") ? "memory" : "thread");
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

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_refusal_is_an_error_that_names_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
