"""A recording that a power failure cut gives its whole frames, and no others, and counts them."""

import gzip
import itertools
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import rows, run
from image_files import cine, fits_unit, one_directory_tiff, pgm, png, ser, tiff
from media import clip, points_of, save, sparse_frames

NOISE = ["-vf", "noise=alls=30:allf=t", "-bf", 0, "-x265-params", "log-level=0:bframes=0"]


def replay_cut(*words, **options):
    """The points, and the number of whole frames that the message gives."""
    result = run("replay", *words, "-o", "-", status=1, **options)
    said = re.search(r"truncated.*; (\d+) whole frames? comes? before the cut", result.stderr)
    assert said, result.stderr
    return rows(result.stdout), int(said.group(1))


def assert_starts(whole, found, count):
    assert found == list(itertools.takewhile(lambda point: point[0] < count, whole))


@pytest.mark.parametrize(
    "recipe",
    [
        "a.mp4 -crf 1 -movflags faststart",
        "a.mp4 -crf 1 -g 4 -movflags frag_keyframe+empty_moov",
        "a.mkv -crf 1 -live 1",
        "a.avi -c:v mjpeg -pix_fmt yuvj420p",
        "a.nut -c:v rawvideo",
        "a.ts -c:v libx265 -crf 1",
        "a.h264 -crf 1",
        "a.ivf -c:v libvpx -b:v 5M",
        "a.mjpeg -pix_fmt yuvj420p",
        "a.mpg -q:v 1",
        "a.y4m",
    ],
)
def test_a_cut_video(recipe):
    name = clip(*recipe.split(), *NOISE)
    whole = rows(run("replay", name, "--min=200", "-o", "-").stdout)
    data = Path(name).read_bytes()
    cut = data[: len(data) * 63 // 100]
    # A file system may have the file's new size, but only zeros for its last bytes.
    for source, content in (name, cut), ("-", cut), (name, cut + bytes(70000)):
        save(name, content)
        found, count = replay_cut(source, "--min=200", input=content if source == "-" else b"")
        assert 8 <= count <= 13
        assert_starts(whole, found, count)


@pytest.mark.parametrize(
    "write",
    [
        tiff,
        ser,
        fits_unit,
        lambda frames: ser(frames, count=0),
        lambda frames: cine(frames, 12),
        lambda frames: gzip.compress(fits_unit(frames), 0),
        lambda frames: one_directory_tiff(frames, b"ImageJ=1.54\nimages=4\n"),
        lambda frames: b"".join(png(frame, 16) for frame in frames),
        lambda frames: b"".join(map(pgm, frames)),
    ],
    ids=["tiff", "ser", "fits", "uncounted ser", "cine", "gzip", "imagej", "pngs", "pgms"],
)
def test_a_cut_stack(write):
    frames = sparse_frames(4, 120, 120, np.uint16)
    data = write(frames)
    name = save("a", data[: len(data) * 66 // 100])
    assert replay_cut(name, "--min=250") == (points_of(frames[:2], 250), 2)


@pytest.mark.parametrize("size", [0, 50])
def test_a_folder_whose_last_file_is_cut(size):
    frames = sparse_frames(3)
    for number, frame in enumerate(frames):
        save(f"frames/{number}.png", png(frame)[: size if number == 2 else None])
    result = run("replay", "frames", "-o", "-", status=1)
    assert rows(result.stdout) == points_of(frames[:2])
    assert "2 whole frames" in result.stderr


def test_frames_that_a_decoder_would_patch_are_left_out():
    name = clip("a.avi", "-c:v", "mpeg2video", "-q:v", 1, "-g", 10, *NOISE)
    whole = rows(run("replay", name, "--min=200", "-o", "-").stdout)
    data = Path(name).read_bytes()
    start = [match.start() for match in re.finditer(b"00dc", data)][5] + 900
    result = run(
        "replay",
        save(name, data[:start] + bytes(300) + data[start + 300 :]),
        "--min=200",
        "-o",
        "-",
    )
    left_out = int(re.search(r"(\d+) that the decoder would patch", result.stderr).group(1))
    first = 10 - left_out
    assert 0 < first < 10
    wanted = [(f - left_out * (f >= 10), *p) for f, *p in whole if not first <= f < 10]
    assert rows(result.stdout) == wanted


def test_frames_that_follow_a_lost_one_are_left_out():
    name = clip("a.hevc", "-g", 10, "-x265-params", "log-level=0:bframes=0")
    whole = rows(run("replay", name, "--min=200", "-o", "-").stdout)
    frames = Path(name).read_bytes().split(b"\0\0\1\2\1")  # How all but key frames start.
    result = run(
        "replay", save(name, b"\0\0\1\2\1".join(frames[:4] + frames[5:])), "--min=200", "-o", "-"
    )
    assert rows(result.stdout) == [(f - 6 * (f >= 10), *p) for f, *p in whole if not 4 <= f < 10]
    assert "damage near frame" in result.stderr
