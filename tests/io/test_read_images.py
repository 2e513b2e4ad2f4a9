"""Images give their values as stored, and a damaged file is an error."""

import functools
import gzip
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
from image_files import fits_unit, one_directory_tiff, png, png_chunk, ser, tiff, tiff_page
from reading import RefusedError, assert_same, noise, read, read_each, read_paths

SHAPE = (19, 37)
SAMPLES = Path(__file__).parent / "images"


def page(content):
    (only,) = read("images", content)
    return only


def as_read(pixels):
    """Grey with alpha, and 16-bit RGB, have no format of their own."""
    channels = np.atleast_3d(pixels).shape[2]
    if channels == 1:
        return pixels.reshape(pixels.shape[:2])
    if channels == 2:
        return pixels[..., [0, 0, 0, 1]]
    if channels == 3 and pixels.itemsize == 2:
        return np.dstack([pixels, np.full(pixels.shape[:2], 65535, "u2")])
    return pixels


def ffmpeg(data, pixel_format, size, suffix, *options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "image" + suffix)
        source = ["-f", "rawvideo", "-pix_fmt", pixel_format, "-s", size, "-i", "-"]
        subprocess.run(
            ["ffmpeg", "-v", "error", *source, *options, str(path)], input=data, check=True
        )
        return path.read_bytes()


def flat_blocks(plane, size):
    """A JPEG keeps a flat block of 8x8 samples exactly."""
    return np.kron(plane, np.ones((size, size), "u1"))


@functools.lru_cache()
def colour_jpeg():
    luma, chroma = noise((4, 6)), noise((2, 2, 3), 7)
    data = b"".join(flat_blocks(plane, 8).tobytes() for plane in [luma, *chroma])
    planes = np.stack([flat_blocks(luma, 8), *(flat_blocks(plane, 16) for plane in chroma)])
    return ffmpeg(data, "yuvj420p", "48x32", ".jpg", "-q:v", "1"), planes


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize(
    ("bits", "colour", "channels"),
    [(bits, 0, 1) for bits in (1, 2, 4, 8, 16)]
    + [(bits, colour, n) for bits in (8, 16) for colour, n in [(4, 2), (2, 3), (6, 4)]],
)
def test_png(bits, colour, channels, interlaced):
    pixels = noise((*SHAPE, channels), bits)
    gamma = png_chunk(b"gAMA", b"\0\0\x40\0")
    assert_same(page(png(pixels, bits, colour, interlaced, gamma)), as_read(pixels))


def test_palette_png_gives_indices():
    indices = np.array([[0, 1, 15]], "u1")
    palette = png_chunk(b"PLTE", bytes(range(200, 248))) + png_chunk(b"tRNS", b"\0\7")
    assert_same(page(png(indices, 4, 3, chunks=palette)), indices)


@pytest.mark.parametrize(
    "layout", [{}, {"tile": 16, "deflate": True}, {"planar": True}, {"tile": 16, "planar": True}]
)
@pytest.mark.parametrize("order", "<>")
def test_unsigned_tiff(layout, order):
    cases = [(bits, 1) for bits in range(1, 17)] + [(b, n) for b in (8, 12, 16) for n in (2, 3, 4)]
    pages = [noise((*SHAPE, channels), bits) for bits, channels in cases]
    encoded = [tiff_page(pixels, bits, order, **layout) for pixels, (bits, _) in zip(pages, cases)]
    got = read("images", tiff(encoded, order=order))
    assert len(got) == len(pages)
    for have, want in zip(got, pages):
        assert_same(have, as_read(want))


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "i8", "u4", "u8", "f2", "f4", "f8"])
def test_wide_tiff(dtype, order):
    pixels = (noise(SHAPE, 7).astype(int) - (0 if dtype[0] == "u" else 60)).astype(dtype)
    got = page(tiff([tiff_page(pixels, order=order, tile=16)], order=order))
    assert_same(got, pixels.astype("f4" if dtype[0] == "f" else "i4"))


