// OpenCV's findNonZero, with the values gathered after it. Its vectors are kept between frames.
#include "method.h"

#include <opencv2/core.hpp>
#include <vector>

namespace
{

template <class Sample> struct Finder : bench_method {
    cv::Size size;
    std::vector<cv::Point> found;
    std::vector<Sample> values;
    std::vector<uint32_t> indices;
    nz_points answer{};

    explicit Finder(const nz_shape &shape) : size(int(shape.width), int(shape.height))
    {
        run = [](bench_method *self, const void *frame) { return of(self)->find(frame); };
        points = [](bench_method *self) { return of(self)->describe(); };
        close = [](bench_method *self) { delete of(self); };
    }

    static Finder *of(bench_method *method)
    {
        return static_cast<Finder *>(method);
    }

    bool find(const void *frame)
    {
        const auto *samples = static_cast<const Sample *>(frame);
        try {
            cv::findNonZero(cv::Mat(size, cv::DataType<Sample>::type, const_cast<void *>(frame)),
                            found);
        } catch (const cv::Exception &) { // older releases take only 8 bits
            return false;
        }
        values.resize(found.size());
        Sample *value = values.data();
        const size_t width = size_t(size.width);
        for (cv::Point point : found)
            *value++ = samples[size_t(point.y) * width + size_t(point.x)];
        return true;
    }

    const nz_points *describe()
    {
        indices.clear();
        for (cv::Point point : found)
            indices.push_back(uint32_t(point.y * size.width + point.x));
        answer.coords = indices.data();
        answer.coords_type = NZ_COORDS_INDEX;
        answer.values = values.data();
        answer.count = uint32_t(found.size());
        answer.sample_type = sizeof(Sample) == 4 ? NZ_SAMPLE_INT32 : nz_sample_type(sizeof(Sample));
        return &answer;
    }
};

} // namespace

bench_method *bench_open_opencv(const nz_shape *shape, size_t sample_size)
{
    if (sample_size == 1)
        return new Finder<uint8_t>(*shape);
    if (sample_size == 2)
        return new Finder<uint16_t>(*shape);
    return new Finder<int32_t>(*shape);
}

const char *bench_opencv_version(void)
{
    return CV_VERSION;
}
