/* Pair sums: checks the question, chooses the arithmetic, and scales the answer. */
#include "lib/reductions/pair_job.h"

#include <nonzero/pairsum.h>

/* A term's error is its exponent times that of its base, which is a few float roundings. */
#define LARGEST_FLOAT_EXPONENT 3
/* Split coordinates resolve 2^-48 of the unit; the offset must dwarf that. */
#define LEAST_FLOAT_OFFSET 0x1p-22
#define LEAST_FLOAT_TERM 0x1p-120
#define MOST_HALVES 128

extern const unsigned char nz_pairsum_kernels[];

static void add_pair_parts(nz_part *parts, uint32_t max_points, bool on_gpu)
{
    uint64_t bytes = (uint64_t)max_points * sizeof(double);
    parts[NZ_PAIR_SUMS] = (nz_part){"row sums", NZ_MEMORY_HOST, 1, bytes};
    parts[NZ_PAIR_DEVICE_SUMS] = (nz_part){"device row sums", NZ_MEMORY_DEVICE, on_gpu, bytes};
}

static const nz_reduction reduction = {nz_pairsum_kernels, add_pair_parts};

NZ_DEFINE_REDUCTION(pairsum, &reduction)

static nz_status check_question(double scale, double offset, double power)
{
    if (!isfinite(scale) || !isfinite(offset) || !isfinite(power))
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "scale, offset and power are %g, %g and %g, but must be finite", scale,
                       offset, power);
    if (offset == 0 && power > 0)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "offset is 0 and power is %g, so each point's term with itself is "
                       "infinite; give an offset above 0",
                       power);
    if (offset < 0 && power != rint(power))
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "offset is %g, and a negative number has no real power of %g; give an "
                       "offset above 0, or a whole power",
                       offset, power);
    return NZ_OK;
}

/* Fills in the law's float fields. Returns false if floats would miss the promised accuracy. */
static bool fit_floats(const nz_cloud *cloud, nz_pair_law *law)
{
    double diameter = 0, size = fabs(law->exponent);
    for (int k = 0; k < 3; k++) {
        law->origin.axis[k] = (cloud->low.axis[k] + cloud->high.axis[k]) / 2;
        diameter = hypot(diameter, cloud->high.axis[k] - cloud->low.axis[k]);
    }
    double largest_base = law->offset + diameter;
    if (size > LARGEST_FLOAT_EXPONENT || law->offset < 0 || largest_base < 0x1p-200 ||
        largest_base > 0x1p200)
        return false;
    law->per_unit = ldexp(1, -ilogb(largest_base) - 1);
    double offset = law->offset * law->per_unit;
    /* From an exponent of 1 up, distant pairs outweigh any error in the close ones. */
    if (law->exponent >= 1)
        offset = fmax(offset, pow(LEAST_FLOAT_TERM, 1 / size));
    else if (offset < LEAST_FLOAT_OFFSET)
        return false;
    law->unit_offset = (float)offset;
    law->nearest_exponent = (float)law->exponent;
    law->exponent_high = (float)(rint(law->exponent * 4096) / 4096);
    law->exponent_low = (float)(law->exponent - law->exponent_high);
    return true;
}

static void choose_method(const nz_runner *runner, nz_pair_job *job)
{
    nz_pair_law *law = &job->law;
    double halves = 2 * fabs(law->exponent);
    law->halves = halves == rint(halves) && halves <= MOST_HALVES ? (uint32_t)halves : 0;
    law->is_inverse = law->exponent < 0;
    if ((runner->on_gpu || runner->simd) && fit_floats(job->cloud, law)) {
        job->method = law->halves ? NZ_PAIR_HALVES : NZ_PAIR_SERIES;
    } else {
        job->method = NZ_PAIR_DOUBLE;
        law->per_unit = 1;
    }
}

nz_status nz_pairsum_run(nz_pairsum *pairsum, double scale, double offset, double power,
                         double *sum, double *row_sums, nz_progress *progress, void *user)
{
    NZ_REQUIRE(pairsum);
    NZ_REQUIRE(sum);
    NZ_TRY(check_question(scale, offset, power));
    nz_runner *runner = &pairsum->runner;
    const uint32_t count = runner->cloud.count;
    if (count == 0) {
        *sum = 0;
        return NZ_OK;
    }
    nz_pair_job job = {
        .law = {.offset = offset, .exponent = -power},
        .cloud = &runner->cloud,
        .sums = (double *)runner->arena.parts[NZ_PAIR_SUMS].blocks->host,
        .meter = {progress, user},
    };
    choose_method(runner, &job);
    NZ_TRY(runner->on_gpu ? nz_pairsum_on_cuda(runner, &job) : nz_pairsum_on_cpu(runner, &job));

    double unit_term = pow(job.law.per_unit, power), total = 0;
    for (uint32_t i = 0; i < count; i++) {
        job.sums[i] = job.sums[i] * unit_term * scale;
        total += job.sums[i];
    }
    if (!isfinite(total))
        return nz_fail(NZ_ERROR_ARGUMENT, "with scale %g, offset %g and power %g the sum %s", scale,
                       offset, power,
                       offset < 0 && power > 0
                           ? "is infinite: offset cancels a distance, or float64 overflows"
                           : "overflows float64; measure the points in another unit");
    *sum = total;
    if (row_sums)
        memcpy(row_sums, job.sums, count * sizeof *row_sums);
    return NZ_OK;
}
