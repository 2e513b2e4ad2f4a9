/* The board, its software, and whether this user may use its GPU. */
#include "cli/commands/doctor/findings.h"

#include <dlfcn.h>
#include <glob.h>
#include <grp.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

static void show_first_line(const cli_findings *found, const char *label, const char *path)
{
    g_autofree char *text = NULL;
    if (g_file_get_contents(path, &text, NULL, NULL))
        cli_doctor_line(found, label, "%.*s", (int)strcspn(text, "\n"), text);
}

static void show_versions(const cli_findings *found)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    int (*get_version)(int *) = driver ? (int (*)(int *))dlsym(driver, "cuDriverGetVersion") : NULL;
    int version = 0;

    show_first_line(found, "system", "/etc/os-release");
    show_first_line(found, "power mode", "/var/lib/nvpmodel/status");
    show_first_line(found, "driver", "/proc/driver/nvidia/version");
    if (get_version && get_version(&version) == 0)
        cli_doctor_line(found, "CUDA", "the driver is for %d.%d", version / 1000,
                        version % 1000 / 10);
    cli_doctor_line(found, "built with", "C compiler %s; %s", __VERSION__, NZ_KERNELS_ORIGIN);
    cli_doctor_line(found, "GLib", "%u.%u.%u", glib_major_version, glib_minor_version,
                    glib_micro_version);
    cli_doctor_line(found, "DISPLAY", "%s", g_getenv("DISPLAY") ? g_getenv("DISPLAY") : "unset");
}

/* From JetPack 6, CUDA needs the group render as well as video. */
static void check_access(cli_findings *found)
{
    glob_t nodes = {0};
    gid_t advised = 0;

    if (access("/dev/nvmap", F_OK) != 0)
        return;
    glob("/dev/{nvmap,dri/renderD*}", GLOB_BRACE, NULL, &nodes);
    for (size_t i = 0; i < nodes.gl_pathc; i++) {
        struct stat node;
        if (access(nodes.gl_pathv[i], R_OK | W_OK) == 0 || stat(nodes.gl_pathv[i], &node) != 0 ||
            node.st_gid == advised)
            continue;
        const struct group *owners = getgrgid(advised = node.st_gid);
        cli_doctor_advise(found, "For %s, run 'sudo usermod -aG %s $USER' and log in again.",
                          nodes.gl_pathv[i], owners ? owners->gr_name : "GROUP");
    }
    globfree(&nodes);
}

void cli_examine_machine(cli_findings *found)
{
    struct utsname system = {0};
    uname(&system);
    cli_doctor_line(found, "nonzero", "%s", nz_version());
    show_first_line(found, "board", "/proc/device-tree/model");
    show_first_line(found, "L4T", "/etc/nv_tegra_release");
    cli_doctor_line(
        found, "machine", "%s, %u cores, %s of memory, %s %s", system.machine,
        g_get_num_processors(),
        cli_size((uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE)).text,
        system.sysname, system.release);
    if (found->report)
        show_versions(found);
    check_access(found);
}
