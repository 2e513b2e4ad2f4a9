/*
 * The sums down a window's columns, of which a lane keeps eight. Each class reads its own layouts,
 * moves the sums down a row at a time, and turns the sums of whole windows into stored means.
 */
#pragma once

#include "kernels/compact/samples.cuh"
#include "kernels/compact/warp.cuh"

namespace
{

using lane_columns = uint32_t[NZ_LANE_COLUMNS];

/* A warp's columns in shared memory have a gap after each lane's, so that no banks collide. */
constexpr uint32_t LANE_WORDS = NZ_LANE_COLUMNS + 1;
constexpr uint32_t WARP_WORDS = NZ_WARP * LANE_WORDS;

NZ_INLINE uint32_t word_of(uint32_t column)
{
    return column + column / NZ_LANE_COLUMNS;
}

/* What a warp works on. Its first lane's first column may lie outside the frame. */
struct warp_cell {
    int64_t x;
    uint32_t top, end;
};

/* The frame's nearest row to the one `down` rows below the top of `y`'s window. */
NZ_INLINE uint32_t window_row(const nz_rule &rule, uint32_t y, uint32_t down)
{
    const uint32_t reach = rule.window / 2;
    return min(max(y + down, reach) - reach, rule.height - 1);
}

NZ_INLINE uint32_t mean_of(const nz_means_args &args, uint32_t sum)
{
    return __umulhi(sum + args.area.value / 2, args.area.magic) >> (args.area.shift - 1);
}

/*
 * For rows that give a lane its columns in aligned loads, and take its means in one store. The
 * pixels ARE_PACKED if they have more bytes than their samples.
 */
template <uint32_t SIZE, bool ARE_PACKED> class aligned_rows
{
  public:
    /* A lane beyond the frame has loaded the nearest columns, and wants only the edge's. */
    __device__ __forceinline__ void gather(const nz_job & /* unused */, lane_columns &sums) const
    {
        if (!meets_edge_)
            return;
        const uint32_t edge = in_register(side_ < 0 ? sums[0] : sums[NZ_LANE_COLUMNS - 1]);
#pragma unroll
        for (uint32_t i = 0; i < NZ_LANE_COLUMNS; i++)
            sums[i] = side_ ? edge : sums[i];
    }

  protected:
    static constexpr uint32_t CHUNK_WORDS = NZ_LANE_COLUMNS * SIZE / 4;

    struct alignas(4 * CHUNK_WORDS) chunk : words<CHUNK_WORDS> {
    };

    __device__ __forceinline__ aligned_rows(const nz_means_args &args, warp_cell cell)
    {
        const uint32_t width = args.job.rule.width;
        const int64_t x = cell.x + (int64_t)(lane_id() * NZ_LANE_COLUMNS);
        side_ = (int32_t)in_register(x < 0 ? ~0U : x >= width);
        meets_edge_ = __any_sync(ALL_LANES, side_);
        offset_ = in_register(nz_clamped(x, width - NZ_LANE_COLUMNS + 1) *
                              (uint32_t)args.load.pixels.step);
    }

    __device__ __forceinline__ chunk load(const nz_means_args &args, uint32_t row) const
    {
        const nz_span_load &source = args.load;
        const uint8_t *from =
            source.pixels.first + (row * (uint32_t)source.pixels.stride + offset_);
        if (!ARE_PACKED)
            return *reinterpret_cast<const chunk *>(from);
        const words<2> bytes =
            source.pixels.step == 2 ? pick_bytes<2>(load_aligned<4>(from), source.phases[0])
            : args.job.rule.load == NZ_LOAD_STORED
                ? pick_bytes<4>(load_aligned<8>(from), source.phases[0])
                : samples_of(args.job.rule.load, pick_rgb<4>(source, load_aligned<8>(from)));
        chunk samples = {};
        samples.at[0] = bytes.at[0];
        samples.at[1] = bytes.at[1];
        return samples;
    }

    NZ_INLINE void write(const nz_job &job, uint32_t x, uint32_t y, chunk means)
    {
        *reinterpret_cast<chunk *>(job.means + (uint64_t)(y * job.rule.width + x) * SIZE) = means;
    }

  private:
    int32_t side_; /* of the frame on which the lane's columns lie: -1, or 1, or 0 for inside */
    bool meets_edge_;
    uint32_t offset_;
};

template <uint32_t SIZE, bool ARE_PACKED>
class aligned_columns : public aligned_rows<SIZE, ARE_PACKED>
{
    using rows = aligned_rows<SIZE, ARE_PACKED>;
    using chunk = typename rows::chunk;

