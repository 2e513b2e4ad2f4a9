/* FITS through cfitsio: each plane of each image, in file order, with BZERO and BSCALE applied. */
#include "io/file/module.h"
#include "io/read/samples/page.h"

#include <fitsio.h>
#include <math.h>
#include <string.h>

enum {
    MOST_AXES = 8,
    BEST_COMPRESSION = 1 << 16,
};

typedef struct fits_decoder {
    fitsfile *file;
    void *data; /* cfitsio keeps the addresses of these two. */
    size_t size;
    int status; /* Once it is set, cfitsio's calls do nothing. */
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

/* cfitsio trusts a header's sizes, and would read beyond the memory that it was given. */
static size_t end_of_unit(fits_decoder *self)
{
    LONGLONG header = 0, data = 0, end = 0;
    fits_get_hduaddrll(self->file, &header, &data, &end, &self->status);
    if (self->status == 0 && (uint64_t)end > self->size)
        self->status = END_OF_FILE;
    return self->status ? self->size : (size_t)end;
}

static void count_planes(fits_decoder *self, const nzio_reading *reading)
{
    int kind = 0, bits = 0, axes = 0;
    self->lengths[1] = 1;
    end_of_unit(self);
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
static bool has_keyword_at(const fits_decoder *self, size_t offset, const char *keyword)
{
    size_t compared = MIN(self->size - offset, strlen(keyword));
    return compared > 0 && memcmp((const char *)self->data + offset, keyword, compared) == 0;
}

/* Moves on until there is a plane to read, or no further unit. */
static void find_plane(fits_decoder *self, const nzio_reading *reading)
{
    while (self->planes_read == self->planes && self->status == 0) {
        size_t end = end_of_unit(self);
        if (has_keyword_at(self, end, "SIMPLE"))
            nzio_note_joined(reading);
        if (!has_keyword_at(self, end, "XTENSION"))
            return;
        fits_movrel_hdu(self->file, 1, NULL, &self->status);
        count_planes(self, reading);
    }
}

static bool read_plane(fits_decoder *self, const nzio_source *source, nzio_page *page,
                       GError **error)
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
    while (types[type].image_type != scaled && type + 1 < G_N_ELEMENTS(types))
        type++;

    page->width = (uint32_t)MIN(self->lengths[0], UINT32_MAX);
    page->height = (uint32_t)MIN(self->lengths[1], UINT32_MAX);
    page->channels = 1;
    page->element = types[type].element;
    if (!nzio_page_allocate(page, source, source->size * BEST_COMPRESSION, error))
        return false;

    /* BLANK becomes NaN. Stored floats go unchecked, since the check would replace infinities. */
    float single_nan = NAN;
    double double_nan = NAN;
    void *nan = page->element.size == sizeof single_nan ? (void *)&single_nan : &double_nan;
    bool has_blanks = page->element.kind == NZIO_FLOAT &&
                      (stored > 0 || fits_is_compressed_image(self->file, &self->status));
    LONGLONG count = (LONGLONG)page->width * page->height;
    int found_blank = 0;
    fits_read_img(self->file, types[type].data_type, 1 + (LONGLONG)self->planes_read++ * count,
                  count, has_blanks ? nan : NULL, page->pixels, &found_blank, &self->status);
    return check_fits(self, error);
}

static bool decode_fits(nzio_cursor *cursor, nzio_page *page, GError **error)
{
    fits_decoder *self = cursor->decoder;
    if (!self) {
        if (!nzio_source_load(cursor->source, true, error))
            return false;
        cursor->decoder = self = g_new0(fits_decoder, 1);
        self->size =
            nzio_source_peek(cursor->source, cursor->offset, 0, (const uint8_t **)&self->data);
        /* The real name stays out of it: cfitsio reads brackets in a name as commands. */
        if (fits_open_memfile(&self->file, "input", READONLY, &self->data, &self->size, 0, NULL,
                              &self->status) == 0)
            count_planes(self, &cursor->reading);
        find_plane(self, &cursor->reading);
    }
    if (!check_fits(self, error))
        return false;
    if (self->planes == 0)
        return NZIO_FAIL(error, NZ_ERROR_DATA, "the FITS file holds no image");
    if (!read_plane(self, cursor->source, page, error))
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
    g_free(self);
}

NZIO_MODULE(nzio_decoder) = {decode_fits, close_fits};
