/* A long stream asks the host for nothing, and the process does not grow. */
#include "scarce.h"
#include "stream.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
    WARM_UP_FRAMES = 1000,
    SLACK_KIB = 512 /* A leak of one byte a frame would be twice this. */
};

static long peak_kib(void)
{
    struct rusage usage;
    assert_int_equal(getrusage(RUSAGE_SELF, &usage), 0);
    return usage.ru_maxrss;
}

static bool is(const char *variable, const char *value)
{
    const char *text = getenv(variable);
    return strcmp(text ? text : "", value) == 0;
}

static void run_frames(stream *self, uint32_t first, uint32_t end)
{
    for (uint32_t frame = first; frame < end; frame++) {
        nz_list_release(self->lists[0]);
        assert_int_equal(nz_list_acquire(self->compactor, &self->lists[0]), NZ_OK);
        assert_int_equal(stream_compact(self, frame, self->lists[0]), NZ_OK);
        size_t size;
        assert_int_equal(nz_list_seal(self->lists[0], &(nz_stamp){frame}, 0, &size), NZ_OK);
        expect_frame(self->lists[0], frame);
    }
}

static void memory_stays_flat(void **state)
{
    (void)state;
    bool is_plain = is("NZ_SANITIZE", "") && is("NZ_EMULATOR", "");
    uint32_t frames = is("NZ_TEST_DRIVER", "stand-in") ? 3000 : is_plain ? 1000000 : 20000;
    stream self;
    assert_int_equal(stream_open(&self, getenv("NZ_TEST_BACKEND")), NZ_OK);
    run_frames(&self, 0, WARM_UP_FRAMES);

    long before = peak_kib();
    scarce_refuse(0);
    run_frames(&self, WARM_UP_FRAMES, frames);
    assert_int_equal(scarce_requests(), 0);
    assert_int_equal(nz_compactor_counter(self.compactor, "frames"), frames);
    if (is_plain) /* Sanitizers and emulators have memory of their own. */
        assert_in_range(peak_kib(), before, before + SLACK_KIB);
    stream_close(&self);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(memory_stays_flat)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
