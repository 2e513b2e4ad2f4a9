/* The load stage: any layout of one plane, to an array. */
#include "lib/cpu/simd.h"
#include "lib/cpu/stages.h"

typedef struct row {
    const uint8_t *from;
    uint8_t *to;
    size_t count;
    ptrdiff_t step, prefetch_offset;
    uint32_t shift;
    bool big_endian;
} row;

NZ_INLINE nz_vector shift_lanes(nz_vector v, uint32_t shift, uint32_t size)
{
    if (size == 1)
        return (nz_vector)((nz_u16s)v >> (uint16_t)shift) & nz_splat(0xffU >> shift, 1);
    if (size == 2)
        return (nz_vector)((nz_u16s)v >> (uint16_t)shift);
    return (nz_vector)((nz_i32s)v >> (int32_t)shift);
}

NZ_INLINE void copy_one_by_one(row r, size_t first, uint32_t size)
{
    for (size_t i = first; i < r.count; i++) {
        uint32_t sample = nz_read(r.from + (ptrdiff_t)i * r.step, size);
        if (size == 2 && r.big_endian)
            sample = __builtin_bswap16((uint16_t)sample);
        nz_write(r.to, i, size, (uint32_t)((int32_t)sample >> r.shift));
    }
}

NZ_INLINE void copy_vector(row r, size_t offset, uint32_t spacing, uint32_t size)
{
    const uint8_t *from = r.from + offset * spacing;
    nz_vector v = spacing == 1 ? nz_vector_at(from, 0) : nz_every(from, spacing, size);
    if (size == 2 && r.big_endian)
        v = nz_swap_bytes(v);
    nz_store_vector(r.to + offset, 0, r.shift ? shift_lanes(v, r.shift, size) : v);
}

NZ_INLINE void copy_spaced(row r, uint32_t spacing, uint32_t size)
{
    /* Vectors also read the gap after each sample, and the last sample may have none. */
    size_t count = r.count - (spacing > 1);
    size_t bytes = count * size, offset = 0;
    if (bytes < NZ_VECTOR_BYTES) {
        copy_one_by_one(r, 0, size);
        return;
    }
    for (; offset + NZ_LINE_BYTES <= bytes; offset += NZ_LINE_BYTES) {
        for (size_t line = 0; line < spacing; line++)
            __builtin_prefetch(r.from + offset * spacing + line * NZ_LINE_BYTES +
                               r.prefetch_offset);
        for (size_t i = 0; i < NZ_LINE_VECTORS; i++)
            copy_vector(r, offset + i * NZ_VECTOR_BYTES, spacing, size);
    }
    for (; offset + NZ_VECTOR_BYTES < bytes; offset += NZ_VECTOR_BYTES)
        copy_vector(r, offset, spacing, size);
    copy_vector(r, bytes - NZ_VECTOR_BYTES, spacing, size);
    copy_one_by_one(r, count, size);
}

NZ_INLINE void copy_sized(row r, uint32_t size)
{
    ptrdiff_t spacing = r.step % size ? 0 : r.step / size;
    if (spacing == 1)
        copy_spaced(r, 1, size);
    else if (spacing == 2 && size < 4)
        copy_spaced(r, 2, size);
    else if (spacing == 3 && size < 4)
        copy_spaced(r, 3, size);
    else if (spacing == 4 && size < 4)
        copy_spaced(r, 4, size);
    else
        copy_one_by_one(r, 0, size);
}

static void copy_row(const row *r, uint32_t size)
{
    if (size == 1)
        copy_sized(*r, 1);
    else if (size == 2)
        copy_sized(*r, 2);
    else
        copy_sized(*r, 4);
}

/* Gives each pixel of a row its chroma sample. `phase` is the first pixel's place in its group. */
NZ_INLINE void spread_sized(uint8_t *restrict to, const uint8_t *restrict from, size_t count,
                            size_t phase, uint32_t x_shift, uint32_t size)
{
    size_t done = 0;
    if (x_shift == 1) {
        nz_write(to, 0, size, nz_read(from, size));
        uint8_t *pairs = to + phase * size;
        for (size_t i = 0; i < (count - phase) / 2; i++) {
            uint32_t sample = nz_read(from + (phase + i) * size, size);
            nz_write(pairs, 2 * i, size, sample);
            nz_write(pairs, 2 * i + 1, size, sample);
        }
        done = count - 1;
    }
    for (size_t i = done; i < count; i++)
        nz_write(to, i, size, nz_read(from + ((phase + i) >> x_shift) * size, size));
}

static void copy_subsampled_row(const row *whole, uint32_t x, uint32_t x_shift, uint32_t size)
{
    enum {
        PIECE = 512
    };
    uint32_t samples[PIECE];
    size_t phase = x & ((1U << x_shift) - 1);
    for (size_t done = 0; done < whole->count; done += PIECE) {
        size_t count = whole->count - done < PIECE ? whole->count - done : PIECE;
        row piece = *whole;
        piece.from += (ptrdiff_t)(done >> x_shift) * piece.step;
        piece.to = (uint8_t *)samples;
        piece.count = ((phase + count - 1) >> x_shift) + 1;
        copy_row(&piece, size);
        if (size == 1)
            spread_sized(whole->to + done, piece.to, count, phase, x_shift, 1);
        else /* chroma has 8 or 16 bits */
            spread_sized(whole->to + 2 * done, piece.to, count, phase, x_shift, 2);
    }
}

const uint8_t *nz_load(const nz_plane *plane, nz_rect strip, uint32_t shift, uint8_t *buffer)
{
    uint32_t size = nz_type_size(plane->type);
    bool is_subsampled = plane->x_shift || plane->y_shift;
    bool is_one_run = strip.height == 1 ||
                      (plane->stride == (int64_t)strip.width * plane->step && !is_subsampled);
    if (is_one_run && !shift && nz_is_plain(plane) && nz_pixels_in(strip) >= NZ_WORD_PIXELS)
        return nz_plane_address(plane, strip.x, strip.y);

    row r = {
        .to = buffer,
        .count = is_one_run ? nz_pixels_in(strip) : strip.width,
        .step = plane->step,
        .prefetch_offset = NZ_PREFETCH_BYTES,
        .shift = shift,
        .big_endian = plane->big_endian,
    };
    if (plane->step > 0)
        r.prefetch_offset = nz_prefetch_offset(plane->stride, (size_t)strip.width * plane->step);
    for (uint32_t y = 0; y < (is_one_run ? 1 : strip.height); y++, r.to += r.count * size) {
        r.from = nz_plane_address(plane, strip.x, strip.y + y);
        if (plane->x_shift)
            copy_subsampled_row(&r, strip.x, plane->x_shift, size);
        else
            copy_row(&r, size);
    }
    return buffer;
}
