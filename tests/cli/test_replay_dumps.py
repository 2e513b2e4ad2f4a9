"""Frames with no header, as v4l2-ctl and filesink write them."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import refusal, rows, run
from media import need_elements, points_of, save, sparse_frames


def replay(source, name, frames, *words, **options):
    size = [f"--width={frames.shape[2]}", f"--height={frames.shape[1]}"]
    return run("replay", source, "--format", name, *size, *words, "-o", "-", **options)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("GRAY8", "u1"), ("Y10", "<u2"), ("GRAY16_BE", ">u2"), ("RG12", "<u2"), ("float32", "f4")],
)
def test_one_plane_from_a_file_or_a_pipe(name, dtype):
    frames = sparse_frames(3, 5, 8, dtype)
    for source in save("a.raw", frames.tobytes()), "-":
        result = replay(source, name, frames, input=frames.tobytes())
        assert rows(result.stdout) == points_of(frames)
        assert "nonzero: " not in result.stderr


@pytest.mark.parametrize(
    ("name", "chroma_rows"), [("GREY", 0), ("NV12", 3), ("YU12", 3), ("422P", 6)]
)
def test_padded_rows(name, chroma_rows):
    frames = sparse_frames(3, 6, 10)
    data = np.pad(frames, [(0, 0), (0, chroma_rows), (0, 22)], "constant", constant_values=99)
    result = replay("-", name, frames, "--stride=32", input=data.tobytes())
    assert rows(result.stdout) == points_of(frames)


@pytest.mark.parametrize("name", ["GRAY8", "I420", "NV12", "YUY2", "RGB"])
def test_what_filesink_writes_with_padded_rows(name):
    need_elements("videotestsrc")
    caps = f"video/x-raw,format={name},width=10,height=5"
    source = ["videotestsrc", "num-buffers=3", "pattern=solid-color", "foreground-color=0xffff0000"]
    subprocess.run(
        ["gst-launch-1.0", "-q", *source, "!", caps, "!", "filesink", "location=a"], check=True
    )
    rule = ["--min=70"] if name == "GRAY8" else ["--channel=red", "--min=250"]
    found = rows(replay("a", name, np.zeros((3, 5, 10)), *rule).stdout)
    assert [point[:3] for point in found] == [point[:3] for point in points_of(np.ones((3, 5, 10)))]


@pytest.mark.parametrize("source", ["a.raw", "-"])
def test_rows_that_may_be_padded_are_not_guessed(source):
    frames = sparse_frames(12, 5, 6)
    padded = np.pad(frames, [(0, 0), (0, 0), (0, 2)], "constant", constant_values=99)
    for stored in frames, padded:
        data = stored.tobytes()
        save("a.raw", data)
        result = replay(source, "GRAY8", frames, input=data, status=2)
        assert "--stride 8 for the first, or for the second --stride 6" in result.stderr
        assert result.stdout == ""
        result = replay(source, "GRAY8", frames, f"--stride={stored.shape[2]}", input=data)
        assert rows(result.stdout) == points_of(frames)


def test_chroma_alone_may_be_padded():
    frames = sparse_frames(2, 4, 12)
    data = np.pad(frames, [(0, 0), (0, 2), (0, 0)], "constant").tobytes()
    assert "YU12" in replay("-", "I420", frames, input=data, status=2).stderr
    assert rows(replay("-", "YU12", frames, input=data).stdout) == points_of(frames)


def test_a_partial_last_frame_is_said():
    frames = sparse_frames(3, 5, 8)
    result = replay("-", "GRAY8", frames, input=frames.tobytes()[:-7], status=1)
    assert rows(result.stdout) == points_of(frames[:2])
    assert "33 of 40 bytes; 2 whole frames" in result.stderr


def test_a_rate_gives_times():
    run(
        "replay",
        save("a", bytes(12)),
        "--format=GRAY8",
        "--width=4",
        "--height=1",
        "--rate=25",
        "-o",
        "a.jsonl",
    )
    lines = Path("a.jsonl").read_text().splitlines()
    assert [json.loads(line)["time_ns"] / 1e6 for line in lines] == [0, 40, 80]


@pytest.mark.parametrize("level", [0, 128, 255, None])
def test_a_dump_with_no_flags_names_them(level):
    frames = sparse_frames(3, 120, 160) if level is None else np.full((3, 120, 160), level, "u1")
    assert "--format, --width and --height" in refusal("replay", save("a.raw", frames.tobytes()))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--format=GRAY8 --width=4", "all of --format, --width and --height"),
        ("--stride=4", "all of --format, --width and --height"),
        ("--format=MJPG --width=4 --height=1", "--format is 'MJPG'"),
        ("--format=YUYV --width=4 --height=1 --stride=6", "at least a row's 8 bytes"),
        ("--format=Y16 --width=4 --height=1 --stride=9", "whole samples"),
    ],
)
def test_wrong_flags(words, cause):
    assert cause in refusal("replay", save("a", bytes(8)), *words.split(), status=2)