  public:
    static constexpr uint32_t ROWS_AT_ONCE = 1;
    uint32_t end; /* of the rows to go through */

    __device__ __forceinline__ aligned_columns(const nz_means_args &args, warp_cell cell)
        : rows(args, cell), end(cell.end), order_(args.job.stored.big_endian ? 0x4401 : 0x4410)
    {
    }

    /* The sums gain a row of `y`'s window, and lose the one a whole window above it. */
    __device__ __forceinline__ void move(const nz_means_args &args, uint32_t y, uint32_t down,
                                         lane_columns &sums) const
    {
        const nz_rule &rule = args.job.rule;
        const chunk gained = this->load(args, window_row(rule, y, down));
        const chunk lost = down < rule.window
                               ? chunk{}
                               : this->load(args, window_row(rule, y, down - rule.window));
#pragma unroll
        for (uint32_t i = 0; i < NZ_LANE_COLUMNS; i++)
            sums[i] += sample(gained, i) - sample(lost, i);
    }

    NZ_INLINE void store(const nz_means_args &args, uint32_t x, uint32_t y,
                         const lane_columns &windows)
    {
        chunk means = {};
#pragma unroll
        for (uint32_t i = 0; i < NZ_LANE_COLUMNS; i++)
            means.at[i * SIZE / 4] += mean_of(args, windows[i]) << (i * SIZE % 4 * 8);
        rows::write(args.job, x, y, means);
    }

  private:
    __device__ __forceinline__ uint32_t sample(const chunk &row, uint32_t i) const
    {
        return __byte_perm(row.at[i * SIZE / 4], 0,
                           SIZE == 1 ? 0x4440 + i % 4 : order_ + i % 2 * 0x22);
    }

    uint32_t order_; /* of a 16-bit sample's bytes */
};

/*
 * For bytes and a narrow window, whose sums fit 16 bits. Each word holds a column of the cell's
 * upper half and the same column of its lower half. What prefix sums carry from one to the other
 * cancels when they are subtracted. The window's rows stay in registers, since the cache would lose
 * them.
 */
template <bool ARE_PACKED, uint32_t WINDOW>
class paired_columns : public aligned_rows<1, ARE_PACKED>
{
    using rows = aligned_rows<1, ARE_PACKED>;
    using chunk = typename rows::chunk;

  public:
    /* Each round of a loop must move those registers along, so it takes several rows. */
    static constexpr uint32_t ROWS_AT_ONCE = ARE_PACKED ? 1 : WINDOW / 2 + 1;
    uint32_t end;

    __device__ __forceinline__ paired_columns(const nz_means_args &args, warp_cell cell)
        : rows(args, cell), end(cell.end - (cell.end - cell.top) / 2), apart_(cell.end - end)
    {
    }

    __device__ __forceinline__ void move(const nz_means_args &args, uint32_t y, uint32_t down,
                                         lane_columns &sums)
    {
        const nz_rule &rule = args.job.rule;
        const chunk upper = this->load(args, window_row(rule, y, down));
        const chunk lower = this->load(args, window_row(rule, y + apart_, down));
#pragma unroll
        for (uint32_t i = 0; i < NZ_LANE_COLUMNS; i += 2) {
            uint32_t(&recent)[WINDOW] = recent_[i / 2];
            const uint32_t lost = recent[0];
            const uint32_t gained =
                __byte_perm(upper.at[i / 4], lower.at[i / 4], i % 4 ? 0x7632 : 0x5410);
#pragma unroll
            for (uint32_t row = 0; row < WINDOW; row++)
                recent[row] = row + 1 < WINDOW ? recent[row + 1] : gained;
            sums[i] += (gained & 0x00ff00ff) - (lost & 0x00ff00ff);
            sums[i + 1] += __byte_perm(gained, 0, 0x4341) - __byte_perm(lost, 0, 0x4341);
        }
    }