@pytest.mark.parametrize("codec", ["lzw", "packbits"])
def test_compressed_tiff(codec):
    pixels = noise(SHAPE, 16)
    content = ffmpeg(pixels.tobytes(), "gray16le", "37x19", ".tif", "-compression_algo", codec)
    assert_same(page(content), pixels)


@pytest.mark.parametrize("tags", [{262: [0]}, {262: [3], 320: [9] * 768}, {274: [3]}, {65000: [1]}])
def test_tiff_tags_change_no_value(tags):
    assert_same(page(tiff([tiff_page(noise(SHAPE), tags=tags)])), noise(SHAPE))


@pytest.mark.parametrize(
    "name", ["big.tif", "fax.tif", "predictor.tif", "jpeg.tif", "progressive.jpg", "rgb.jpg"]
)
def test_a_chessboard_saved_by_pillow(name):
    board = flat_blocks(np.array([[0, 1], [1, 0]], "u1"), 8) * (1 if name == "fax.tif" else 255)
    want = np.dstack([board] * 3) if name in ("jpeg.tif", "rgb.jpg") else board
    assert_same(page((SAMPLES / name).read_bytes()), want)


def test_tiff_thumbnails_are_not_pages():
    full, thumbnail = tiff_page(noise(SHAPE)), tiff_page(noise((2, 2)), tags={254: [1]})
    got = read("images", tiff([full, thumbnail, full, thumbnail]))
    assert [pixels.shape for pixels in got] == [SHAPE, SHAPE]


def test_colour_jpeg_is_full_range_planes_with_the_nearest_chroma():
    content, planes = colour_jpeg()
    assert_same(page(content), planes)


@pytest.mark.parametrize(
    ("content", "want", "dtype"),
    [
        (b"P1\n3 2\n010\n1 1 0\n", [[0, 1, 0], [1, 1, 0]], "u1"),
        (b"P2 # a comment\r\n2 1\r\n# another\r\n300\r\n0 300\r\n", [[0, 300]], "u2"),
        (b"P3 1 1 15 1 2 3", [[[1, 2, 3]]], "u1"),
        (b"P4 9 2\n\x80\x80\x01\x00", [[1] + [0] * 7 + [1], [0] * 7 + [1, 0]], "u1"),
        (b"P5 3 1 255\n\n #", [[10, 32, 35]], "u1"),
        (b"P5\r\n2 1\r\n255\r\n\x07\n", [[7, 10]], "u1"),
        (b"P5 2 1 255\r\n\x07", [[10, 7]], "u1"),
        (b"P5 2 1 4095\n\x01\x00\x00\x01\n", [[256, 1]], "u2"),
        (
            b"P7\nWIDTH 2\nHEIGHT 1\nDEPTH 1\nMAXVAL 4095\nTUPLTYPE GRAYSCALE\nENDHDR\n\1\0\0\7",
            [[256, 7]],
            "u2",
        ),
        (b"Pf\n1 2\n-0.5\n" + np.array([1.5, 3], "<f4").tobytes(), [[3], [1.5]], "f4"),
        (b"Pf\n1 2\n1\n" + np.array([1.5, 3], ">f4").tobytes(), [[3], [1.5]], "f4"),
        (b"P6 1 1 65535\n\0\1\0\2\1\0", [[[1, 2, 256, 65535]]], "u2"),
    ],
)
def test_netpbm(content, want, dtype):
    assert_same(page(content), np.array(want, dtype))


