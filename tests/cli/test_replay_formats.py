"""Each kind of pixel format gives its stored values, at a width that is no multiple of 4."""

from pathlib import Path

import numpy as np
import pytest
from helpers import refusal, rows, run
from image_files import cine
from media import encode, ffmpeg, points_of, save

HEIGHT, WIDTH = 6, 10


def noise(bits, *shape):
    values = np.random.RandomState(bits).randint(0, 1 << bits, shape)
    return values.astype("u1" if bits <= 8 else "<u2")


def raw_video(pixel_format, data, name="a.nut"):
    source = ["-f", "rawvideo", "-pix_fmt", pixel_format, "-s", f"{WIDTH}x{HEIGHT}", "-i", "-"]
    ffmpeg(*source, "-c:v", "copy" if name == "a.nut" else "rawvideo", name, data=data)
    return name


def values(name, *words):
    found = rows(run("replay", name, "--min=0", *words, "-o", "-").stdout)
    return np.array([row[3] for row in found]).reshape(HEIGHT, WIDTH)


@pytest.mark.parametrize(
    ("pixel_format", "bits", "chroma"),
    [
        ("gray12be", 12, 0),
        ("yuv420p", 8, 30),
        ("yuv410p", 8, 12),
        ("yuv440p", 8, 60),
        ("yuv420p9le", 9, 30),
        ("yuv422p14be", 14, 60),
        ("yuv420p16le", 16, 30),
        ("yuva444p", 8, 180),
        ("yuva422p16le", 16, 120),
    ],
)
def test_luma(pixel_format, bits, chroma):
    samples = noise(bits, HEIGHT * WIDTH + chroma)
    stored = samples.astype(">u2") if pixel_format.endswith("be") else samples
    found = values(raw_video(pixel_format, stored.tobytes()))
    np.testing.assert_array_equal(found.ravel(), samples[: HEIGHT * WIDTH])


@pytest.mark.parametrize("bits", [9, 14])
def test_grey_is_grey_at_any_depth(bits):
    planes = np.full((3, HEIGHT, WIDTH), 1 << bits - 1, "<u2")
    name = raw_video(f"yuv444p{bits}le", planes.tobytes())
    wanted = (128 - 16) / 219 * ((1 << bits) - 1)
    for channel in "red", "green", "blue":
        assert values(name, "--channel", channel)[0, 0] == pytest.approx(wanted, rel=0.005)


