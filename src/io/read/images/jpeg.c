/* JPEG through libjpeg: the stored luma with the nearest chroma sample, or else libjpeg's RGB. */
#include "io/file/module.h"
#include "io/read/samples/page.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>

/* Cameras pad a scan with a few bytes. More than that is coded data that fell out of step. */
#define MAX_PADDING_BYTES 8
/* More than libjpeg reads ahead of what it decodes. */
#define FILLER_BYTES 16
/* A block of 8x8 samples takes a bit or more, and may stand for 16x16 pixels. */
#define MOST_PIXELS_PER_BYTE (8 * 64 * 4)

typedef struct jpeg_decoder {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_source_mgr input;
    nzio_cursor *cursor; /* Its offset is that after `input`'s bytes. */
    bool has_run_out;
    uint64_t scan_end; /* Once a single scan has given every row. Otherwise 0. */
    jmp_buf failed;
    GError **error;
} jpeg_decoder;

static uint64_t position(const jpeg_decoder *self)
{
    return self->cursor->offset - self->input.bytes_in_buffer;
}

static bool is_filler(const jpeg_decoder *self, uint64_t offset, size_t count)
{
    uint8_t bytes[FILLER_BYTES];
    return nzio_source_read(self->cursor->source, offset, bytes, count, count) == count &&
           memcmp(bytes, bytes + 1, count - 1) == 0;
}

/* Some cameras write no end marker. But zeros that stand for lost bytes would decode too. */
static bool is_whole_without_end(const jpeg_decoder *self)
{
    uint64_t end = MIN(self->scan_end, self->cursor->source->size);
    return end && !is_filler(self, end - FILLER_BYTES, FILLER_BYTES);
}

static void on_jpeg_error(j_common_ptr jpeg)
{
    jpeg_decoder *self = jpeg->client_data;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    if (self->has_run_out)
        nzio_set_error(self->error, NZ_ERROR_INCOMPLETE, "the JPEG is truncated");
    else if (jpeg->err->msg_code != JERR_SOI_DUPLICATE || !is_whole_without_end(self))
        nzio_set_error(self->error, NZ_ERROR_DATA, "damaged or unsupported JPEG: %s", message);
    /* The marker that was read last may start the next image. */
    self->cursor->offset = position(self) - 2;
    longjmp(self->failed, 1);
}

/* At the end libjpeg is given an end marker, and it complains if it needed more. */
static boolean on_empty(j_decompress_ptr jpeg)
{
    static const JOCTET end_marker[] = {0xff, JPEG_EOI};
    jpeg_decoder *self = jpeg->client_data;
    if (self->has_run_out)
        ERREXIT(jpeg, JERR_INPUT_EOF);
    size_t size = nzio_source_peek(self->cursor->source, self->cursor->offset, 1,
                                   &self->input.next_input_byte);
    self->has_run_out = size == 0;
    if (self->has_run_out)
        self->input.next_input_byte = end_marker;
    self->input.bytes_in_buffer = self->has_run_out ? sizeof end_marker : size;
    self->cursor->offset += self->input.bytes_in_buffer;
    return TRUE;
}

/* The bytes that were not used are taken again when they are needed. */
static void on_skip(j_decompress_ptr jpeg, long count)
{
    jpeg_decoder *self = jpeg->client_data;
    self->cursor->offset = position(self) + (uint64_t)MAX(count, 0);
    self->input.bytes_in_buffer = 0;
}

static void on_start_or_end(j_decompress_ptr jpeg)
{
    on_skip(jpeg, 0);
}

static bool is_harmless(const jpeg_decoder *self)
{
    /* Webcams leave spare bytes before their restart markers, which keep a scan in step anyway. */
    if (self->errors.msg_code == JWRN_EXTRANEOUS_DATA)
        return self->jpeg.input_scan_number == 0 || self->jpeg.restart_interval > 0 ||
               self->errors.msg_parm.i[0] <= MAX_PADDING_BYTES ||
               (self->scan_end && is_filler(self, self->scan_end, MAX_PADDING_BYTES));
    return self->errors.msg_code == JWRN_JFIF_MAJOR || self->errors.msg_code == JWRN_NOT_SEQUENTIAL;
}

/* After a warning libjpeg makes up the pixels that it could not decode. */
static void on_message(j_common_ptr jpeg, int level)
{
    if (level < 0 && !is_harmless(jpeg->client_data))
        on_jpeg_error(jpeg);
}

/* A camera's multi-picture file has previews and depth maps after the picture, not frames. */
static bool is_multi_picture(j_decompress_ptr jpeg)
{
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next)
        if (marker->data_length >= 4 && memcmp(marker->data, "MPF", 4) == 0)
            return true;
    return false;
}

static uint32_t exif_number(const uint8_t *exif, size_t offset, size_t width)
{
    uint32_t number = 0;
    for (size_t i = 0; i < width; i++)
        number = number << 8 | exif[offset + (exif[0] == 'M' ? i : width - 1 - i)];
    return number;
}

