/* FITS through cfitsio: each plane of each image, in file order, with BZERO and BSCALE applied. */
#include "io/file/module.h"
#include "io/read/samples/page.h"

#include <fitsio.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    MOST_AXES = 8,
    BEST_COMPRESSION = 1 << 16,
    BLOCK_BYTES = 2880,
    MOST_COPIED_BYTES = 1 << 28,
};

typedef struct fits_decoder {
    fitsfile *file;
    void *data; /* cfitsio keeps the addresses of these two. */
    size_t size;
    size_t stored; /* The file's own bytes, whereas `size` is a number of whole blocks. */
    uint8_t *copy; /* NULL, or the file, unzipped or padded. */
    bool is_cut;   /* Its gzip stream is. */
    int status;    /* Once it is set, cfitsio's calls do nothing. */
    LONGLONG lengths[MOST_AXES];
    uint64_t planes, planes_read; /* Of the current image; 0 after the last. */
} fits_decoder;

static bool check_fits(const fits_decoder *self, GError **error)
{
    char cause[FLEN_STATUS];
    if (self->status == 0)
        return true;
    fits_clear_errmsg();
    if (self->status == END_OF_FILE || self->status == READ_ERROR)
        return NZIO_FAIL(error, NZ_ERROR_INCOMPLETE, "the FITS file is truncated");
    fits_get_errstatus(self->status, cause);
    return NZIO_FAIL(error, NZ_ERROR_DATA, "damaged or unsupported FITS: %s", cause);
}

/*
 * cfitsio trusts a header's sizes, and would read beyond the memory that it was given. This checks
 * the unit's data up to `needed` bytes, and returns the unit's end.
 */
static size_t check_unit(fits_decoder *self, uint64_t needed)
{
    LONGLONG header = 0, data = 0, end = 0;
    fits_get_hduaddrll(self->file, &header, &data, &end, &self->status);
    if (self->status == 0 &&
        (uint64_t)data + MIN(needed, (uint64_t)(end - data)) > MIN(self->size, self->stored))
        self->status = END_OF_FILE;
    return self->status ? self->stored : MIN((size_t)end, self->stored);
}

static void count_planes(fits_decoder *self, const nzio_reading *reading)
{
    int kind = 0, bits = 0, axes = 0;
    self->lengths[1] = 1;
    check_unit(self, 0);
    fits_get_hdu_type(self->file, &kind, &self->status);
    if (self->status == 0 && kind != IMAGE_HDU)
        nzio_note(reading, "also holds a table, which is left out");
    else
        fits_get_img_paramll(self->file, MOST_AXES, &bits, &axes, self->lengths, &self->status);
    if (axes > MOST_AXES)
        self->status = BAD_NAXIS;
    self->planes_read = 0;
    self->planes = self->status == 0 && axes > 0 && self->lengths[0] > 0 && self->lengths[1] > 0;
    for (int axis = 2; axis < MIN(axes, MOST_AXES); axis++)
        self->planes *= (uint64_t)self->lengths[axis];
}

/* A keyword that the end of the file cuts short counts too. */
static bool has_keyword_at(fits_decoder *self, size_t offset, const char *keyword)
{
    size_t compared = MIN(self->stored - offset, strlen(keyword));
    bool found = compared > 0 && memcmp((const char *)self->data + offset, keyword, compared) == 0;
    if (found && self->stored - offset < BLOCK_BYTES)
        self->status = END_OF_FILE;
    return found;
}

/* Opens the file that starts `offset` bytes on, which follows another if they were joined. */
static void open_fits(fits_decoder *self, size_t offset, const nzio_reading *reading)
{
    if (!has_keyword_at(self, offset, "SIMPLE") || self->status)
        return;
    if (self->file)
        fits_close_file(g_steal_pointer(&self->file), &(int){0});
    self->data = (uint8_t *)self->data + offset;
    self->size -= offset;
    self->stored -= offset;
    /* The real name stays out of it: cfitsio reads brackets in a name as commands. */
    if (fits_open_memfile(&self->file, "input", READONLY, &self->data, &self->size, 0, NULL,
                          &self->status) == 0)
        count_planes(self, reading);
}

