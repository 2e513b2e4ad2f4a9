#include "cpu/cpu.h"

#include "cpu/scalar.h"

struct nz_cpu {
    const char *description;
};

size_t nz_cpu_scratch_bytes(const nz_cpu_options *options)
{
    (void)options;
    return sizeof(nz_cpu);
}

nz_status nz_cpu_create(const nz_cpu_options *options, void *scratch, nz_cpu **cpu)
{
    (void)options;
    *cpu = scratch;
    (*cpu)->description = "scalar, 1 thread";
    return NZ_OK;
}

void nz_cpu_destroy(nz_cpu *cpu)
{
    (void)cpu;
}

const char *nz_cpu_describe(const nz_cpu *cpu)
{
    return cpu->description;
}

uint32_t nz_cpu_run(nz_cpu *cpu, const nz_job *job)
{
    (void)cpu;
    return nz_scalar_run(job);
}
