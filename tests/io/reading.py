"""Runs the readers through read_dump."""

import io
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

EMULATOR = [word for word in os.environ.get("NZ_EMULATOR", "").split("|") if word]
PAGE_LAYOUTS = {
    "GRAY8": ("u1", ()),
    "GRAY16_LE": ("<u2", ()),
    "RGB": ("u1", (3,)),
    "RGBA": ("u1", (4,)),
    "RGBA64_LE": ("<u2", (4,)),
    "int32": ("i4", ()),
    "float32": ("f4", ()),
}
FULL_RANGE = 4


class RefusedError(Exception):
    """A reader's error."""


def decode_block(reader, words, data):
    name, *numbers = words
    numbers = [int(number) for number in numbers]
    if reader == "folder":
        return os.path.basename(data.decode())
    if reader != "images":
        return np.frombuffer(data, name).reshape(numbers)
    height, width, flags = numbers
    assert flags == (FULL_RANGE if name == "Y444" else 0)
    if name == "Y444":
        return np.frombuffer(data, "u1").reshape(3, height, width)
    dtype, channels = PAGE_LAYOUTS[name]
    return np.frombuffer(data, dtype).reshape(height, width, *channels)


def read_paths(reader, paths, **options):
    """For each path, the list of what was read or a RefusedError. The readers must not print."""
    words = [*EMULATOR, os.environ["NZ_READ_DUMP"], reader, *map(str, paths)]
    done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
    assert (done.returncode, done.stderr) == (0, b"")
    stream = io.BytesIO(done.stdout)
    results, blocks = [], []
    for line in iter(stream.readline, b""):
        *words, size = line.decode().split()
        if line == b"done\n" or words[0] == "error":
            results.append(RefusedError(line.decode()) if words else blocks)
            blocks = []
        else:
            blocks.append(decode_block(reader, words, stream.read(int(size))))
    assert len(results) == len(paths)
    return results


def read_each(reader, contents, **options):
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, str(number)) for number in range(len(contents))]
        for path, content in zip(paths, contents):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_paths(reader, paths, **options)


def read(reader, content, **options):
    (result,) = read_each(reader, [content], **options)
    if isinstance(result, RefusedError):
        raise result
    return result


def assert_same(got, want):
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    np.testing.assert_array_equal(got, want)


def noise(shape, bits=8):
    return np.random.RandomState(bits).randint(0, 1 << bits, shape, "u1" if bits <= 8 else "u2")