/* Moves on until there is a plane to read, or no further unit. */
static void find_plane(fits_decoder *self, const nzio_reading *reading)
{
    while (self->file && self->planes_read == self->planes && self->status == 0) {
        /* An image has been checked plane by plane, and may lack its padding. */
        size_t end = check_unit(self, self->planes ? 0 : UINT64_MAX);
        if (has_keyword_at(self, end, "SIMPLE")) {
            open_fits(self, end, reading);
        } else if (has_keyword_at(self, end, "XTENSION")) {
            fits_movrel_hdu(self->file, 1, NULL, &self->status);
            count_planes(self, reading);
        } else {
            self->status = self->is_cut ? END_OF_FILE : self->status;
            return;
        }
    }
}

static bool declares_blanks(fits_decoder *self)
{
    char card[FLEN_CARD];
    bool found = fits_read_card(self->file, "BLANK", card, &(int){0}) == 0 ||
                 fits_read_card(self->file, "ZBLANK", card, &(int){0}) == 0;
    fits_clear_errmsg();
    return found;
}

/* A compressed image is a table with a line for each tile, which points into a heap after it. */
static uint64_t find_end_of_tiles(fits_decoder *self)
{
    const FITSfile *table = self->file->Fptr;
    uint64_t end = (uint64_t)table->heapstart, tiles = (uint64_t)table->numrows / self->planes;
    uint64_t first = 1 + self->planes_read * tiles;
    if (table->zndim > 2 && (table->tilesize[2] != 1 || table->numrows % self->planes))
        return UINT64_MAX;
    check_unit(self, end);
    for (int column = 0; column < table->tfield; column++) {
        int type =
            table->tableptr[column].tdatatype; /* Minus ten times its size, if in the heap. */
        for (uint64_t tile = first; type < 0 && tile < first + tiles && self->status == 0; tile++) {
            LONGLONG length = 0, offset = 0;
            fits_read_descriptll(self->file, column + 1, (LONGLONG)tile, &length, &offset,
                                 &self->status);
            end = MAX(end, (uint64_t)table->heapstart + (uint64_t)offset +
                               (uint64_t)length * (uint64_t)(-type / 10));
        }
    }
    return end;
}

static bool read_plane(fits_decoder *self, nzio_page *page, GError **error)
{
    static const struct {
        int image_type, data_type;
        nzio_element element;
    } types[] = {
        {BYTE_IMG, TBYTE, {NZIO_UNSIGNED, 1}},       {USHORT_IMG, TUSHORT, {NZIO_UNSIGNED, 2}},
        {SBYTE_IMG, TINT, {NZIO_SIGNED, 4}},         {SHORT_IMG, TINT, {NZIO_SIGNED, 4}},
        {LONG_IMG, TINT, {NZIO_SIGNED, 4}},          {ULONG_IMG, TUINT, {NZIO_UNSIGNED, 4}},
        {LONGLONG_IMG, TLONGLONG, {NZIO_SIGNED, 8}}, {FLOAT_IMG, TFLOAT, {NZIO_FLOAT, 4}},
        {DOUBLE_IMG, TDOUBLE, {NZIO_FLOAT, 8}},
    };
    int stored = 0, scaled = 0;
    size_t type = 0;
    fits_get_img_type(self->file, &stored, &self->status);
    fits_get_img_equivtype(self->file, &scaled, &self->status);
    /* Only a float has a NaN to stand for a pixel with no value. */
    if (scaled > 0 && declares_blanks(self))
        scaled = scaled <= USHORT_IMG ? FLOAT_IMG : DOUBLE_IMG;
    while (types[type].image_type != scaled && type + 1 < G_N_ELEMENTS(types))
        type++;

    page->width = (uint32_t)MIN(self->lengths[0], UINT32_MAX);
    page->height = (uint32_t)MIN(self->lengths[1], UINT32_MAX);
    page->channels = 1;
    page->element = types[type].element;
    LONGLONG count = (LONGLONG)MIN((uint64_t)page->width * page->height, UINT32_MAX);
    bool is_compressed = fits_is_compressed_image(self->file, &self->status);
    check_unit(self, is_compressed ? find_end_of_tiles(self)
                                   : (self->planes_read + 1) * (uint64_t)(count * abs(stored) / 8));
    if ((uint64_t)count / BEST_COMPRESSION > self->size)
        self->status = END_OF_FILE;
    if (!check_fits(self, error) || !nzio_page_allocate(page, NULL, 0, error))
        return false;

    /* BLANK becomes NaN. Stored floats go unchecked, since the check would replace infinities. */
    float single_nan = NAN;
    double double_nan = NAN;
    void *nan = page->element.size == sizeof single_nan ? (void *)&single_nan : &double_nan;
    bool has_blanks = page->element.kind == NZIO_FLOAT && (stored > 0 || is_compressed);
    int found_blank = 0;
    fits_read_img(self->file, types[type].data_type, 1 + (LONGLONG)self->planes_read++ * count,
                  count, has_blanks ? nan : NULL, page->pixels, &found_blank, &self->status);
    return check_fits(self, error);
}

