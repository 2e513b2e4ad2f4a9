"""A reader and a writer made from record-format.md alone, to hold the C code to that page."""

import struct
from pathlib import Path

import numpy as np

GOLDEN = Path(__file__).resolve().parents[1] / "lib" / "record" / "golden"
MAGIC = bytes.fromhex("894E5A520D0A1A0A")
NO_TIME = -(2**63)
HEADER = struct.Struct("<8sHHIQQqqqIIIIQQBBB29sI")
FIELDS = (
    *("magic", "version", "header_size", "flags", "record_size"),
    *("frame", "time_ns", "duration_ns", "capture_ns", "width", "height", "count", "total"),
    *("coords_offset", "values_offset", "kind", "sample_type", "coords_type"),
    *("reserved", "payload_crc"),
)
SAMPLES = {1: np.dtype("u1"), 2: np.dtype("<u2"), 3: np.dtype("<i4"), 4: np.dtype("<f4")}
COORDS = {
    0: np.dtype([]),
    1: np.dtype([("x", "<u2"), ("y", "<u2")]),
    2: np.dtype([("index", "<u4")]),
}
BLOB = np.dtype(
    [(name, "<f8") for name in ("x", "y", "plain_x", "plain_y", "sum", "peak")]
    + [("area", "<u4")]
    + [(name, "<u2") for name in ("left", "top", "right", "bottom", "peak_x", "peak_y")]
)
EXTREMES = "left top_left top top_right right bottom_right bottom bottom_left"
SHAPE = np.dtype(
    [(name, "<f8") for name in ("angle", "major", "minor")]
    + [(f"{name}_{axis}", "<u2") for name in EXTREMES.split() for axis in "xy"]
    + [("reserved", "<u8")]
)
SECTIONS = {
    b"classes": np.dtype([("class", "<i4")]),
    b"ids": np.dtype([("id", "<u4"), ("age", "<u4"), ("vx", "<f4"), ("vy", "<f4")]),
}
SECTION = struct.Struct("<8sQQ")


def _crc_of_byte(crc):
    for _ in range(8):
        crc = (crc >> 1) ^ (0x82F63B78 if crc & 1 else 0)
    return crc


CRC_TABLE = [_crc_of_byte(byte) for byte in range(256)]


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc = (crc >> 8) ^ CRC_TABLE[(crc ^ byte) & 0xFF]
    return crc ^ 0xFFFFFFFF


def _padded(data):
    return data + bytes(-len(data) % 16)


def encode(values, xy=None, index=None, later_fields=b"", later_arrays=b"", **changes):
    """One record. `changes` replace header fields, and the checksums are made to fit them."""
    coords = xy if index is None else index
    coord_type = "<u2" if index is None else "<u4"
    coord_bytes = b"" if coords is None else _padded(np.asarray(coords, coord_type).tobytes())
    payload = later_fields + coord_bytes + _padded(values.tobytes()) + later_arrays
    start = 128 + len(later_fields)
    header = dict.fromkeys(FIELDS, 0)
    header.update(magic=MAGIC, version=1, reserved=b"", header_size=start, width=640, height=480)
    header.update(time_ns=NO_TIME, duration_ns=NO_TIME, capture_ns=NO_TIME)
    header.update(count=len(values), total=len(values), record_size=128 + len(payload))
    header.update(coords_offset=start, values_offset=start + len(coord_bytes))
    header["kind"] = 2 if values.dtype == BLOB else 1
    header["sample_type"] = {dtype: code for code, dtype in SAMPLES.items()}.get(values.dtype, 0)
    header["coords_type"] = (xy is not None) + 2 * (index is not None)
    header.update(changes)
    if not header["flags"] & 4:
        header["payload_crc"] = crc32c(payload)
    packed = HEADER.pack(*(header[name] for name in FIELDS))
    return packed + struct.pack("<I", crc32c(packed)) + payload


def encode_with_sections(blobs, sections, spoil=lambda *entry: entry, **changes):
    """A record of blobs, with bytes for each tag. `spoil` may change the table's entries."""
    start, later, table = 128 + blobs.nbytes, b"", b""
    for tag, data in sections.items():
        table += SECTION.pack(*spoil(tag, start + len(later), len(data)))
        later += _padded(data)
    reserved = bytes(13) + struct.pack("<QQ", start + len(later), len(sections))
    return encode(blobs, later_arrays=later + _padded(table), **{"reserved": reserved, **changes})


def _types_known(h):
    if h["version"] != 1 or h["flags"] >> 16:
        return False
    if h["kind"] == 2:
        return h["sample_type"] in (0, *SAMPLES) and h["coords_type"] == 0
    return h["kind"] == 1 and h["sample_type"] in SAMPLES and h["coords_type"] in COORDS


