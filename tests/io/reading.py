"""Runs the readers through read_dump, and writes image files with no help from their libraries."""

import io
import itertools
import os
import struct
import subprocess
import tempfile
import zlib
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


def pack_row(row, bits, order=">"):
    if bits == 8 * row.itemsize:
        return row.astype(row.dtype.newbyteorder(order)).tobytes()
    return np.packbits((row.reshape(-1, 1) >> np.arange(bits)[::-1]) & 1).tobytes()


def png_chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def png(pixels, bits=8, colour=0, interlaced=False, chunks=b"", size=None):
    adam7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4)]
    adam7 += [(0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)]
    passes = adam7 if interlaced else [(0, 0, 1, 1)]
    rows = [row for x, y, dx, dy in passes for row in pixels[y::dy, x::dx] if row.size]
    header = struct.pack(">2I5B", *(size or pixels.shape[1::-1]), bits, colour, 0, 0, interlaced)
    data = zlib.compress(b"".join(b"\0" + pack_row(row, bits) for row in rows))
    body = png_chunk(b"IHDR", header) + chunks + png_chunk(b"IDAT", data) + png_chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + body


def tiff_page(pixels, bits=None, order="<", tile=None, planar=False, deflate=False, tags=None):
    """A page's chunks and its tags, for tiff(). Strips have three rows."""
    pixels = np.atleast_3d(pixels)
    height, width, channels = pixels.shape
    bits = bits or 8 * pixels.itemsize
    rows, columns = (tile, tile) if tile else (3, width)
    if tile:
        pixels = np.pad(pixels, [(0, -height % tile), (0, -width % tile), (0, 0)], "constant")
    planes = np.moveaxis(pixels, 2, 0) if planar else [pixels]
    chunks = [
        b"".join(pack_row(row, bits, order) for row in plane[y : y + rows, x : x + columns])
        for plane, y, x in itertools.product(
            planes, range(0, height, rows), range(0, width, columns)
        )
    ]
    fields = {256: [width], 257: [height], 258: [bits] * channels, 259: [8 if deflate else 1]}
    fields.update({262: [2 if channels > 2 else 1], 277: [channels], 284: [1 + planar]})
    fields.update({339: [1 + "uif".index(pixels.dtype.kind)] * channels})
    fields.update({322: [tile], 323: [tile]} if tile else {278: [rows]})
    return [zlib.compress(chunk) if deflate else chunk for chunk in chunks], {
        **fields,
        **(tags or {}),
    }


def tiff(*pages, order="<"):
    file = bytearray((b"II*\0" if order == "<" else b"MM\0*") + bytes(4))
    link = 4

    def append(data):
        file.extend(bytes(len(file) % 2) + data)
        return len(file) - len(data)

    def entry(tag, values):
        is_text = isinstance(values, bytes)
        data = values if is_text else struct.pack(f"{order}{len(values)}I", *values)
        field = data if len(data) == 4 else struct.pack(order + "I", append(data))
        return struct.pack(order + "HHI", tag, 2 if is_text else 4, len(values)) + field

    for chunks, tags in pages:
        offsets, sizes = (324, 325) if 322 in tags else (273, 279)
        places = {offsets: [append(chunk) for chunk in chunks], sizes: [len(c) for c in chunks]}
        entries = [entry(*item) for item in sorted({**tags, **places}.items())]
        start = append(struct.pack(order + "H", len(entries)) + b"".join(entries) + bytes(4))
        struct.pack_into(order + "I", file, link, start)
        link = len(file) - 4
    return bytes(file)


def npy(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()