def assert_pages(content, frames):
    for got in read("images", content), read_paths("images", ["-"], input=content)[0]:
        assert_same(np.stack(got), np.stack([as_read(frame) for frame in frames]))


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("bits", [8, 16])
def test_ser(bits, order):
    grey, colour = noise((2, *SHAPE), bits), noise((2, *SHAPE, 3), bits)
    for code in 0, 8, 11, 16:
        assert_pages(ser(grey, code, order) + bytes(range(16)), grey)
    assert_pages(ser(colour, 100, order), colour)
    assert_pages(ser(colour, 101, order), colour[..., ::-1])


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    "description", [b"ImageJ=1.54\nimages=3\n", b'{"shape": [3, 19, 37], "truncated": true}']
)
def test_planes_that_no_directory_lists(description, order):
    frames = noise((3, *SHAPE), 16)
    content = one_directory_tiff(frames, description, order)
    assert_pages(content, frames)
    assert_pages(content * 2, [*frames, *frames])


def test_joined_tiffs_of_either_order():
    frames = noise((5, *SHAPE), 16)
    assert_pages(tiff(frames[:2]) + tiff(frames[2:3], ">") + tiff(frames[3:]), frames)


def test_gzipped_and_joined_fits():
    frames = noise((3, 60, 70))
    files = [fits_unit(frames[:2]), fits_unit(frames[2])]
    for content in (
        b"".join(files),
        gzip.compress(b"".join(files)),
        b"".join(map(gzip.compress, files)),
    ):
        assert_pages(content, frames)
    assert_pages(files[0][: 2880 + frames[:2].nbytes], frames[:2])
    with pytest.raises(RefusedError, match="gzip stream is damaged"):
        read("images", damaged(gzip.compress(files[0]), 3000))


@pytest.mark.parametrize(
    ("dtype", "cards", "value"),
    [
        ("u1", {}, 7),
        ("i2", {}, 7),
        ("i2", {"BZERO": 32768}, 32775),
        ("i4", {}, 7),
        ("i8", {}, 7),
        ("i2", {"BSCALE": 0.5}, 3.5),
    ],
)
def test_a_blank_fits_pixel_has_no_value(dtype, cards, value):
    content = fits_unit(np.array([[99, 7]], dtype), BLANK=99, **cards)
    assert_same(page(content), np.array([[np.nan, value]], "f4"))


def test_joined_images_are_pages():
    files = [colour_jpeg()[0] + b"\0\0", png(noise(SHAPE)), b"P5 1 1 255\n\7"]
    assert [len(pages) for pages in read_each("images", [file * 3 for file in files])] == [3, 3, 3]


def test_previews_and_trailers_are_not_pages():
    jpeg = colour_jpeg()[0]
    page(jpeg[:2] + b"\xff\xe2\0\6MPF\0" + jpeg[2:] + jpeg)
    page(jpeg + b"a camera's notes")


@pytest.mark.parametrize(
    "make",
    [
        lambda: png(noise((5, 7)), interlaced=True),
        lambda: tiff([tiff_page(noise((5, 7))), tiff_page(noise((5, 7)), deflate=True)]),
        lambda: b"P5 3 2 65535\n" + bytes(12),
    ],
)
def test_every_truncation_is_an_error(make):
    content = make()
    *cut, whole = read_each("images", [content[:size] for size in range(len(content) + 1)])
    assert isinstance(whole, list)
    assert [size for size, result in enumerate(cut) if not isinstance(result, RefusedError)] == []


def test_a_cut_jpeg_is_an_error_unless_it_lacks_only_its_end_marker():
    jpeg, planes = colour_jpeg()
    *cut, (bare,), (half,) = read_each("images", [jpeg[:size] for size in range(len(jpeg))])
    assert all(isinstance(result, RefusedError) for result in cut)
    assert_same(bare, planes)
    assert_same(half, planes)
    with pytest.raises(RefusedError, match="truncated"):
        read("images", jpeg[:-30] + bytes(5000))


def damaged(content, start):
    return content[:start] + bytes(8) + content[start + 8 :]