    /* In a cell of an odd height, both halves write the middle row, alike. */
    __device__ __forceinline__ void store(const nz_means_args &args, uint32_t x, uint32_t y,
                                          const lane_columns &windows) const
    {
        lane_columns scaled[2];
#pragma unroll
        for (uint32_t i = 0; i < NZ_LANE_COLUMNS; i++) {
            scaled[0][i] = scaled[1][i] = AREA / 2 * MAGIC;
            add_products(windows[i], MAGIC, scaled[0][i], scaled[1][i]);
        }
#pragma unroll
        for (uint32_t half = 0; half < 2; half++) {
            chunk means;
            means.at[0] = four_means(&scaled[half][0]);
            means.at[1] = four_means(&scaled[half][4]);
            rows::write(args.job, x, y + half * apart_, means);
        }
    }

  private:
    /* One 16-bit product divides a sum by the area. */
    static constexpr uint32_t AREA = WINDOW * WINDOW;
    static constexpr uint32_t SHIFT = 3 + (AREA > 16) + (AREA > 32) + (AREA > 64) + (AREA > 128);
    static constexpr uint16_t MAGIC = (0x10000 << SHIFT) / AREA + 1;

    NZ_INLINE uint32_t four_means(const uint32_t *scaled)
    {
        return __byte_perm(__byte_perm(scaled[0], scaled[1], 0x7632) >> SHIFT,
                           __byte_perm(scaled[2], scaled[3], 0x7632) >> SHIFT, 0x6420);
    }

    uint32_t apart_;
    uint32_t recent_[NZ_LANE_COLUMNS / 2][WINDOW] = {}; /* two columns of each half to a word */
};

/* For any load. Neighbouring lanes read neighbouring pixels, so the sums lie in shared memory. */
class general_columns
{
  public:
    static constexpr uint32_t ROWS_AT_ONCE = 1;
    uint32_t end;

    __device__ __forceinline__ general_columns(const nz_means_args & /* unused */, warp_cell cell)
        : end(cell.end), x_(cell.x)
    {
#pragma unroll
        for (uint32_t i = 0; i < NZ_LANE_COLUMNS; i++)
            shared()[word_of(i * NZ_WARP + lane_id())] = 0;
    }

    __device__ __forceinline__ void move(const nz_means_args &args, uint32_t y, uint32_t down,
                                         lane_columns & /* unused */) const
    {
        const nz_job &job = args.job;
        const uint32_t gained = window_row(job.rule, y, down),
                       lost = window_row(job.rule, y, down - job.rule.window);
#pragma unroll 1
        for (uint32_t column = lane_id(); column < NZ_WARP * NZ_LANE_COLUMNS; column += NZ_WARP) {
            uint32_t x = nz_clamped(x_ + column, job.rule.width);
            shared()[word_of(column)] += nz_sample_at(&job, x, gained) -
                                         (down < job.rule.window ? 0 : nz_sample_at(&job, x, lost));
        }
    }

    NZ_INLINE void gather(const nz_job & /* unused */, lane_columns &sums)
    {
        __syncwarp();
#pragma unroll
        for (uint32_t i = 0; i < NZ_LANE_COLUMNS; i++)
            sums[i] = shared()[lane_id() * LANE_WORDS + i];
    }

    NZ_INLINE void store(const nz_means_args &args, uint32_t x, uint32_t y,
                         const lane_columns &windows)
    {
        const nz_rule &rule = args.job.rule;
#pragma unroll
        for (uint32_t i = 0; i < NZ_LANE_COLUMNS; i++)
            if (x + i < rule.width)
                nz_write(args.job.means, y * rule.width + x + i, nz_type_size(rule.type),
                         mean_of(args, windows[i]) << rule.shift);
    }

  private:
    NZ_INLINE uint32_t *shared()
    {
        __shared__ uint32_t sums[NZ_TILE_WARPS][WARP_WORDS];
        return sums[threadIdx.x / NZ_WARP];
    }

    int64_t x_;
};

} // namespace
