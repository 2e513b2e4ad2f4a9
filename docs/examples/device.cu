/*
 * A frame and its list stay on the GPU: the kernel that uses the list is queued before the count
 * is known.
 *
 *     nvcc device.cu $(pkg-config --cflags --libs nonzero)
 */
#include <nonzero/nonzero.h>
#include <stdio.h>
#include <stdlib.h>

#define WIDTH 320
#define HEIGHT 240
#define CAPACITY 1000

static void check(bool succeeded, const char *why)
{
    if (!succeeded) {
        fprintf(stderr, "%s\n", why);
        exit(EXIT_FAILURE);
    }
}

static void check(nz_status status)
{
    check(status == NZ_OK, nz_last_error());
}

static void check(cudaError_t error)
{
    check(error == cudaSuccess, cudaGetErrorString(error));
}

struct Results {
    nz_xy places[CAPACITY];
    uint8_t values[CAPACITY];
    uint32_t count, sum_of_x;
};

__global__ void add_up_x(Results *results)
{
    for (uint32_t i = threadIdx.x; i < results->count; i += blockDim.x)
        atomicAdd(&results->sum_of_x, results->places[i].x);
}

int main()
{
    uint8_t *pixels;
    Results *results;
    cudaStream_t stream;
    check(cudaMalloc(&pixels, WIDTH * HEIGHT));
    check(cudaMalloc(&results, sizeof *results));
    check(cudaStreamCreate(&stream));

    nz_image image = {{"GRAY8", WIDTH, HEIGHT, NZ_SHAPE_ON_DEVICE}, {pixels}};
    nz_device_points points = {results->places, results->values, &results->count, NULL, CAPACITY};
    nz_compactor *compactor;
    check(nz_compactor_create(&image.shape, NULL, &compactor));

    uint32_t sum_of_x;
    check(cudaMemsetAsync(results, 0, sizeof *results, stream));
    check(cudaMemsetAsync(pixels, 0, WIDTH * HEIGHT, stream));
    check(cudaMemsetAsync(pixels + 100 * WIDTH + 10, 255, 3, stream)); /* x = 10, 11 and 12 */
    check(nz_compact_on_stream(compactor, &image, &points, stream));
    add_up_x<<<1, 128, 0, stream>>>(results);
    check(cudaMemcpyAsync(&sum_of_x, &results->sum_of_x, sizeof sum_of_x, cudaMemcpyDeviceToHost,
                          stream));
    check(cudaStreamSynchronize(stream));
    printf("sum of x: %u\n", sum_of_x);

    nz_compactor_destroy(compactor);
    check(cudaStreamDestroy(stream));
    check(cudaFree(results));
    check(cudaFree(pixels));
    return EXIT_SUCCESS;
}