def grey_tiff(**options):
    return tiff([tiff_page(noise((3, 40)), **options)])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"GIF89a", "not a PNG, TIFF"),
        (damaged(png(noise(SHAPE)), 100), "damaged PNG"),
        (png(noise((1, 1)), size=(40000, 40000)), "too short for a 40000x40000"),
        (png(noise((1, 1)), size=(65535, 65535)), "65535x65535.*2147483647"),
        (png(noise((1, 1)), chunks=png_chunk(b"acTL", bytes(8))), "animated"),
        (damaged(grey_tiff(deflate=True), 10), "damaged or unsupported TIFF"),
        (grey_tiff(tags={256: [40000], 257: [40000], 278: [40000]}), "too short|truncated"),
        (grey_tiff(tile=16, tags={322: [1 << 20], 323: [1 << 20]}), "TIFF"),
        (grey_tiff(tags={259: [12345]}), "12345"),
        (grey_tiff(tags={270: b"ImageJ=1.54\nimages=900\n\0"}), "900 images.*lists 1"),
        (tiff([tiff_page(noise((2, 2, 4)), tags={262: [5]})]), "photometric interpretation 5"),
        (tiff([tiff_page(np.zeros((2, 2, 3), "f4"))]), "3 32-bit float samples"),
        (tiff([tiff_page(np.array([[1, 0.1]]))]), "float64 value 0.1.* index 1 .*float32"),
        (tiff([tiff_page(np.array([[4294967295]], "u4"))]), "uint32 value 4294967295"),
        ((SAMPLES / "cmyk.jpg").read_bytes(), "CMYK"),
        (b"P5 0 4 255\n", "0x4"),
        (b"P5 40000 40000 255\n\0", "too short"),
        (b"P5 99999999999 1 255\n\0", "no usable number"),
        (b"P5 1 1 70000\n\0\0", "70000.*65535"),
        (b"P5 1 1 4095\n\xff\x0f", "65295.*4095"),
        (b"P5 1 1 255\n\1\2\3", "2 bytes follow"),
        (b"P2 2 1 255 1 -2", "no usable number"),
        (b"P5 1 1 255\n\1P5 1 1 255\n", "page 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(content, message):
    with pytest.raises(RefusedError, match=message):
        read("images", content)


def test_jpeg_with_a_piece_missing_is_not_filled_with_grey():
    jpeg = colour_jpeg()[0]
    with pytest.raises(RefusedError, match=r"damaged.*premature end"):
        read("images", jpeg[:-30] + jpeg[-2:])


def test_folder_is_in_natural_order(tmp_path):
    names = ["1.png", "a.png", "a01.png", "a1.png", "A2", "a10.png", "a" + "9" * 30, "b #%!'.tif"]
    for name in [*names, ".hidden.png"]:
        (tmp_path / name).write_bytes(png(noise((1, 1))))
    (tmp_path / "a10.png").write_bytes(b"")
    (tmp_path / "notes.txt").write_text("not a frame")
    (tmp_path / "sub.png").mkdir()
    listed, empty, missing = read_paths("folder", [tmp_path, tmp_path / "sub.png", tmp_path / "no"])
    assert listed == names
    assert "has no PNG" in str(empty)
    assert "No such file" in str(missing)


def test_real_images():
    data = Path(os.environ.get("NZ_SHARED", ""), "data")
    if not data.is_dir():
        pytest.skip("NZ_SHARED names no folder of recordings")
    names = ["stars_16bit.tiff", "stars_16bit.png", "depth_16bit.png", "laser_on.png"]
    names += ["laser_off.png", "retroreflective_target.jpg", "hubble_deep_field.jpg"]
    pages = [only for (only,) in read_paths("images", [data / name for name in names])]
    stars, stars_png, depth, laser_on, laser_off, target, hubble = pages
    assert_same(stars, stars_png)
    assert np.sum(stars > 4000) == 205
    assert np.sum(depth != 0) == 248250
    assert np.sum(laser_on[..., 0].astype(int) - laser_off[..., 0] > 30) == 25174
    # These two were counted with FFmpeg, whose inverse DCT rounds otherwise than libjpeg's.
    assert np.sum(target[0] > 100) == pytest.approx(18170, rel=0.001)
    assert np.sum(hubble[0] > 64) == pytest.approx(34943, rel=0.001)
