/* nonzero doctor: what this machine has, whether it works, and what to fix. */
#include "camera/modes.h"
#include "cli/commands/doctor/findings.h"
#include "cli/support/command.h"
#include "cli/support/gstreamer.h"
#include "io/file/module.h"

#include <errno.h>
#include <stdlib.h>

#define USUAL_REPORT "nonzero-report.txt"

/* The one built or installed beside the command, else one in GStreamer's own search path. */
static GstPlugin *load_plugin(GError **error)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program ? program : ".");
    g_autofree char *path =
        g_build_filename(folder, NZ_BIN_TO_LIB "/gstreamer-1.0/libgstnonzero.so", NULL);
    g_autofree char *found = realpath(path, NULL);
    GstPlugin *plugin =
        found ? gst_plugin_load_file(found, error) : gst_plugin_load_by_name("nonzero");
    if (!plugin && !found)
        nzio_set_error(error, NZ_ERROR_UNAVAILABLE,
                       "the plugin is not at %s; install nonzero again, or name the plugin's "
                       "folder in GST_PLUGIN_PATH",
                       path);
    return plugin;
}

static void examine_plugin(cli_findings *found)
{
    g_autoptr(GError) error = NULL;
    bool in_search_path = cli_start_gstreamer(&error) && cli_has_element("nzcompact");
    g_autoptr(GstPlugin) loaded = error ? NULL : load_plugin(&error);
    if (!loaded) {
        cli_doctor_line(found, "plugin", "FAILED: %s", error->message);
        cli_doctor_advise(found, "Pipelines need the plugin; its line above gives the cause.");
        found->faults++;
        return;
    }
    const char *plugin = gst_plugin_get_filename(loaded);
    g_autofree char *version = gst_version_string();
    g_autofree char *folder = g_path_get_dirname(plugin);
    g_autofree char *quoted = g_shell_quote(folder);
    cli_doctor_line(found, "plugin", "%s, in %s", plugin, version);
    if (!in_search_path)
        cli_doctor_advise(found, "For gst-launch-1.0 to find the plugin: export GST_PLUGIN_PATH=%s",
                          quoted);
}

static void examine_decoders(cli_findings *found)
{
    static const char *const modules[][2] = {
        {"ffmpeg", "videos"}, {"tiff", "TIFF"}, {"jpeg", "JPEG"}, {"fits", "FITS"}};
    static const struct {
        const char *element, *use, *package;
    } wanted[] = {
        {"decodebin", "any video", "gstreamer1.0-plugins-base"},
        {"qtdemux", "MP4, Matroska and AVI", "gstreamer1.0-plugins-good"},
        {"h264parse", "MPEG-TS and raw H.264", "gstreamer1.0-plugins-bad"},
        {"avdec_h264", "H.264, H.265 and FFV1", "gstreamer1.0-libav"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(modules); i++) {
        g_autoptr(GError) error = NULL;
        bool loads = nzio_module_load(modules[i][0], &error) != NULL;
        cli_doctor_line(found, i == 0 ? "input" : "", "%s: %s", modules[i][1],
                        loads ? "yes" : "no");
        if (!loads)
            cli_doctor_advise(found, "Input: %s.", error->message);
    }
    for (size_t i = 0; gst_is_initialized() && i < G_N_ELEMENTS(wanted); i++) {
        bool present = cli_has_element(wanted[i].element);
        cli_doctor_line(found, i == 0 ? "GStreamer" : "", "%s: %s", wanted[i].use,
                        present ? "yes" : "no");
        if (!present)
            cli_doctor_advise(found, "For %s in a pipeline, install %s.", wanted[i].use,
                              wanted[i].package);
    }
}

/* Whether it is a camera. One that is in use can be examined all the same. */
static bool examine_camera(cli_findings *found, const char *path, const char *label)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(nz_camera) camera = nz_camera_open(path, &error);
    if (g_error_matches(error, NZ_CAMERA_ERROR, NZ_CAMERA_ERROR_NOT_CAMERA))
        return false;
    if (camera) {
        g_autoptr(nz_camera_modes) modes = nz_camera_modes_list(camera);
        g_autofree char *offered = nz_camera_modes_describe(modes, "\n");
        g_auto(GStrv) lines = g_strsplit(offered, "\n", 0);
        cli_doctor_line(found, label, "%s: %s (%s)", path, camera->name, camera->driver);
        for (char **line = lines; *line; line++)
            cli_doctor_line(found, "", "  %s", *line);
        nz_camera_modes_check(camera, modes, &error);
    } else {
        cli_doctor_line(found, label, "%s: cannot be opened", path);
    }
    if (error)
        cli_doctor_advise(found, "Camera: %s.", error->message);
    return true;
}

static void examine_cameras(cli_findings *found)
{
    g_autoptr(GPtrArray) paths = nz_camera_paths();
    bool any = false;
    for (guint i = 0; i < paths->len; i++)
        any |= examine_camera(found, paths->pdata[i], any ? "" : "cameras");
    if (!any)
        cli_doctor_line(found, "cameras", "none");
}

static bool refuse_report(const char *path, GError **error)
{
    return NZIO_FAIL(error, NZ_ERROR_FILE, "cannot write %s: %s", path, g_strerror(errno));
}

static bool run_doctor(const cli_args *args, GError **error)
{
    static void (*const sections[])(cli_findings *) = {
        cli_examine_machine, cli_examine_backends, examine_plugin,
        cli_examine_nvmm,    examine_decoders,     examine_cameras,
    };
    const char *path = cli_value(args, "report");
    g_autoptr(GString) advice = g_string_new(NULL);
    cli_findings found = {.advice = advice};

    path = path && !*path ? USUAL_REPORT : path;
    if (path && !(found.report = fopen(path, "we")))
        return refuse_report(path, error);
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        sections[i](&found);
    if (found.report)
        cli_examine_speed(&found);
    cli_doctor_print(&found, advice->len ? "\nTo fix:\n" : "\nNothing to fix.\n");
    cli_doctor_print(&found, advice->str);
    if (found.report && (ferror(found.report) | fclose(found.report)))
        return refuse_report(path, error);
    if (path)
        cli_say("the report is in %s", path);
    return found.faults == 0 ||
           NZIO_FAIL(error, NZ_ERROR_UNAVAILABLE, "%u of the checks failed", found.faults);
}

const cli_command cli_doctor = {
    .name = "doctor",
    .summary = "check this machine, and say what to fix",
    .description =
        "Shows the SIMD level, the GPU and its kind of memory, the plugin, the decoders and the "
        "cameras, and checks each back end, and NVMM where it exists, against the plain reference. "
        "It fails if something is broken; having no GPU is no failure.",
    .options = {{"report", "[FILE]",
                 "Also write a file to send, with versions, a check of every route, and "
                 "timings; " USUAL_REPORT " by default"}},
    .run = run_doctor,
};