/* A file may have several members, as gzipped files that were joined do. */
static bool unzip(fits_decoder *self, GError **error)
{
    const uint8_t *end = (const uint8_t *)self->data + self->stored;
    z_stream zip = {.next_in = self->data};
    size_t size = 0, capacity = 0;
    int code = inflateInit2(&zip, NZIO_GZIP_WINDOW_BITS);
    while (code == Z_OK) {
        if (size == capacity) {
            capacity = MAX(2 * capacity, 1 << 16);
            uint8_t *copy = capacity <= NZIO_MAX_STREAM_BYTES
                                ? g_try_realloc(self->copy, capacity + BLOCK_BYTES)
                                : NULL;
            if (!copy)
                break;
            self->copy = copy;
        }
        zip.avail_in = (uInt)MIN(end - zip.next_in, INT32_MAX);
        zip.next_out = self->copy + size;
        zip.avail_out = (uInt)(capacity - size);
        code = inflate(&zip, Z_NO_FLUSH);
        size = (size_t)(zip.next_out - self->copy);
        if (code == Z_STREAM_END && zip.avail_in > 0 && *zip.next_in == NZIO_GZIP_MAGIC[0])
            code = inflateReset(&zip);
    }
    inflateEnd(&zip);
    self->stored = size;
    self->is_cut = code == Z_BUF_ERROR;
    if (code == Z_OK || code == Z_MEM_ERROR)
        return NZIO_FAIL(error, NZ_ERROR_LIMIT,
                         "no memory to unzip it, or it holds over 1 GiB; gunzip it first");
    return code == Z_STREAM_END || self->is_cut ||
           NZIO_FAIL(error, NZ_ERROR_DATA, "its gzip stream is damaged");
}

/* cfitsio reads whole blocks, so a file that ends within one is padded, unless it is very large. */
static bool load_fits(fits_decoder *self, const nzio_cursor *cursor, GError **error)
{
    if (!nzio_source_load(cursor->source, true, error))
        return false;
    self->stored =
        nzio_source_peek(cursor->source, cursor->offset, 0, (const uint8_t **)&self->data);
    if (nzio_source_has(cursor->source, cursor->offset, NZIO_GZIP_MAGIC) && !unzip(self, error))
        return false;
    size_t odd_bytes = self->stored % BLOCK_BYTES;
    if (!self->copy && odd_bytes && self->stored < MOST_COPIED_BYTES &&
        (self->copy = g_try_malloc(self->stored + BLOCK_BYTES)))
        memcpy(self->copy, self->data, self->stored);
    self->size = self->stored - odd_bytes;
    if (self->copy) {
        self->data = self->copy;
        self->size += odd_bytes ? BLOCK_BYTES : 0;
        memset(self->copy + self->stored, 0, self->size - self->stored);
    }
    return true;
}

static bool decode_fits(nzio_cursor *cursor, nzio_page *page, GError **error)
{
    fits_decoder *self = cursor->decoder;
    if (!self) {
        cursor->decoder = self = g_new0(fits_decoder, 1);
        if (!load_fits(self, cursor, error))
            return false;
        open_fits(self, 0, &cursor->reading);
        find_plane(self, &cursor->reading);
    }
    if (!check_fits(self, error))
        return false;
    if (self->planes == 0)
        return NZIO_FAIL(error, NZ_ERROR_DATA, "the FITS file holds no image");
    if (!read_plane(self, page, error))
        return false;
    find_plane(self, &cursor->reading);
    nzio_source_release(cursor->source);
    cursor->is_done = self->planes_read == self->planes && self->status == 0;
    return true;
}

static void close_fits(nzio_cursor *cursor)
{
    fits_decoder *self = cursor->decoder;
    if (self->file)
        fits_close_file(self->file, &(int){0});
    g_free(self->copy);
    g_free(self);
}

NZIO_MODULE(nzio_decoder) = {decode_fits, close_fits};
