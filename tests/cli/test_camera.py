"""Replay's camera flags, with no camera. tests/camera has the tests that capture."""

from pathlib import Path

import pytest
from helpers import refusal, run

ABSENT = "/dev/v4l/by-id/no-such-camera"


def test_an_absent_camera_leaves_no_output():
    assert "there is no camera at " + ABSENT in refusal("replay", ABSENT, "-o", "out.csv")
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("flag", "value"),
    [("--format", "MJPG"), ("--width", "0"), ("--height", "65536"), ("--rate", "0")],
)
def test_a_bad_mode_is_wrong_usage(flag, value):
    line = refusal("replay", ABSENT, flag, value, status=2)
    assert flag in line
    assert value in line


def test_a_file_takes_no_camera_flag():
    Path("one.pgm").write_bytes(b"P5 1 1 255 \x01")
    assert "is no camera" in refusal("replay", "one.pgm", "--width", "1", status=2)
    assert "--reconnect is for a camera" in refusal("replay", "one.pgm", "--reconnect", status=2)
    assert "--controls is for a camera" in refusal("replay", "one.pgm", "--controls=a=1", status=2)
    Path("camera.conf").write_text("controls = gain=20\n")
    run("replay", "one.pgm", "--preset-file", "camera.conf")
