/* Every driver call fails in turn, on each class of device, with each kind of error. */
#include "driver/stand_in.h"
#include "stream.h"

#include "lib/gpu/driver.h"

#include <string.h>

typedef struct fault {
    int code;
    const char *name;
    bool sticks;
} fault;

static const fault faults[] = {
    {CUDA_ERROR_OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY", false},
    {CUDA_ERROR_LAUNCH_TIMEOUT, "CUDA_ERROR_LAUNCH_TIMEOUT", true},
    {CUDA_ERROR_ILLEGAL_ADDRESS, "CUDA_ERROR_ILLEGAL_ADDRESS", true},
};

static void close_with_no_leak(stream *self)
{
    stream_close(self);
    assert_int_equal(stand_in_live(), 0);
    stand_in_reset();
}

/* Runs `trial` with the first call failing, then the second, until it says that none failed. */
static void fail_each_call(bool (*trial)(const fault *, long nth), long fewest_calls)
{
    static const char *const devices[] = {"nano", "orin", "thor", "discrete"};
    for (size_t device = 0; device < COUNT(devices); device++) {
        stand_in_pretend(devices[device]);
        for (const fault *kind = faults; kind < faults + COUNT(faults); kind++) {
            long nth = 1;
            while (trial(kind, nth))
                nth++;
            assert_true(nth > fewest_calls);
        }
    }
}

static void expect_a_frame_works(stream *self)
{
    assert_int_equal(stream_compact(self, 7, self->lists[0]), NZ_OK);
    expect_frame(self->lists[0], 7);
}

static void expect_cause(const char *message, const fault *kind, const char *call)
{
    if (!HAVE_KERNELS && strcmp(call, "cuModuleLoadData") == 0) {
        expect_words(message, "this build has no kernels");
        return;
    }
    expect_words(message, kind->name);
    if (!kind->sticks) /* Otherwise a later call may be the one to report it. */
        expect_words(message, call);
}

static bool open_on(const char *backend, const fault *kind, long nth)
{
    stream self;
    stand_in_fail(NULL, nth, kind->code, false);
    nz_status status = stream_open(&self, backend);
    const char *call = stand_in_failed_call();
    if (!call) {
        stand_in_reset();
        assert_int_equal(status, NZ_OK);
        expect_words(nz_compactor_backend(self.compactor), "cuda");
    } else if (status != NZ_OK) {
        expect_cause(nz_last_error(), kind, call);
    } else {
        assert_string_equal(backend, "auto");
        expect_cause(nz_compactor_fallback(self.compactor), kind, call);
        expect_words(nz_compactor_backend(self.compactor), "cpu");
        expect_a_frame_works(&self);
    }
    close_with_no_leak(&self);
    return call != NULL;
}

static bool open_on_cuda(const fault *kind, long nth)
{
    return open_on("cuda", kind, nth);
}

static bool open_on_auto(const fault *kind, long nth)
{
    return open_on("auto", kind, nth);
}

static void set_up_names_the_failure_and_leaks_nothing(void **state)
{
    (void)state;
    fail_each_call(open_on_cuda, 40);
    fail_each_call(open_on_auto, 40);
}

static bool disturb_frame(uint32_t frame, const fault *kind, long nth)
{
    stream self;
    assert_int_equal(stream_open(&self, "cuda"), NZ_OK);
    expect_a_frame_works(&self);
    stand_in_fail(NULL, nth, kind->code, false);
    nz_status status = stream_compact(&self, frame, self.lists[1]);
    const char *call = stand_in_failed_call();
    assert_int_equal(status != NZ_OK, call != NULL);
    if (call) {
        expect_words(nz_last_error(), kind->name);
        assert_int_equal(nz_list_points(self.lists[1])->count, 0);
        expect_frame(self.lists[0], 7);

        status = stream_compact(&self, frame + 1, self.lists[1]);
        assert_int_equal(status, kind->sticks ? NZ_ERROR_DEVICE : NZ_OK);
        if (status == NZ_OK)
            expect_frame(self.lists[1], frame + 1);
    } else {
        stand_in_reset();
    }
    close_with_no_leak(&self);
    return call != NULL;
}

static bool disturb_slot_frame(const fault *kind, long nth)
{
    return disturb_frame(2, kind, nth);
}

static bool disturb_foreign_frame(const fault *kind, long nth)
{
    return disturb_frame(3, kind, nth);
}

static void a_failure_in_mid_stream_spares_earlier_lists(void **state)
{
    (void)state;
    fail_each_call(disturb_slot_frame, 4);
    fail_each_call(disturb_foreign_frame, 4);
}

static void auto_falls_back_and_says_why(void **state)
{
    (void)state;
    static const char *const reasons[][2] = {
        {"old", "CUDA 9.0"}, {"broken", "CUDA_ERROR_UNKNOWN"}, {"absent", "CUDA_ERROR_NO_DEVICE"}};
    for (size_t i = 0; i < COUNT(reasons); i++) {
        stream self;
        stand_in_pretend(reasons[i][0]);
        assert_int_equal(stream_open(&self, "auto"), NZ_OK);
        expect_words(nz_compactor_backend(self.compactor), "cpu");
        expect_words(nz_compactor_fallback(self.compactor), reasons[i][1]);
        expect_a_frame_works(&self);
        close_with_no_leak(&self);

        assert_int_equal(stream_open(&self, "cuda"), NZ_ERROR_UNAVAILABLE);
        expect_words(nz_last_error(), reasons[i][1]);
        close_with_no_leak(&self);
    }
}

/* Or a board would need room for both. The second plan is refused, to show what is held by then. */
static void a_processor_frees_its_plan_before_one_for_another_shape(void **state)
{
    (void)state;
    static const uint8_t pixels[2];
    nz_image image = {{"GRAY8", 2, 1}, {pixels}};
    nz_processor *processor;
    const nz_record *record;
    stand_in_pretend("nano");
    assert_int_equal(nz_processor_create(NULL, NZ_RECORD_POINTS, &processor), NZ_OK);
    assert_int_equal(nz_processor_set(processor, "backend", "cuda"), NZ_OK);
    assert_int_equal(nz_processor_set(processor, "roi", "0,0,2,1"), NZ_OK);
    assert_int_equal(nz_process(processor, &image, NULL, &record), NZ_OK);
    image.shape.width = 1;
    assert_int_equal(nz_process(processor, &image, NULL, &record), NZ_ERROR_ARGUMENT);
    assert_int_equal(stand_in_live(), 0);
    nz_processor_destroy(processor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(set_up_names_the_failure_and_leaks_nothing),
        cmocka_unit_test(a_failure_in_mid_stream_spares_earlier_lists),
        cmocka_unit_test(auto_falls_back_and_says_why),
        cmocka_unit_test(a_processor_frees_its_plan_before_one_for_another_shape),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