/* Exif is a TIFF directory after a signature. */
static bool is_tagged_as_rotated(const struct jpeg_marker_struct *marker)
{
    enum {
        SIGNATURE = 6,
        HEADER = 8,
        ENTRY = 12,
        ORIENTATION_TAG = 274,
    };
    if (marker->data_length < SIGNATURE + HEADER || memcmp(marker->data, "Exif", 5) != 0)
        return false;
    const uint8_t *exif = marker->data + SIGNATURE;
    size_t size = marker->data_length - SIGNATURE, at = (size_t)exif_number(exif, 4, 4) + 2;
    for (uint32_t left = at <= size ? exif_number(exif, at - 2, 2) : 0; left && at + ENTRY <= size;
         left--, at += ENTRY)
        if (exif_number(exif, at, 2) == ORIENTATION_TAG)
            return exif_number(exif, at + 8, 2) > 1;
    return false;
}

static void read_rows(j_decompress_ptr jpeg, nzio_page *page)
{
    size_t row_bytes = nzio_page_row_bytes(page);
    size_t plane_bytes = (size_t)page->width * page->height;
    JSAMPARRAY row =
        jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE, (JDIMENSION)row_bytes, 1);
    for (size_t y = 0; y < page->height; y++) {
        jpeg_read_scanlines(jpeg, row, 1);
        if (!page->is_ycbcr) {
            memcpy(page->pixels + y * row_bytes, row[0], row_bytes);
            continue;
        }
        const JSAMPLE *from = row[0];
        uint8_t *to = page->pixels + y * page->width;
        for (size_t x = 0, width = page->width; x < width; x++)
            for (size_t plane = 0; plane < 3; plane++)
                to[plane * plane_bytes + x] = from[3 * x + plane];
    }
}

static bool decode_jpeg(jpeg_decoder *self, nzio_page *page, GError **error)
{
    j_decompress_ptr jpeg = &self->jpeg;
    nzio_cursor *cursor = self->cursor;
    if (setjmp(self->failed))
        return !*error;
    jpeg_create_decompress(jpeg);
    jpeg->src = &self->input;
    jpeg_save_markers(jpeg, JPEG_APP0 + 2, 4);
    jpeg_save_markers(jpeg, JPEG_APP0 + 1, UINT16_MAX);
    jpeg_read_header(jpeg, TRUE);
    if (jpeg->num_components != 1 && jpeg->num_components != 3)
        return NZIO_FAIL(error, NZ_ERROR_DATA,
                         "a JPEG of %d channels, such as CMYK, is not read; save it as RGB or grey",
                         jpeg->num_components);

    cursor->is_done = is_multi_picture(jpeg);
    if (cursor->is_done)
        nzio_note(&cursor->reading, "also holds previews or other pictures, which are left out");
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next)
        if (is_tagged_as_rotated(marker))
            nzio_note_rotation(&cursor->reading);
    page->width = jpeg->image_width;
    page->height = jpeg->image_height;
    page->channels = (size_t)jpeg->num_components;
    page->element.size = 1;
    page->is_ycbcr = jpeg->jpeg_color_space == JCS_YCbCr && !cursor->reading.wants_rgb;
    if (!nzio_page_allocate(page, cursor->source,
                            cursor->source->size * (uint64_t)MOST_PIXELS_PER_BYTE, error))
        return false;

    if (!cursor->reading.wants_rgb) {
        jpeg->out_color_space = jpeg->jpeg_color_space;
        jpeg->do_fancy_upsampling = FALSE;
    }
    jpeg_start_decompress(jpeg);
    read_rows(jpeg, page);
    self->scan_end = jpeg_has_multiple_scans(jpeg) ? 0 : position(self);
    jpeg_finish_decompress(jpeg);
    return !self->has_run_out || is_whole_without_end(self) ||
           NZIO_FAIL(error, NZ_ERROR_INCOMPLETE, "the JPEG is truncated");
}

static bool decode_one_jpeg(nzio_cursor *cursor, nzio_page *page, GError **error)
{
    jpeg_decoder self = {.input = {NULL, 0, on_start_or_end, on_empty, on_skip,
                                   jpeg_resync_to_restart, on_start_or_end},
                         .cursor = cursor,
                         .error = error};
    self.jpeg.err = jpeg_std_error(&self.errors);
    self.jpeg.client_data = &self;
    self.errors.error_exit = on_jpeg_error;
    self.errors.emit_message = on_message;
    uint64_t start = cursor->offset;
    bool decoded = decode_jpeg(&self, page, error);
    cursor->offset = MAX(cursor->offset, start + 1);
    jpeg_destroy_decompress(&self.jpeg);
    return decoded;
}

NZIO_MODULE(nzio_decoder) = {decode_one_jpeg};
