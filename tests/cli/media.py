"""Makes small videos whose pixels are known."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest


def ffmpeg(*words, data=b""):
    """Runs ffmpeg, which shares no code with nonzero's readers, and returns its output."""
    if not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg is not installed")
    command = ["ffmpeg", "-v", "error", "-y", *map(str, words)]
    plain = {name: value for name, value in os.environ.items() if not name.startswith("LD_")}
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, env=plain, check=True).stdout


def need_elements(*names):
    """Skips the test where GStreamer lacks one of them."""
    for name in names:
        said = subprocess.run(["gst-launch-1.0", name, "nonesuch"], stderr=subprocess.PIPE)
        if f'no element "{name}"'.encode() in said.stderr:
            pytest.skip(f"GStreamer has no {name}")


def encode(path, frames, *options, pixel_format="gray", codec="ffv1"):
    """Saves an array of frames, at ten a second."""
    size = f"{frames.shape[2]}x{frames.shape[1]}"
    source = ["-f", "rawvideo", "-pix_fmt", pixel_format, "-s", size, "-r", 10, "-i", "-"]
    ffmpeg(*source, *options, "-c:v", codec, f"file:{path}", data=frames.tobytes())
    return path


def clip(path, *options, size="96x64"):
    """Saves 20 frames of a test card, as 8-bit YUV unless the options say otherwise."""
    sound = ["-f", "lavfi", "-i", "sine=d=3"] if "+sound" in options else []
    options = [option for option in options if option != "+sound"]
    source = ["-f", "lavfi", "-i", f"testsrc=s={size}:r=25:d=0.8", *sound]
    ffmpeg(*source, "-pix_fmt", "yuv420p", *options, path)
    return path


def sparse_frames(count, height=12, width=18, dtype=np.uint8):
    random = np.random.RandomState(count)
    shape = (count, height, width)
    return (random.randint(1, 256, shape) * (random.rand(*shape) < 0.1)).astype(dtype)


def points_of(frames, minimum=1):
    """The rows that replay should write."""
    return [
        (number, x, y, frame[y, x])
        for number, frame in enumerate(frames)
        for y, x in zip(*np.nonzero(frame >= minimum))
    ]


def save(path, data):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(data)
    return path