def test_repacked_chroma_is_the_nearest():
    luma, chroma = noise(8, HEIGHT, WIDTH), noise(7, 2, HEIGHT // 2, WIDTH) + 64
    full = luma.tobytes() + chroma.repeat(2, 1).tobytes()
    for channel in "--channel=red", "--channel=blue":
        wanted = values(raw_video("yuv444p", full), channel)
        found = values(raw_video("yuv440p", luma.tobytes() + chroma.tobytes()), channel)
        np.testing.assert_array_equal(found, wanted)


@pytest.mark.parametrize(
    ("pixel_format", "bits", "order"),
    [
        ("bgr24", 8, "bgr"),
        ("abgr", 8, "abgr"),
        ("rgb48le", 16, "rgb"),
        ("bgra64le", 16, "bgra"),
        ("gbrp", 8, "gbr"),
        ("gbrp14le", 14, "gbr"),
        ("gbrap16le", 16, "gbra"),
        ("ya8", 8, "ra"),
    ],
)
def test_colour(pixel_format, bits, order):
    planes = noise(bits, len(order), HEIGHT, WIDTH)
    stored = planes if pixel_format.startswith("gbr") else np.moveaxis(planes, 0, 2)
    name = raw_video(pixel_format, stored.tobytes())
    for channel in "red", "blue", "alpha":
        if channel[0] in order:
            found = values(name, "--channel", channel)
            np.testing.assert_array_equal(found, planes[order.index(channel[0])])


def test_colours_of_few_bits_share_one_scale():
    name = raw_video("rgb565le", np.full((HEIGHT, WIDTH), 0xFFF0, "<u2").tobytes())
    assert [values(name, "--channel", c)[0, 0] for c in ("red", "green", "blue")] == [255, 255, 132]


def test_a_mosaic_is_its_samples():
    samples = noise(16, HEIGHT, WIDTH)
    np.testing.assert_array_equal(values(raw_video("bayer_rggb16le", samples.tobytes())), samples)


def test_rows_stored_from_the_bottom_up():
    frames = noise(8, 1, HEIGHT, 12)
    colour = np.stack([frames] * 3, -1)
    data = Path(encode("a.avi", colour, pixel_format="bgr24", codec="rawvideo")).read_bytes()
    downwards, upwards = (np.array([12, h], "<i4").tobytes() for h in (-HEIGHT, HEIGHT))
    assert downwards in data
    result = run("replay", save("a.avi", data.replace(downwards, upwards)), "-o", "-")
    assert rows(result.stdout) == points_of(frames[:, ::-1])


def test_a_crop_on_the_left_is_exact():
    frames = noise(8, 1, 16, 64)
    crop = ["-qp", 0, "-x264-params", "crop-rect=6,0,0,0", "-pix_fmt", "yuvj420p"]
    result = run("replay", encode("a.h264", frames, *crop, codec="libx264"), "-o", "-")
    assert rows(result.stdout) == points_of(frames[:, :, 6:])


@pytest.mark.parametrize("is_mosaic", [False, True])
@pytest.mark.parametrize(("bits", "is_packed"), [(10, False), (12, False), (14, False), (10, True)])
def test_cine_is_not_stretched(bits, is_packed, is_mosaic):
    frames = noise(bits, 2, HEIGHT, 16)
    name = save("a.cine", cine(frames, bits, is_packed, is_mosaic))
    assert rows(run("replay", name, "-o", "-").stdout) == points_of(frames)


def test_ffv1_is_not_stretched():
    frames = noise(11, 1, HEIGHT, WIDTH)
    name = encode("a.mkv", frames << 5, "-bits_per_raw_sample", 11, pixel_format="gray16le")
    np.testing.assert_array_equal(values(name), frames[0])


def test_jpeg_2000_is_not_stretched():
    frames = noise(12, 1, 64, 64)
    if b"libopenjpeg" not in ffmpeg("-encoders"):
        pytest.skip("this ffmpeg cannot write JPEG 2000 of 12 bits")
    name = encode("a.jp2", frames, pixel_format="gray12le", codec="libopenjpeg")
    assert rows(run("replay", name, "-o", "-").stdout) == points_of(frames)


def test_ten_bit_rgb_is_not_stretched():
    planes = noise(10, 3, HEIGHT, WIDTH)
    ffmpeg("-i", raw_video("gbrp10le", planes.tobytes()), "-c:v", "r210", "a.mov")
    np.testing.assert_array_equal(values("a.mov", "--channel=green"), planes[0])


def test_colour_that_no_format_holds_is_converted_only_on_request():
    name = raw_video("xyz12le", np.full((HEIGHT, WIDTH, 3), 0x8000, "<u2").tobytes())
    assert "--colours" in refusal("replay", name)
    assert values(name, "--colours").min() > 0


@pytest.mark.parametrize(
    ("recipe", "matrix", "extent", "red"),
    [
        ("a.mkv ffv1", "bt709", "tv", 191),
        ("a.mkv ffv1", "bt470bg", "pc", 178),
        ("a.mov libx264", "bt709", "pc", 184),
        ("a.ts libx265", "bt2020nc", "tv", 187),
        ("tagged.mkv libx265", "bt709", "pc", 184),
    ],
)
def test_a_files_own_matrix_and_range(recipe, matrix, extent, red):
    name, codec = recipe.split()
    frames = np.full((1, 24, 16), 128, np.uint8)
    frames[0, :16] = 128 if extent == "pc" else 126
    frames[0, 20:] = 128 + (36 if extent == "pc" else 35)
    tags = ["-colorspace", matrix, "-color_range", extent]
    source = ["-f", "rawvideo", "-pix_fmt", "yuv420p", "-s", "16x16", "-i", "-"]
    exact = ["-c:v", codec, "-qp", 0, "-x265-params", "lossless=1:log-level=0"]
    if name == "tagged.mkv":  # Only its container says so.
        ffmpeg(*source, *exact, "plain.mkv", data=frames.tobytes())
        ffmpeg("-i", "plain.mkv", "-c", "copy", *tags, name)
    else:
        ffmpeg(*source, *exact, *tags, name, data=frames.tobytes())
    (point,) = rows(run("replay", name, "--channel=red", "--roi=0,0,1,1", "-o", "-").stdout)
    assert point[3] == pytest.approx(red, abs=1)
