"""Each kind of pixel format gives its stored values, at a width that is no multiple of 4."""

from pathlib import Path

import numpy as np
import pytest
from helpers import rows, run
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
