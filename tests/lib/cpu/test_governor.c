/* threads=auto, on made-up frame times. */
#include "random_job.h"

#include "lib/cpu/governor.h"

#define FRAMES 4000

/* The mean time of a frame, as a percentage of one thread's. */
static uint64_t percent_of_solo(nz_governor *governor, uint64_t solo_ns, uint64_t team_ns)
{
    uint64_t sum_ns = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        bool shares = nz_governor_wants_team(governor);
        nz_governor_record(governor, shares, shares ? team_ns : solo_ns);
        sum_ns += shares ? team_ns : solo_ns;
    }
    return 100 * sum_ns / (FRAMES * solo_ns);
}

static void the_first_frame_is_shared(void **state)
{
    (void)state;
    assert_true(nz_governor_wants_team(&(nz_governor){0}));
}

static void it_follows_the_faster_way_as_things_change(void **state)
{
    (void)state;
    nz_governor governor = {0};
    assert_in_range(percent_of_solo(&governor, 1000000, 500000), 50, 51);
    assert_in_range(percent_of_solo(&governor, 1000000, 5000000), 100, 102); /* a busy machine */
    assert_in_range(percent_of_solo(&governor, 1000000, 500000), 50, 55);
    assert_in_range(percent_of_solo(&governor, 20000, 30000), 100, 102); /* sparse frames */
    assert_in_range(percent_of_solo(&governor, 1000000, 500000), 50, 55);
}

static void short_frames_wake_nobody(void **state)
{
    (void)state;
    nz_governor governor = {0};
    nz_governor_record(&governor, false, 20000);
    assert_false(nz_governor_wants_team(&governor));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_frame_is_shared),
        cmocka_unit_test(it_follows_the_faster_way_as_things_change),
        cmocka_unit_test(short_frames_wake_nobody),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
