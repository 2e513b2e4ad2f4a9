"""Writes image files for every test, with no help from the libraries that read them."""

import io
import itertools
import struct
import zlib

import numpy as np


def pack_row(row, bits, order=">"):
    if bits == 8 * row.itemsize:
        return row.astype(row.dtype.newbyteorder(order)).tobytes()
    return np.packbits((row.reshape(-1, 1) >> np.arange(bits)[::-1]) & 1).tobytes()


def png_chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def png(pixels, bits=8, colour=None, interlaced=False, chunks=b"", size=None, palette=None):
    pixels = np.array(pixels, "u2" if bits == 16 else "u1")
    if colour is None:
        colour = 3 if palette else 2 if pixels.ndim == 3 else 0
    chunks = (png_chunk(b"PLTE", palette) if palette else b"") + chunks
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


def tiff(pages, order="<"):
    """Each page is an array, or what tiff_page() gives."""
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

    for page in pages:
        chunks, tags = page if isinstance(page, tuple) else tiff_page(page, order=order)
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


def pgm(pixels):
    """Of 16 bits if the pixels are, and otherwise of 8."""
    is_deep = getattr(pixels, "dtype", None) in (np.dtype("<u2"), np.dtype(">u2"))
    pixels = np.array(pixels, ">u2" if is_deep else "u1", ndmin=2)
    header = b"P5\n# made by a test\n%d %d\n" % pixels.shape[::-1]
    return header + (b"65535\n" if is_deep else b"255\n") + pixels.tobytes()


def y4m(frames):
    """Limited-range 4:2:0 with these luma planes, whose sides must be even."""
    header = b"YUV4MPEG2 W%d H%d F10:1 Ip A1:1 C420\n" % frames[0].shape[::-1]
    return header + b"".join(b"FRAME\n" + f.tobytes() + b"\x80" * (f.size // 2) for f in frames)


def fits_unit(data, is_first=True, **cards):
    bits = 8 * data.itemsize * (-1 if data.dtype.kind == "f" else 1)
    head = [("SIMPLE", "T") if is_first else ("XTENSION", "'IMAGE   '".ljust(20)), ("BITPIX", bits)]
    head += [("NAXIS", data.ndim if data.size else 0)]
    head += [(f"NAXIS{i}", n) for i, n in enumerate(data.shape[::-1], 1) if data.size]
    head += [] if is_first else [("PCOUNT", 0), ("GCOUNT", 1)]
    text = "".join(f"{key:8}= {value:>20}".ljust(80) for key, value in [*head, *cards.items()])
    body = data.astype(data.dtype.newbyteorder(">")).tobytes()
    return (text + "END").ljust(2880).encode() + body + bytes(-len(body) % 2880)


def ser(frames, colour=0, order="<", count=None):
    count = len(frames) if count is None else count
    fields = (0, colour, order == ">", *frames.shape[2:0:-1], 8 * frames.itemsize, count)
    pixels = frames.astype(frames.dtype.newbyteorder(order)).tobytes()
    return b"LUCAM-RECORDER" + struct.pack("<7I", *fields) + bytes(136) + pixels


def cine(frames, bits, is_packed=False, is_mosaic=False):
    """A Phantom camera's file. Its rows go from the bottom up, unless they are packed."""
    count, height, width = frames.shape
    setup = bytearray(0x1C00)
    struct.pack_into("<2sH", setup, 140, b"ST", len(setup))
    for offset, value in (768, 10), (808, 3 * is_mosaic), (896, bits):
        struct.pack_into("<I", setup, offset, value)
    head = struct.pack(
        "<2s3H7I8x", b"CI", 44, 2 * is_mosaic, 1, 0, count, 0, count, 44, 84, 84 + len(setup)
    )
    head += struct.pack("<3I2HI20x", 40, width, height, 1, 16, 256 * is_packed) + setup
    blocks = [
        pack_row(f.ravel(), bits) if is_packed else f[::-1].astype("<u2").tobytes() for f in frames
    ]
    offsets = [len(head) + 8 * count + i * (8 + len(blocks[0])) for i in range(count)]
    images = b"".join(struct.pack("<2I", 8, len(block)) + block for block in blocks)
    return head + struct.pack(f"<{count}Q", *offsets) + images


def one_directory_tiff(frames, description, order="<"):
    """As ImageJ saves a large stack: the pixels of all the planes follow the first's directory."""
    _, tags = tiff_page(
        frames[0], order=order, tags={270: description + b"\0", 278: [frames.shape[1]]}
    )
    file = tiff([([bytes(frames[0].nbytes)], tags)], order)
    entry = struct.pack(order + "HHI", 273, 4, 1)
    moved = file.replace(
        entry + struct.pack(order + "I", 8), entry + struct.pack(order + "I", len(file))
    )
    return moved + frames.astype(frames.dtype.newbyteorder(order)).tobytes()
