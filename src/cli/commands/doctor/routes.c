/* Checks each way by which a frame can reach a back end, and times them for a report. */
#include "cli/commands/doctor/findings.h"
#include "cli/support/timing.h"

static void check_backend(cli_findings *found, const char *settings, bool uses_gpu)
{
    g_autoptr(GError) error = NULL;
    uint64_t points = 0;
    if (cli_self_check(settings, &points, &error)) {
        cli_doctor_line(found, "", "self-check passed: %s points equal the plain reference's",
                        cli_count(points).text);
        return;
    }
    cli_doctor_line(found, "", "self-check FAILED: %s", error->message);
    cli_doctor_advise(found, "Use %s, and report the failed self-check.",
                      uses_gpu ? "--backend cpu" : "--backend cpu --simd none");
    found->faults++;
}

/* Whether it started. */
static bool examine_backend(cli_findings *found, const char *backend, const char *label)
{
    /* The thread count depends on the size of a frame. */
    static const nz_shape typical = {"GRAY8", 1920, 1080};
    g_autofree char *settings = g_strdup_printf("%s capacity=1", backend);
    g_autoptr(GError) error = NULL;
    nz_processor *processor = cli_start_processor(&typical, settings, &error);
    if (processor) {
        nz_backend_report report;
        nz_processor_backend(processor, &report);
        nz_processor_destroy(processor);
        cli_doctor_line(found, label, "%s", report.name);
        check_backend(found, backend, report.uses_gpu);
    } else if (error->code == NZ_ERROR_UNAVAILABLE) {
        cli_doctor_line(found, label, "not available: %s", cli_cuda_cause(error->message));
    } else {
        cli_doctor_line(found, label, "FAILED: %s", error->message);
        cli_doctor_advise(found, "The %s back end does not start; its line above gives the cause.",
                          label);
        found->faults++;
    }
    return !error;
}

static void show_choice(cli_findings *found)
{
    static const nz_shape ordinary = {"GRAY8", 1920, 1080, NZ_SHAPE_ORDINARY_MEMORY};
    g_autoptr(nz_processor) processor = cli_start_processor(&ordinary, "capacity=1", NULL);
    nz_backend_report report;
    if (!processor)
        return; /* A line above has the cause. */
    nz_processor_backend(processor, &report);
    cli_doctor_line(found, "auto", "CUDA for frames in our pool, in NVMM or on the device");
    cli_doctor_line(found, "", "%s for a threshold at 1080p in ordinary memory, by estimate",
                    report.uses_gpu ? "CUDA" : "the CPU");
}

void cli_examine_backends(cli_findings *found)
{
    static const char *const kinds[] = {"backend=cuda memory=managed", "backend=cuda memory=pinned",
                                        "backend=cuda memory=device"};

    examine_backend(found, "backend=cpu", "CPU");
    found->has_gpu = examine_backend(found, "backend=cuda", "GPU");
    for (size_t i = 0; found->has_gpu && found->report && i < G_N_ELEMENTS(kinds); i++)
        examine_backend(found, kinds[i], "GPU");
    if (found->has_gpu)
        show_choice(found);
}

static void check_nvmm(cli_findings *found, const char *converter, const char *format, bool on_gpu,
                       const char *extra)
{
    g_autofree char *settings = g_strconcat(on_gpu ? "backend=cuda" : "backend=cpu", extra, NULL);
    g_autoptr(GError) error = NULL;
    cli_nvmm_outcome outcome = {0};

    cli_doctor_line(found, "NVMM", "%s from %s, with %s", format, converter, settings);
    if (cli_nvmm_check(converter, format, settings, &outcome, &error)) {
        cli_doctor_line(found, "", "self-check passed: %s; %.0f microseconds at best",
                        outcome.route, outcome.fastest_us);
        if (outcome.warning && on_gpu)
            cli_doctor_advise(found, "%s.", outcome.warning);
    } else {
        cli_doctor_line(found, "", "self-check FAILED: %s", error->message);
        cli_doctor_advise(found,
                          "For NVMM, try nvmm-register=frame, or put '%s ! video/x-raw' "
                          "before nzcompact; and report the failed self-check.",
                          converter);
        found->faults++;
    }
    g_free(outcome.route);
    g_free(outcome.warning);
}

void cli_examine_nvmm(cli_findings *found)
{
    /* nvvidconv makes the first block-linear, and the second pitch-linear. */
    static const char *const formats[] = {"NV12", "RGBA"};
    static const char *const converters[] = {"nvvidconv", "nvvideoconvert", "nvmmupload"};
    bool any = false;

    for (size_t i = 0; i < G_N_ELEMENTS(converters); i++) {
        if (!cli_has_element(converters[i]))
            continue;
        any = true;
        for (size_t j = 0; j < G_N_ELEMENTS(formats); j++) {
            if (found->has_gpu)
                check_nvmm(found, converters[i], formats[j], true, "");
            if (found->has_gpu && found->report)
                check_nvmm(found, converters[i], formats[j], true, " nvmm-register=frame");
            if (!found->has_gpu || found->report)
                check_nvmm(found, converters[i], formats[j], false, "");
        }
    }
    if (!any)
        cli_doctor_line(found, "NVMM", "not checked: no element here makes it");
}

void cli_examine_speed(cli_findings *found)
{
    static const nz_shape shape = {"GRAY8", 1920, 1080};
    static const cli_pace paces[] = {{.seconds = 0.1}, {.rate = 30, .seconds = 0.7}};
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GError) error = NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(paces) && !error; i++)
        cli_time_backends(&shape, NULL, paces[i], g_string_append_c(text, '\n'), &error);
    cli_doctor_print(found, text->str);
    if (error) {
        cli_doctor_line(found, "timings", "FAILED: %s", error->message);
        found->faults++;
    }
}
