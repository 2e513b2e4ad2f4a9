"""Classes, hue, saturation and luma against OpenCV, for every 8-bit colour."""

import os
from pathlib import Path

import nonzero
import numpy as np
import pytest
from support import same

try:
    import cv2
except ImportError:
    cv2 = None

pytestmark = pytest.mark.skipif(cv2 is None, reason="OpenCV is not installed")


@pytest.fixture(scope="module")
def colours():
    return np.arange(2**24, dtype="<u4").view("uint8").reshape(4096, 4096, 4)[..., :3].copy()


@pytest.mark.parametrize("simd", ["none", "auto"])
def test_luma(colours, simd):
    luma = nonzero.compact(colours, format="BGR", channel="luma", min=0, coords="none", simd=simd)
    wanted = cv2.cvtColor(colours, cv2.COLOR_BGR2GRAY).ravel()
    if cv2.__version__.startswith("3."):
        pytest.skip("OpenCV 3 rounds luma with 14 bits, and later ones with 15")
    assert np.array_equal(luma.values, wanted)


@pytest.mark.parametrize("simd", ["none", "auto"])
@pytest.mark.parametrize(("name", "plane", "levels"), [("hue", 0, 180), ("saturation", 1, 256)])
def test_each_level_takes_exactly_its_colours(colours, name, plane, levels, simd):
    level_of = cv2.cvtColor(colours, cv2.COLOR_BGR2HSV)[..., plane].ravel()
    ordered = colours.reshape(1, -1, 3)[:, np.argsort(level_of, kind="mergesort")]
    edges = np.concatenate([[0], np.cumsum(np.bincount(level_of, minlength=levels))])
    assert edges[levels] == 2**24
    for level in range(levels):
        # Its own colours, between some of each neighbour's.
        first, end = edges[level], edges[level + 1]
        start = max(first - 500, 0)
        strip = np.ascontiguousarray(ordered[:, start : end + 500])
        settings = {name: (level, level), "format": "BGR", "min": 0, "simd": simd}
        found = nonzero.compact(strip, coords="index", **settings)
        same(found.coords, np.arange(first, end) - start)


def test_a_hue_range_wraps(colours):
    frame = colours[::7, ::5]
    hue, saturation, value = np.moveaxis(cv2.cvtColor(frame.copy(), cv2.COLOR_RGB2HSV), 2, 0)
    keep = ((hue >= 170) | (hue <= 10)) & (saturation >= 100) & (value >= 50)
    found = nonzero.compact(frame, format="RGB", hue=(170, 10), saturation=(100, 255), min=50)
    same(found.coords, np.argwhere(keep)[:, ::-1])
    same(found.values, value[keep])


OVERLAPPING = (
    "white=0:180/0:30/200:255,170:12/60:255/50:255,5:35/90:200/50:240,30:42/100:255/120:255,"
    "38:80/40:255/30:255,75:130/20:255/50:255,120:175/1:254/1:254,0:180/0:70/0:160"
)
SOCCER = (
    "5:15/130:255/120:255,20:35/110:255/170:255,105:125/110:255/90:255,170:8/80:175/170:255,"
    "62:85/110:255/90:255"
)


def labels_by_opencv(bgr, classes):
    hsv, labels = cv2.cvtColor(bgr, cv2.COLOR_BGR2HSV), np.zeros(bgr.shape[:2], "uint8")
    for number, text in reversed(list(enumerate(classes.split(","), 1))):
        ranges = [map(int, part.split(":")) for part in text.split("=")[-1].split("/")]
        (first, *lows), (last, *highs) = zip(*ranges)
        for low, high in [(first, last)] if first <= last else [(first, 180), (0, last)]:
            labels[cv2.inRange(hsv, (low, *lows), (high, *highs)) != 0] = number
    return labels.ravel()


@pytest.mark.parametrize(("simd", "frames"), [("none", 1), ("auto", 8)])
def test_eight_overlapping_classes(colours, simd, frames):
    """The first frames go mostly by arithmetic, and fill the table by which the last go."""
    wanted = labels_by_opencv(colours, OVERLAPPING)
    assert np.bincount(wanted).min() > 10000
    settings = {"format": "BGR", "classes": OVERLAPPING, "min": 0, "coords": "none"}
    job = nonzero.Compactor.like(colours, simd=simd, **settings)
    for _ in range(frames):
        assert np.array_equal(job.compact(colours).values, wanted)


def test_the_classes_of_a_robot_soccer_frame():
    path = Path(os.environ.get("NZ_SHARED", ""), "data", "robot_soccer.jpg")
    if not path.exists():
        pytest.skip("NZ_SHARED names no folder of recordings")
    points = nonzero.compact(cv2.imread(str(path)), format="BGR", classes=SOCCER)
    assert np.bincount(points.values).tolist() == [0, 188, 111, 97, 415, 150]


@pytest.mark.parametrize("format", ["NV12", "NV21", "I420", "YV12", "YUY2", "UYVY"])
def test_yuv_frames_are_laid_out_as_in_opencv(format):
    shape = (24, 32, 2) if format in ("YUY2", "UYVY") else (36, 32)
    frame = np.random.RandomState(1).randint(16, 236, shape).astype("uint8")
    wanted = cv2.cvtColor(frame, getattr(cv2, "COLOR_YUV2RGB_" + format)).astype(int)
    for plane, channel in enumerate(["red", "green", "blue"]):
        found = nonzero.compact(frame, format=format, channel=channel, min=0)
        # OpenCV's matrix has three decimals, and ours is exact.
        assert abs(found.values - wanted[..., plane].ravel()).max() <= 1
