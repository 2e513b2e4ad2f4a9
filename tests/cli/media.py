"""Makes small images and videos whose pixels are known."""

import os
import shutil
import struct
import subprocess
import zlib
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


def pgm(pixels):
    pixels = np.array(pixels, np.uint8, ndmin=2)
    return b"P5\n# made by a test\n%d %d\n255\n" % pixels.shape[::-1] + pixels.tobytes()


def png(pixels, palette=None):
    """8-bit grey, RGB, or indices into a palette."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    pixels = np.array(pixels, np.uint8)
    colour = 3 if palette else 2 if pixels.ndim == 3 else 0
    header = struct.pack(">IIBBBBB", pixels.shape[1], pixels.shape[0], 8, colour, 0, 0, 0)
    data = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels))
    chunks = chunk(b"IHDR", header) + (chunk(b"PLTE", palette) if palette else b"")
    return b"\x89PNG\r\n\x1a\n" + chunks + chunk(b"IDAT", data) + chunk(b"IEND", b"")


def tiff(pages):
    """Uncompressed grey pages of any NumPy type."""
    data, link = bytearray(b"II*\0\0\0\0\0"), 4
    for page in pages:
        tags = {256: page.shape[1], 257: page.shape[0], 258: page.itemsize * 8, 259: 1, 262: 1}
        tags.update({273: len(data), 279: page.nbytes, 339: "uif".index(page.dtype.kind) + 1})
        data += page.tobytes() + b"\0" * (page.nbytes % 2)
        struct.pack_into("<I", data, link, len(data))
        data += struct.pack("<H", len(tags))
        data += b"".join(
            struct.pack("<HHII", tag, 4, 1, value) for tag, value in sorted(tags.items())
        )
        link = len(data)
        data += b"\0\0\0\0"
    return bytes(data)


def y4m(frames):
    """Limited-range 4:2:0 with these luma planes, whose sides must be even."""
    header = b"YUV4MPEG2 W%d H%d F10:1 Ip A1:1 C420\n" % frames[0].shape[::-1]
    return header + b"".join(b"FRAME\n" + f.tobytes() + b"\x80" * (f.size // 2) for f in frames)


def save(path, data):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(data)
    return path


def fits_unit(data, is_first=True, **cards):
    bits = 8 * data.itemsize * (-1 if data.dtype.kind == "f" else 1)
    head = [("SIMPLE", "T") if is_first else ("XTENSION", "'IMAGE   '".ljust(20)), ("BITPIX", bits)]
    head += [("NAXIS", data.ndim if data.size else 0)]
    head += [(f"NAXIS{i}", n) for i, n in enumerate(data.shape[::-1], 1) if data.size]
    head += [] if is_first else [("PCOUNT", 0), ("GCOUNT", 1)]
    text = "".join(f"{key:8}= {value:>20}".ljust(80) for key, value in [*head, *cards.items()])
    body = data.astype(data.dtype.newbyteorder(">")).tobytes()
    return (text + "END").ljust(2880).encode() + body + bytes(-len(body) % 2880)
