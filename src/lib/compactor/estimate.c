/* docs/internals/performance.md names the source of each figure, under "How auto chooses". */
#include "lib/compactor/estimate.h"

#include "lib/cpu/cpu.h"
#include "lib/cuda/placement.h"

#define LAUNCH_US 33
#define FULL_HD_PIXELS (1920.0 * 1080)
#define LIST_BYTES_A_PIXEL 0.05 /* with 1% kept */

/* Microseconds for a megabyte, and factors on the costs below. */
typedef struct machine {
    double read, copy, hand_over;
    double arithmetic, kernel;
} machine;

/* By the memory that each kind of GPU takes. */
static const machine machines[] = {
    [NZ_MEMORY_MANAGED] = {211, 270, 400, 2, 1},  /* Nano */
    [NZ_MEMORY_PINNED] = {116, 149, 0, 1, 0.62},  /* Orin Nano */
    [NZ_MEMORY_DEVICE] = {100, 120, 83, 1, 0.01}, /* Xeon and a discrete card */
};

/* For a byte a pixel at 1080p: plain reads on one thread, and microseconds on a Nano's GPU. */
typedef struct cost {
    double reads, kernel_us;
} cost;

static const cost threshold = {1.1, 103}, table = {0.3, 95}, strongest = {0.2, 275};
static const cost mix_of_rgb = {0.2, 0}, colour = {0.9, 100};
static const cost sigma = {1.0, 116}, sigma_of_local = {0.3, 72};
static const cost references[] = {
    [NZ_REFERENCE_PREVIOUS] = {0.4, 147}, [NZ_REFERENCE_IMAGE] = {0.4, 147},
    [NZ_REFERENCE_AVERAGE] = {1.9, 476},  [NZ_REFERENCE_ADAPTIVE] = {2.3, 310},
    [NZ_REFERENCE_LOCAL] = {2.2, 290},
};
#define GENERAL_KERNEL_US 5000
#define SCALAR_TIMES 50

static void add(cost *sum, cost more, double bytes_a_pixel)
{
    sum->reads += more.reads * bytes_a_pixel;
    sum->kernel_us += more.kernel_us * bytes_a_pixel;
}

/* Of the planes that the rule reads, which are the ones that would be copied. */
static double frame_bytes(const nz_spec *spec)
{
    unsigned components = nz_host_rule_components(&spec->host_rule), planes = 0;
    for (unsigned i = 0; i <= NZ_ALPHA; i++)
        planes |= (components >> i & 1) << spec->format->components[i].plane;
    uint64_t bytes = 0;
    for (unsigned plane = 0; plane < NZ_MAX_PLANES; plane++)
        bytes += (planes >> plane & 1) *
                 nz_format_row_bytes(spec->format, plane, spec->shape.width) *
                 nz_format_rows(spec->format, plane, spec->shape.height);
    return (double)bytes;
}

/* What the rule adds to a threshold. */
static cost further_cost(const nz_spec *spec, double pixel_bytes)
{
    const nz_rule *rule = &spec->host_rule.rule;
    double sample_bytes = nz_type_size(rule->type);
    cost sum = {0};
    bool only_mixes = !rule->is_yuv && !rule->tests_color && rule->load != NZ_LOAD_CLASS;
    add(&sum, only_mixes ? mix_of_rgb : colour, nz_reads_color(rule) ? pixel_bytes : 0);
    add(&sum, references[rule->reference], sample_bytes);
    add(&sum, table, spec->tables[NZ_TABLE_MASK].type ? 1 : 0);
    add(&sum, table, spec->tables[NZ_TABLE_MIN_MAP].type ? sample_bytes : 0);
    add(&sum, rule->reference == NZ_REFERENCE_LOCAL ? sigma_of_local : sigma,
        rule->sigma_gain ? sample_bytes : 0);
    add(&sum, strongest, rule->keeps_strongest);
    if ((rule->type > NZ_U16 && (rule->reference || spec->host_rule.has_min_map)) ||
        (rule->type > NZ_U8 && nz_reads_color(rule)))
        sum.kernel_us = GENERAL_KERNEL_US;
    return sum;
}

static bool cpu_wins_on(const machine *on, const nz_spec *spec)
{
    const nz_rule *rule = &spec->host_rule.rule;
    nz_rect area = nz_scan_area(rule);
    double scanned = (double)area.width * area.height, bytes = frame_bytes(spec);
    double pixel_bytes = bytes / rule->width / rule->height;
    cost further = further_cost(spec, pixel_bytes);

    double reads = threshold.reads * pixel_bytes + on->arithmetic * further.reads;
    if (spec->scalar || !nz_cpu_simd())
        reads *= SCALAR_TIMES;
    double cpu_us = reads * on->read * scanned / 1e6 * 2 / (1 + nz_cpu_threads(spec));

    double kernel_us = threshold.kernel_us * pixel_bytes + further.kernel_us;
    double gpu_us = LAUNCH_US + on->kernel * kernel_us * scanned / FULL_HD_PIXELS +
                    (on->copy + on->hand_over) * (bytes + LIST_BYTES_A_PIXEL * scanned) / 1e6;
    return cpu_us <= gpu_us;
}

bool nz_cpu_is_faster(const nz_spec *spec)
{
    uint32_t place = spec->shape.flags & NZ_SHAPE_PLACE;
    if (place != NZ_SHAPE_ORDINARY_MEMORY || spec->needs_gpu ||
        spec->memory != NZ_WANT_MEMORY_AUTO || nz_driver_find() != NZ_OK)
        return false;
    bool wins_everywhere = true;
    for (nz_memory kind = NZ_MEMORY_MANAGED; kind <= NZ_MEMORY_DEVICE; kind++)
        wins_everywhere &= cpu_wins_on(&machines[kind], spec);
    nz_gpu gpu;
    return wins_everywhere ||
           (nz_gpu_identify(&gpu) == NZ_OK && cpu_wins_on(&machines[nz_usual_memory(&gpu)], spec));
}
