/* The stand-in gets right answers, and each of its checks fires on a planted mistake. */
#include "planted.h"
#include "stand_in.h"
#include "state.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    BLOCKS = 500,
    WORDS = 2 + BLOCKS
};

static CUfunction kernel;
static CUstream stream;
static CUdeviceptr memory;

static volatile unsigned *words(void)
{
    return (unsigned *)(uintptr_t)memory;
}

static CUresult launch(unsigned blocks, unsigned voting_lanes)
{
    planted_arguments arguments = {(unsigned *)words(), voting_lanes};
    return cuLaunchKernel(kernel, blocks, 1, 1, PLANTED_THREADS, 1, 1, 0, stream,
                          (void *[]){&arguments}, NULL);
}

static int set_up(void **state)
{
    (void)state;
    static CUmodule module;
    CUcontext context;
    return cuDevicePrimaryCtxRetain(&context, 0) || cuCtxPushCurrent(context) ||
           cuModuleLoadData(&module, "") || cuModuleGetFunction(&kernel, module, "planted") ||
           cuStreamCreate(&stream, 0) ||
           cuMemAllocManaged(&memory, WORDS * sizeof(unsigned), CU_MEM_ATTACH_HOST) ||
           cuStreamAttachMemAsync(stream, memory, 0, CU_MEM_ATTACH_SINGLE) ||
           cuMemsetD8Async(memory, 0, WORDS * sizeof(unsigned), stream);
}

static void expect_death(void (*mistake)(void), const char *message)
{
    FILE *log = tmpfile();
    pid_t child = fork();
    if (child == 0) {
        dup2(fileno(log), STDERR_FILENO);
        mistake();
        _exit(0);
    }
    int status;
    char text[4096] = "";
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(pread(fileno(log), text, sizeof text - 1, 0) > 0);
    fclose(log);
    assert_int_not_equal(status, 0);
    assert_non_null(strstr(text, message));
}

static void launch_with_no_context(void)
{
    cuCtxPopCurrent(NULL);
    launch(1, 32);
}

static void launch_on_host_memory(void)
{
    cuStreamAttachMemAsync(stream, memory, 0, CU_MEM_ATTACH_HOST);
    launch(1, 32);
}

static void vote_with_half_a_warp(void)
{
    launch(1, 16);
}

static void write_past_the_end(void)
{
    launch(BLOCKS + 1, 32);
}

static void read_before_the_sync(void)
{
    launch(1, 32);
    _exit(words()[0] == 0);
}

static void broken_rules_are_fatal(void **state)
{
    (void)state;
    expect_death(launch_with_no_context, "[context]");
    expect_death(launch_on_host_memory, "[managed-attach]");
    expect_death(vote_with_half_a_warp, "[warp-mask]");
}

static void asan_sees_bad_accesses(void **state)
{
    (void)state;
#ifndef __SANITIZE_ADDRESS__
    skip();
#endif
    expect_death(write_past_the_end, "heap-buffer-overflow");
    expect_death(read_before_the_sync, "use-after-poison");
}

static void blocks_overtake_each_other_and_sum_correctly(void **state)
{
    (void)state;
    assert_int_equal(launch(BLOCKS, 32), CUDA_SUCCESS);
    assert_int_equal(cuStreamSynchronize(stream), CUDA_SUCCESS);
    assert_in_range(words()[1], 1, BLOCKS);
    for (unsigned i = 0; i < BLOCKS; i++)
        assert_int_equal(words()[2 + i], (i + 1) * (63 * 64 / 2));
}

static void only_sticky_errors_stick(void **state)
{
    (void)state;
    stand_in_reset();
    stand_in_fail("cuStreamSynchronize", 2, CUDA_ERROR_OUT_OF_MEMORY, false);
    assert_int_equal(cuStreamSynchronize(stream), CUDA_SUCCESS);
    assert_int_equal(cuStreamSynchronize(stream), CUDA_ERROR_OUT_OF_MEMORY);
    assert_int_equal(cuStreamSynchronize(stream), CUDA_SUCCESS);
    stand_in_fail(NULL, 1, CUDA_ERROR_LAUNCH_TIMEOUT, false);
    assert_int_equal(launch(1, 32), CUDA_ERROR_LAUNCH_TIMEOUT);
    assert_int_equal(cuStreamSynchronize(stream), CUDA_ERROR_LAUNCH_TIMEOUT);
    assert_string_equal(stand_in_failed_call(), "cuLaunchKernel");
    assert_int_equal(stand_in_calls("cuStreamSynchronize"), 4);
    assert_int_equal(stand_in_live(), 3);
}

int main(void)
{
    /* The forks come first: a child does not inherit the threads that a launch starts. */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(broken_rules_are_fatal),
        cmocka_unit_test(asan_sees_bad_accesses),
        cmocka_unit_test(blocks_overtake_each_other_and_sum_correctly),
        cmocka_unit_test(only_sticky_errors_stick),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
