// Times nonzero, CUB's DeviceSelect and a plain copy on frames in device memory, with events.
//
//   device SHARE_KEPT WIDTH HEIGHT RING_FRAMES ROUNDS
//
// Checks both lists of a GRAY8 frame, and prints a line of microseconds for each round.
#include <nonzero/nonzero.h>

#include <cstdio>
#include <cstdlib>
#include <cub/device/device_select.cuh>
#include <functional>
#include <random>
#include <thrust/iterator/counting_iterator.h>
#include <vector>

static void require(bool condition, const char *problem)
{
    if (!condition) {
        fprintf(stderr, "%s\n", problem);
        exit(1);
    }
}

static void check(cudaError_t error)
{
    require(error == cudaSuccess, cudaGetErrorString(error));
}

static void check(nz_status status)
{
    require(status == NZ_OK, nz_last_error());
}

template <class Item> static Item *allocate(size_t count)
{
    void *memory = nullptr;
    check(cudaMalloc(&memory, count * sizeof(Item)));
    return static_cast<Item *>(memory);
}

template <class Item> static std::vector<Item> download(const void *memory, size_t count)
{
    std::vector<Item> items(count);
    check(cudaMemcpy(items.data(), memory, count * sizeof(Item), cudaMemcpyDeviceToHost));
    return items;
}

struct IsSet {
    const uint8_t *frame;
    __device__ bool operator()(uint32_t index) const
    {
        return frame[index] != 0;
    }
};

// Stores a pixel's value beside its index, so that CUB too takes one pass.
struct PointWriter {
    const uint8_t *frame;
    uint32_t *index;
    uint8_t *value;

    using iterator_category = std::random_access_iterator_tag;
    using value_type = uint32_t;
    using difference_type = ptrdiff_t;
    using pointer = void;
    using reference = PointWriter;

    __host__ __device__ PointWriter operator+(ptrdiff_t offset) const
    {
        return {frame, index + offset, value + offset};
    }
    __host__ __device__ PointWriter operator[](ptrdiff_t offset) const
    {
        return *this + offset;
    }
    __host__ __device__ PointWriter operator*() const
    {
        return *this;
    }
    __device__ void operator=(uint32_t pixel) const
    {
        *index = pixel;
        *value = frame[pixel];
    }
};

static void check_and_clear(const nz_device_points &list, const std::vector<uint8_t> &frame)
{
    std::vector<uint32_t> indices;
    std::vector<uint8_t> values;
    for (uint32_t i = 0; i < frame.size(); i++) {
        if (frame[i]) {
            indices.push_back(i);
            values.push_back(frame[i]);
        }
    }
    require(download<uint32_t>(list.count, 1)[0] == indices.size() &&
                download<uint32_t>(list.coords, indices.size()) == indices &&
                download<uint8_t>(list.values, values.size()) == values,
            "a list is wrong");
    check(cudaMemset(list.count, 0xff, sizeof *list.count));
    check(cudaMemset(list.coords, 0xff, frame.size() * sizeof(uint32_t)));
    check(cudaMemset(list.values, 0, frame.size()));
}

static float time_us(const std::function<void()> &work)
{
    cudaEvent_t start, end;
    float milliseconds = 0;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
    check(cudaEventRecord(start));
    work();
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    check(cudaEventElapsedTime(&milliseconds, start, end));
    check(cudaEventDestroy(start));
    check(cudaEventDestroy(end));
    return 1000 * milliseconds;
}

static nz_compactor *create_compactor(const nz_shape &shape)
{
    nz_settings *settings = nullptr;
    nz_compactor *compactor = nullptr;
    check(nz_settings_create(&settings));
    check(nz_settings_set(settings, "backend", "cuda"));
    check(nz_settings_set(settings, "coords", "index"));
    check(nz_compactor_create(&shape, settings, &compactor));
    nz_settings_destroy(settings);
    return compactor;
}

int main(int argc, char **argv)
{
    require(argc == 6, "usage: device SHARE_KEPT WIDTH HEIGHT RING_FRAMES ROUNDS");
    auto number = [&](int index) { return size_t(strtoul(argv[index], nullptr, 10)); };
    nz_image image = {{"GRAY8", number(2), number(3), NZ_SHAPE_ON_DEVICE}};
    size_t pixels = number(2) * number(3), ring_frames = number(4), turn = 0;

    std::vector<uint8_t> frame(pixels);
    std::mt19937 random;
    std::bernoulli_distribution kept(atof(argv[1]));
    for (uint8_t &pixel : frame)
        pixel = kept(random) ? uint8_t(1 + random() % 255) : 0;
    uint8_t *ring = allocate<uint8_t>(ring_frames * pixels);
    for (size_t i = 0; i < ring_frames; i++)
        check(cudaMemcpy(ring + i * pixels, frame.data(), pixels, cudaMemcpyHostToDevice));
    auto next_frame = [&] { return ring + turn++ % ring_frames * pixels; };

    uint32_t *indices = allocate<uint32_t>(pixels);
    uint8_t *values = allocate<uint8_t>(pixels);
    nz_device_points list = {indices, values, allocate<uint32_t>(1), nullptr, uint32_t(pixels)};
    nz_compactor *compactor = create_compactor(image.shape);
    auto ours = [&] {
        image.planes[0] = next_frame();
        check(nz_compact_on_stream(compactor, &image, &list, nullptr));
    };

    void *storage = nullptr;
    size_t storage_bytes = 0;
    auto theirs = [&] {
        const uint8_t *at = next_frame();
        check(cub::DeviceSelect::If(storage, storage_bytes, thrust::counting_iterator<uint32_t>(0),
                                    PointWriter{at, indices, values}, list.count, int(pixels),
                                    IsSet{at}));
    };
    theirs(); // with no storage, it only reports how much it needs
    storage = allocate<uint8_t>(storage_bytes);
    auto copy = [&] {
        check(cudaMemcpyAsync(values, next_frame(), pixels, cudaMemcpyDeviceToDevice));
    };

    time_us(ours);
    check_and_clear(list, frame);
    time_us(theirs);
    check_and_clear(list, frame);
    printf("%s\n", nz_compactor_backend(compactor));
    for (size_t round = 0; round < number(5); round++) {
        float ours_us = time_us(ours), theirs_us = time_us(theirs);
        printf("%f %f %f\n", ours_us, theirs_us, time_us(copy));
    }
    nz_compactor_destroy(compactor);
    return 0;
}
