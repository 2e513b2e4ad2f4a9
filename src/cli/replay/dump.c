#include "cli/replay/dump.h"

#include "camera/formats.h"
#include "cli/replay/feed.h"
#include "lib/base/format.h"

#include <inttypes.h>
#include <math.h>

#define MAX_SIDE 65535
#define MIN_RATE 0.001

static const char *find_format(const char *text)
{
    const nz_camera_format *by_code = nz_camera_format_find(text);
    return nz_format_find(text) ? text : by_code ? by_code->name : NULL;
}

bool replay_dump_parse(replay_dump *dump, const cli_args *args, GError **error)
{
    const char *format = cli_value(args, "format"), *rate = cli_value(args, "rate");
    *dump = (replay_dump){0};
    if (replay_is_camera(args->operands[0]))
        return !cli_value(args, "stride") ||
               CLI_WRONG_USAGE(error,
                               "--stride is for frames with no header; a camera states its own");
    if (!cli_integer(args, "width", 1, MAX_SIDE, &dump->width, error) ||
        !cli_integer(args, "height", 1, MAX_SIDE, &dump->height, error) ||
        !cli_integer(args, "stride", 1, INT32_MAX, &dump->stride, error) ||
        !cli_number(args, "rate", &dump->rate, error))
        return false;
    if (!format && !dump->width && !dump->height && !dump->stride && !rate)
        return true;
    dump->format = format ? find_format(format) : NULL;
    dump->is_v4l2 = dump->format != format;
    if (format && !dump->format)
        return CLI_WRONG_USAGE(error,
                               "--format is '%s' but must be csv, jsonl or nz; or for a camera or "
                               "frames with no header, a format such as GRAY8, NV12, Y10 or YUYV",
                               format);
    if (!format || !dump->width || !dump->height)
        return CLI_WRONG_USAGE(error,
                               "%s is no camera, so it needs all of --format, --width and --height "
                               "if its frames have no header, and otherwise takes none of them, "
                               "nor --stride or --rate",
                               args->operands[0]);
    if (cli_value(args, "decoder"))
        return CLI_WRONG_USAGE(error, "--decoder is for a video; frames with no header need none");
    uint64_t row_bytes = nz_format_row_bytes(nz_format_find(dump->format), 0, dump->width);
    size_t sample_bytes = nz_sample_size(nz_format_find(dump->format)->type);
    if (dump->stride && (dump->stride < row_bytes || dump->stride % sample_bytes))
        return CLI_WRONG_USAGE(error,
                               "--stride is %" PRIu64 " but must be at least a row's %" PRIu64
                               " bytes, in whole samples",
                               dump->stride, row_bytes);
    return !rate || (dump->rate >= MIN_RATE && isfinite(dump->rate)) ||
           CLI_WRONG_USAGE(error, "--rate is %s but must be at least %g", rate, MIN_RATE);
}

typedef struct layout {
    uint64_t offsets[NZ_MAX_PLANES], strides[NZ_MAX_PLANES];
    uint64_t bytes;
} layout;

static uint64_t round_up(uint64_t number, uint64_t unit)
{
    return (number + unit - 1) / unit * unit;
}

/* V4L2 pads every plane in proportion to the first. GStreamer pads each row to four bytes. */
static layout lay_out(const replay_dump *dump, bool as_gstreamer)
{
    const nz_format *format = nz_format_find(dump->format);
    const uint64_t even_width = 4, first_bytes = nz_format_row_bytes(format, 0, even_width);
    uint64_t height = dump->height;
    if (as_gstreamer && format->components[1].y_shift == 1)
        height = round_up(height, 2);
    layout frame = {0};
    for (unsigned plane = 0; plane < NZ_MAX_PLANES; plane++) {
        uint64_t row_bytes = nz_format_row_bytes(format, plane, dump->width);
        uint64_t share =
            dump->stride * nz_format_row_bytes(format, plane, even_width) / first_bytes;
        frame.offsets[plane] = frame.bytes;
        frame.strides[plane] = as_gstreamer ? round_up(row_bytes, 4) : MAX(row_bytes, share);
        frame.bytes += frame.strides[plane] * nz_format_rows(format, plane, height);
    }
    return frame;
}

