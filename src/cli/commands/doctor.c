/* nonzero doctor: what this machine has, whether it works, and what to fix. */
#include "camera/modes.h"
#include "cli/support/command.h"
#include "cli/support/compactor.h"
#include "cli/support/gstreamer.h"
#include "cli/support/self_check.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

typedef struct findings {
    GString *advice;
    unsigned faults; /**< Things that are broken, not merely absent. */
} findings;

G_GNUC_PRINTF(2, 3) static void print_row(const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("%-12s", label);
    vprintf(format, arguments);
    putchar('\n');
    va_end(arguments);
}

G_GNUC_PRINTF(2, 3) static void advise(findings *found, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_append(found->advice, "  - ");
    g_string_append_vprintf(found->advice, format, arguments);
    g_string_append_c(found->advice, '\n');
    va_end(arguments);
}

static void examine_machine(G_GNUC_UNUSED findings *found)
{
    struct utsname system = {0};
    g_autofree char *board = NULL;
    uname(&system);
    print_row("nonzero", "%s", nz_version());
    if (g_file_get_contents("/proc/device-tree/model", &board, NULL, NULL))
        print_row("board", "%s", board);
    print_row("machine", "%s, %u cores, %s of memory, %s %s", system.machine,
              g_get_num_processors(),
              cli_size((uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE)).text,
              system.sysname, system.release);
}

static void check_backend(findings *found, const char *backend)
{
    g_autoptr(GError) error = NULL;
    uint64_t points = 0;
    /* If a driver hangs, the rows so far should be on the screen. */
    fflush(stdout);
    if (cli_self_check(backend, &points, &error)) {
        print_row("", "self-check passed: %s points equal the plain reference's",
                  cli_count(points).text);
        return;
    }
    print_row("", "self-check FAILED: %s", error->message);
    advise(found, "Use %s, and report the failed self-check.",
           strcmp(backend, "cuda") == 0 ? "--backend cpu" : "--backend cpu --simd none");
    found->faults++;
}

static void examine_backend(findings *found, const char *backend, const char *label)
{
    /* The thread count depends on the size of a frame. */
    static const nz_shape typical = {"GRAY8", 1920, 1080};
    g_autofree char *settings = g_strdup_printf("backend=%s capacity=1", backend);
    g_autoptr(GError) error = NULL;
    g_auto(cli_compactor) worker = {0};
    if (cli_compactor_start_with(&worker, &typical, settings, &error)) {
        print_row(label, "%s", nz_compactor_backend(worker.compactor));
        cli_compactor_stop(&worker);
        check_backend(found, backend);
    } else if (error->code == NZ_ERROR_UNAVAILABLE) {
        print_row(label, "not available: %s", cli_cuda_cause(error->message));
    } else {
        print_row(label, "FAILED: %s", error->message);
        advise(found, "The %s back end does not start; its row above gives the cause.", backend);
        found->faults++;
    }
}

static void examine_backends(findings *found)
{
    examine_backend(found, "cpu", "CPU");
    examine_backend(found, "cuda", "GPU");
}

static bool has_element(const char *name)
{
    g_autoptr(GstElementFactory) factory = gst_element_factory_find(name);
    return factory != NULL;
}

static void examine_plugin(findings *found)
{
    g_autoptr(GError) error = NULL;
    bool in_search_path = gst_init_check(NULL, NULL, NULL) && has_element("nzcompact");
    const char *plugin = cli_load_plugin(&error);
    if (!plugin) {
        print_row("plugin", "FAILED: %s", error->message);
        advise(found, "Replay and pipelines need the plugin; its row above gives the cause.");
        found->faults++;
        return;
    }
    g_autofree char *version = gst_version_string();
    g_autofree char *folder = g_path_get_dirname(plugin);
    g_autofree char *quoted = g_shell_quote(folder);
    print_row("plugin", "%s, in %s", plugin, version);
    if (!in_search_path)
        advise(found, "For gst-launch-1.0 to find the plugin: export GST_PLUGIN_PATH=%s", quoted);
}

static void examine_elements(findings *found)
{
    static const struct {
        const char *element, *use, *package;
    } wanted[] = {
        {"decodebin", "any video", "gstreamer1.0-plugins-base"},
        {"appsrc", "images and pipes", "gstreamer1.0-plugins-base"},
        {"qtdemux", "MP4, Matroska and AVI", "gstreamer1.0-plugins-good"},
        {"h264parse", "MPEG-TS and raw H.264", "gstreamer1.0-plugins-bad"},
        {"avdec_h264", "H.264, H.265 and FFV1", "gstreamer1.0-libav"},
    };
    for (size_t i = 0; gst_is_initialized() && i < G_N_ELEMENTS(wanted); i++) {
        bool present = has_element(wanted[i].element);
        print_row(i == 0 ? "input" : "", "%s: %s", wanted[i].use, present ? "yes" : "no");
        if (!present)
            advise(found, "To replay %s, install %s.", wanted[i].use, wanted[i].package);
    }
}

/* Whether it is a camera. One that is in use can be examined all the same. */
static bool examine_camera(findings *found, const char *path, const char *label)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(nz_camera) camera = nz_camera_open(path, &error);
    if (g_error_matches(error, NZ_CAMERA_ERROR, NZ_CAMERA_ERROR_NOT_CAMERA))
        return false;
    if (camera) {
        g_autoptr(nz_camera_modes) modes = nz_camera_modes_list(camera);
        g_autofree char *offered = nz_camera_modes_describe(modes, "\n");
        g_auto(GStrv) lines = g_strsplit(offered, "\n", 0);
        print_row(label, "%s: %s (%s)", path, camera->name, camera->driver);
        for (char **line = lines; *line; line++)
            print_row("", "  %s", *line);
        nz_camera_modes_check(camera, modes, &error);
    } else {
        print_row(label, "%s: cannot be opened", path);
    }
    if (error)
        advise(found, "Camera: %s.", error->message);
    return true;
}

static void examine_cameras(findings *found)
{
    g_autoptr(GPtrArray) paths = nz_camera_paths();
    bool any = false;
    for (guint i = 0; i < paths->len; i++)
        any |= examine_camera(found, paths->pdata[i], any ? "" : "cameras");
    if (!any)
        print_row("cameras", "none");
}

static bool run_doctor(G_GNUC_UNUSED const cli_args *args, GError **error)
{
    static void (*const sections[])(findings *) = {
        examine_machine, examine_backends, examine_plugin, examine_elements, examine_cameras,
    };
    g_autoptr(GString) advice = g_string_new(NULL);
    findings found = {.advice = advice};
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        sections[i](&found);

    printf("\n%s\n%s", advice->len ? "To fix:" : "Nothing to fix.", advice->str);
    fflush(stdout);
    return found.faults == 0 ||
           NZIO_FAIL(error, NZ_ERROR_UNAVAILABLE, "%u of the checks failed", found.faults);
}

const cli_command cli_doctor = {
    .name = "doctor",
    .summary = "check this machine, and say what to fix",
    .description =
        "Shows the SIMD level, the GPU and its kind of memory, the plugin, the decoders and the "
        "cameras, and checks each back end against the plain reference. It fails if "
        "something is broken; having no GPU is no failure.",
    .run = run_doctor,
};