def _value_type(h):
    return BLOB if h["kind"] == 2 else SAMPLES[h["sample_type"]]


def sound_header(data, at):
    raw = data[at : at + 128]
    if len(raw) < 128 or raw[:8] != MAGIC or struct.pack("<I", crc32c(raw[:124])) != raw[124:]:
        return None
    h = {FIELDS[i]: value for i, value in enumerate(HEADER.unpack(raw[:124]))}
    if not _types_known(h):
        return None
    coords = h["count"] * COORDS[h["coords_type"]].itemsize
    values = h["count"] * _value_type(h).itemsize
    places = [h[name] for name in ("header_size", "coords_offset", "values_offset", "record_size")]
    spare = 256 if any(raw[112:120]) else 64
    rules = (
        h["count"] <= h["total"] <= h["width"] * h["height"] < 2**31,
        max(h["width"], h["height"]) < (2**16 if h["coords_type"] == 1 else 2**31),
        all(place % 16 == 0 for place in places),
        128 <= places[0] <= places[1] <= places[2] - coords,
        places[2] + values <= places[3] <= coords + values + spare * h["count"] + 65536,
    )
    return h if all(rules) else None


def _next_header(data, at):
    at = data.find(MAGIC, at)
    while at >= 0 and not sound_header(data, at):
        at = data.find(MAGIC, at + 1)
    return at if at >= 0 else len(data)


def _sections(h, raw):
    """The columns of the known sections, or None if any section is out of place."""

    def follows_values(offset, size):
        first = h["values_offset"] + BLOB.itemsize * h["count"]
        return offset % 16 == 0 and first <= offset <= len(raw) - size

    table, count = struct.unpack_from("<QQ", raw, 104)
    if count and not follows_values(table, count * SECTION.size):
        return None
    columns = {}
    for tag, offset, size in SECTION.iter_unpack(raw[table : table + count * SECTION.size]):
        dtype = SECTIONS.get(tag.split(b"\0")[0])
        if not follows_values(offset, size) or (dtype and size != dtype.itemsize * h["count"]):
            return None
        for name in dtype.names if dtype else ():
            columns[name] = np.frombuffer(raw[offset:], dtype, h["count"])[name]
    return columns


def _whole_record(data, at):
    h = sound_header(data, at)
    raw = data[at : at + h["record_size"]]
    if len(raw) < h["record_size"]:
        return None
    if h["flags"] & 4:
        if _next_header(data, at + 1) < at + len(raw):
            return None
    elif crc32c(raw[128:]) != h["payload_crc"]:
        return None
    values = np.frombuffer(raw[h["values_offset"] :], _value_type(h), h["count"])
    items = {name: values[name] for name in BLOB.names} if h["kind"] == 2 else {"value": values}
    (place,) = struct.unpack_from("<Q", raw, 96)
    room = range(h["values_offset"] + values.nbytes, len(raw) - SHAPE.itemsize * h["count"] + 1)
    if h["kind"] == 2 and place % 16 == 0 and place in room:
        shapes = np.frombuffer(raw[place:], SHAPE, h["count"])
        items.update({name: shapes[name] for name in SHAPE.names[:-1]})
    sections = _sections(h, raw) if h["kind"] == 2 else {}
    if sections is None:
        return None
    items.update(sections)
    if h["coords_type"]:
        coords = np.frombuffer(raw[h["coords_offset"] :], COORDS[h["coords_type"]], h["count"])
        limits = {"x": h["width"], "y": h["height"], "index": h["width"] * h["height"]}
        items.update({name: coords[name] for name in coords.dtype.names})
        if any((coords[name] >= limits[name]).any() for name in coords.dtype.names):
            return None
    return dict(h, items=items, raw=raw)


def decode(data):
    """The whole records: each is its header's fields, its `items` by column, and `raw` bytes."""
    records = []
    at = _next_header(data, 0)
    while at < len(data):
        record = _whole_record(data, at)
        if record:
            records.append(record)
        at = _next_header(data, at + (record["record_size"] if record else 1))
    return records


def frames_in(path):
    return [record["frame"] for record in decode(Path(path).read_bytes())]


def sample_record(frame, count=3, **changes):
    """A frame of a 25 Hz stream, with points along its top rows."""
    xy = [(i % 640, i // 640) for i in range(count)]
    values = ((np.arange(count) + frame) % 100 + 1).astype("u1")
    stamp = {"frame": frame, "time_ns": frame * 40_000_000, "duration_ns": 40_000_000}
    return encode(values, xy=xy, **dict(stamp, **changes))