/* Where the two writers differ, only a file's size can tell which it was. */
static bool choose_layout(const replay_dump *dump, const nzio_source *source, layout *frame,
                          GError **error)
{
    layout plain = lay_out(dump, false), padded = lay_out(dump, true);
    *frame = plain;
    if (dump->is_v4l2 || plain.bytes == padded.bytes ||
        (dump->stride && dump->stride != padded.strides[0]))
        return true;
    bool fits_plain = !source->is_pipe && source->size % plain.bytes == 0;
    bool fits_padded = !source->is_pipe && source->size % padded.bytes == 0;
    if (fits_padded || !fits_plain)
        *frame = padded;
    if (fits_plain != fits_padded || dump->stride)
        return true;
    g_autofree char *unpadded =
        plain.strides[0] == padded.strides[0]
            ? g_strdup("a V4L2 code, such as YU12 for I420 or NM12 for NV12")
            : g_strdup_printf("--stride %" PRIu64, plain.strides[0]);
    return CLI_WRONG_USAGE(error,
                           "%s may hold frames of %" PRIu64 " bytes, padded as GStreamer writes "
                           "them, or of %" PRIu64 "; give --stride %" PRIu64
                           " for the first, or for the second %s",
                           source->name, padded.bytes, plain.bytes, padded.strides[0], unpadded);
}

typedef struct dump_reader {
    nzio_source *source;
    double rate;
    uint64_t frames, frame_bytes;
    uint8_t *pixels;
    nz_image image;
} dump_reader;

static int64_t time_of(const dump_reader *self, uint64_t frame)
{
    return llround((double)frame * 1e9 / self->rate);
}

static bool next_frame(void *reader, nzio_frame *frame, GError **error)
{
    dump_reader *self = reader;
    nzio_source *source = self->source;
    uint64_t offset = self->frames * self->frame_bytes;
    size_t size =
        nzio_source_read(source, offset, self->pixels, self->frame_bytes, self->frame_bytes);
    *frame = (nzio_frame){NULL, NZ_TIME_NONE, NZ_TIME_NONE,
                          source->is_pipe ? -1 : (double)offset / (double)source->size};
    if (size > 0 && size < self->frame_bytes) {
        nzio_set_error(error, NZ_ERROR_INCOMPLETE,
                       "%s is truncated, or its format, size or stride is another: its partial "
                       "last frame has %zu of %" PRIu64 " bytes",
                       source->name, size, self->frame_bytes);
        nzio_count_whole_frames(error, self->frames);
    }
    if (!nzio_source_check(source, error) || size < self->frame_bytes)
        return !*error;
    if (self->rate > 0) {
        frame->time_ns = time_of(self, self->frames);
        frame->duration_ns = time_of(self, self->frames + 1) - frame->time_ns;
    }
    frame->image = &self->image;
    self->frames++;
    return true;
}

bool replay_dump_frames(replay_run *run, const replay_dump *dump, GError **error)
{
    nzio_source *source = run->input.source;
    if (source->is_folder)
        return CLI_WRONG_USAGE(error, "%s is a folder; join its frames with cat, and pipe them in",
                               source->name);
    layout frame;
    if (!choose_layout(dump, source, &frame, error))
        return false;
    g_autofree uint8_t *pixels = nzio_allocate(frame.bytes, 1, error);
    bool is_709 = nz_format_find(dump->format)->family == NZ_FAMILY_YUV &&
                  dump->height > NZIO_TALLEST_STANDARD_DEFINITION;
    dump_reader self = {
        source, dump->rate,
        0,      frame.bytes,
        pixels, {{dump->format, dump->width, dump->height, is_709 ? NZ_SHAPE_BT709 : 0}}};
    for (size_t plane = 0; pixels && plane < NZ_MAX_PLANES && frame.strides[plane]; plane++) {
        self.image.planes[plane] = pixels + frame.offsets[plane];
        self.image.strides[plane] = (ptrdiff_t)frame.strides[plane];
    }
    return pixels && replay_feed(run, next_frame, &self, error);
}
