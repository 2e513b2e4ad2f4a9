/* The workers' manners: they sleep, take no signals, share cores, and may fail to start. */
#include "random_job.h"

#include "guarded.h"
#include "lib/base/team.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static int threads_left = INT32_MAX;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(pthread_create) __real_pthread_create, __wrap_pthread_create;

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*function)(void *), void *argument)
{
    if (threads_left-- <= 0)
        return EAGAIN;
    return __real_pthread_create(thread, attributes, function, argument);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static int prepare(void **state)
{
    static nz_job job;
    seed_random(1);
    job = plain_job(1000, 600, NZ_U8, 100);
    *state = &job;
    return 0;
}

static int clean_up(void **state)
{
    (void)state;
    threads_left = INT32_MAX;
    guarded_free_all();
    return 0;
}

static nz_cpu *start_threads(const nz_job *job, uint32_t threads)
{
    nz_cpu *cpu = start_cpu(job, threads, nz_cpu_avx512());
    if (strstr(nz_cpu_backend.describe(cpu), "scalar"))
        skip();
    return cpu;
}

static void a_named_count_that_cannot_start_is_an_error(void **state)
{
    nz_cpu_destroy(start_threads(*state, 4));
    nz_cpu_options options = {1000, 600, 4, false};
    nz_cpu *cpu = NULL;
    threads_left = 2;
    assert_int_equal(
        nz_cpu_create(&options, guarded_bytes(nz_cpu_scratch_bytes(&options), true), &cpu),
        NZ_ERROR_MEMORY);
    assert_non_null(strstr(nz_last_error(), "only 3 of 4 threads"));
}

static void auto_runs_on_the_threads_it_can_get(void **state)
{
    threads_left = 0;
    nz_cpu *cpu = start_threads(*state, 0);
    assert_non_null(strstr(nz_cpu_backend.describe(cpu), ", 1 thread"));
    assert_true(matches_reference(cpu, *(nz_job *)*state));
    nz_cpu_destroy(cpu);
}

static void many_threads_share_one_core(void **state)
{
    cpu_set_t all, one;
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    nz_cpu *cpu = start_threads(*state, 12);
    for (int frame = 0; frame < 10; frame++)
        assert_true(matches_reference(cpu, *(nz_job *)*state));
    nz_cpu_destroy(cpu);
    assert_int_equal(sched_setaffinity(0, sizeof all, &all), 0);
}

static void a_forked_child_runs_without_the_workers(void **state)
{
    nz_cpu *cpu = start_threads(*state, 3);
    assert_true(matches_reference(cpu, *(nz_job *)*state));
    pid_t child = fork();
    if (child == 0) {
        bool matches = matches_reference(cpu, *(nz_job *)*state);
        nz_cpu_destroy(cpu);
        _exit(!matches);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    nz_cpu_destroy(cpu);
}

static void workers_are_running_once_the_team_has_started(void **state)
{
    (void)state;
    nz_team team;
    nz_member members[12];
    assert_int_equal(nz_team_start(&team, members, 12), 0);
    for (int i = 11; i > 0; i--) {
        char name[16];
        assert_int_equal(pthread_getname_np(members[i].thread, name, sizeof name), 0);
        assert_string_equal(name, "nonzero");
    }
    nz_team_stop(&team);
}

typedef struct sighting {
    bool blocks_interrupt;
    int rounding;
    uint32_t sum_before;
} sighting;

static sighting sightings[2];
static pthread_barrier_t both_inside;

/* Neither piece ends until both have begun, so the worker takes one. The first is slow. */
static void look_around(void *context, nz_member *member, uint32_t piece)
{
    (void)context;
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    sightings[member->index].blocks_interrupt = sigismember(&mask, SIGINT);
    sightings[member->index].rounding = fegetround();
    pthread_barrier_wait(&both_inside);
    usleep(piece == 0 ? 20000 : 0);
    sightings[piece].sum_before = nz_team_await_turn(member, piece);
    nz_team_end_turn(member, 5 + piece);
}

static void a_worker_helps_on_the_callers_terms_and_then_sleeps(void **state)
{
    (void)state;
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    pthread_barrier_init(&both_inside, NULL, 2);
    nz_team team;
    nz_member members[2];
    assert_int_equal(nz_team_start(&team, members, 2), 0);
    assert_int_equal(fesetround(FE_UPWARD), 0);
    assert_int_equal(nz_team_run(&team, look_around, NULL, 2), 11);
    assert_int_equal(fesetround(FE_TONEAREST), 0);

    assert_false(sightings[0].blocks_interrupt);
    assert_true(sightings[1].blocks_interrupt);
    assert_int_equal(sightings[1].rounding, FE_UPWARD);
    assert_int_equal(sightings[0].sum_before, 0);
    assert_int_equal(sightings[1].sum_before, 5);

    /* Asleep, its processor time stands still. A slow machine only takes longer to get there. */
    clockid_t clock;
    assert_int_equal(pthread_getcpuclockid(members[1].thread, &clock), 0);
    struct timespec before = {0}, after = {1};
    for (int tries = 0; tries < 100 && memcmp(&before, &after, sizeof after) != 0; tries++) {
        assert_int_equal(clock_gettime(clock, &before), 0);
        usleep(100000);
        assert_int_equal(clock_gettime(clock, &after), 0);
    }
    assert_memory_equal(&before, &after, sizeof after);
    nz_team_stop(&team);
    pthread_barrier_destroy(&both_inside);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, prepare, clean_up)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_named_count_that_cannot_start_is_an_error),
        TEST(auto_runs_on_the_threads_it_can_get),
        TEST(many_threads_share_one_core),
        TEST(a_forked_child_runs_without_the_workers),
        TEST(workers_are_running_once_the_team_has_started),
        TEST(a_worker_helps_on_the_callers_terms_and_then_sleeps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
