"""nonzero-bag: replays a topic of a ROS bag into a recording, or writes a recording as a bag."""

# mypy: disable-error-code="import-not-found"
import argparse
import array
import contextlib
import ctypes
import io
import itertools
import struct
import sys
import time
import warnings
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Dict, Iterator, List, Optional, Sequence, Tuple

import numpy as np

from . import _structs as c
from ._geometry import Geometry
from ._library import lib
from ._messages import fields_of, fill_cloud, frame_of, has_bounds, nanoseconds
from ._processor import Processor
from ._recording import read
from ._settings import GEOMETRY, LIST_STAGE, SEARCH, SETTINGS

try:
    from PIL import Image
    from rosbags.highlevel import AnyReader
    from rosbags.rosbag2 import Writer
    from rosbags.typesys import Stores, get_typestore
except ImportError as error:
    raise SystemExit(f"nonzero-bag: {error}; in a checkout, run pip install '.[bag]'") from None

_IMAGE, _COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
# By Pillow's mode: a sample's type, and the encoding.
_GREYS = {
    "L": ("u1", "mono8"),
    "I;16": ("<u2", "mono16"),
    "I;16B": ("<u2", "mono16"),
    "I": ("<i4", "32SC1"),
    "F": ("<f4", "32FC1"),
}
_NAMES = (*LIST_STAGE, *SEARCH, *GEOMETRY)


def _say(text: object) -> None:
    print("\r\x1b[K" * sys.stderr.isatty() + f"nonzero-bag: {text}", file=sys.stderr)


def _with_progress(items: Iterator[Any], total: Optional[int]) -> Iterator[Any]:
    due = 0.0
    for count, item in enumerate(items, 1):
        if sys.stderr.isatty() and time.monotonic() > due:
            print(
                f"\rframe {count}" + f" of {total}" * bool(total),
                end="",
                file=sys.stderr,
                flush=True,
            )
            due = time.monotonic() + 0.25
        yield item


def _decompress(message: Any) -> Any:
    """Undoes image_transport, whose format is "ENCODING; CODEC compressed ORDER"."""
    data, encoding = message.data.tobytes(), message.format.partition(";")[0].strip()
    is_depth = "compressedDepth" in message.format
    start = 12 if is_depth and not data.startswith(b"\x89PNG") else 0  # Depth has a header.
    try:
        picture = Image.open(io.BytesIO(data[start:]), formats=("JPEG", "PNG", "TIFF"))
    except Image.UnidentifiedImageError:
        raise ValueError(f"the image is {message.format!r}, and no JPEG, PNG or TIFF") from None
    # Older versions of Pillow give a 16-bit PNG as 32-bit.
    mode = "I;16" if (picture.mode, picture.format) == ("I", "PNG") else picture.mode
    if mode in _GREYS:
        sample, grey = _GREYS[mode]
        pixels = np.asarray(picture).astype(sample)
        if is_depth and encoding == "32FC1":  # quantised as its inverse, with 0 for none
            gain, offset = struct.unpack_from("<2f", data, 4)
            inverse = np.where(pixels, pixels, np.nan).astype("<f4") - np.float32(offset)
            pixels, grey = np.float32(gain) / inverse, encoding
        encoding = encoding if encoding.startswith("bayer") and sample == "u1" else grey
    elif ";16" in str(picture.tile):  # Pillow would keep only the high bytes.
        raise ValueError(
            f"the image is {message.format!r}, but 16-bit colour is read only from an Image"
        )
    else:  # OpenCV has written the file, taking whatever it was given for BGR.
        pixels = np.asarray(picture.convert("RGBA" if picture.mode == "RGBA" else "RGB"))
        encoding = (
            ("bgr" if " compressed rgb" in message.format else "rgb")
            + "a" * (picture.mode == "RGBA")
            + "8"
        )
    return SimpleNamespace(
        encoding=encoding,
        width=picture.width,
        height=picture.height,
        step=pixels[0].nbytes,
        is_bigendian=False,
        data=pixels.tobytes(),
    )


def _choose_topic(connections: Sequence[Any], wanted: Optional[str]) -> List[Any]:
    images = [each for each in connections if each.msgtype in (_IMAGE, _COMPRESSED)]
    chosen = [each for each in images if not wanted or each.topic.lstrip("/") == wanted.lstrip("/")]
    if len({each.topic for each in chosen}) == 1:
        return chosen
    lines = sorted({f"\n  {each.topic} ({each.msgtype})" for each in images or connections})
    problem = "give --topic with one of these" if images else "no topic holds images"
    raise ValueError(
        f"there is no image topic {wanted}; " * bool(wanted and images)
        + problem
        + ":"
        + "".join(lines)
    )


def _records(reader: Any, topic: List[Any], processor: Processor) -> Iterator[bytes]:
    total, is_bounded = sum(each.msgcount for each in topic), has_bounds(processor)
    messages = _with_progress(reader.messages(connections=topic), total)
    for number, (connection, received_ns, raw) in enumerate(messages):
        try:
            message = reader.deserialize(raw, connection.msgtype)
            image = message if connection.msgtype == _IMAGE else _decompress(message)
            frame, format = frame_of(image, is_bounded)
            time_ns = nanoseconds(message.header.stamp) or received_ns
            record = processor._lend(frame, format, number, time_ns)
        except Exception as error:
            raise ValueError(f"frame {number} of {connection.topic}: {error}") from None
        stored = ctypes.create_string_buffer(lib.nz_record_size(record))
        lib.nz_record_write(record, stored, len(stored))
        yield stored.raw
    if processor.counters["frames"] < total:
        raise ValueError(f"the bag lists {total} frames, but has {processor.counters['frames']}")


def _replay(options: Any, settings: Dict[str, Any]) -> None:
    processor = Processor(blobs=options.blobs or settings.get("ids") == "true", **settings)
    with AnyReader([options.input], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
        topic = _choose_topic(reader.connections, options.topic)
        records = _records(reader, topic, processor)
        first = next(records, None)  # An earlier recording stays unless there is a new one.
        if first is None:
            raise ValueError(f"{topic[0].topic} has no messages")
        is_piped = options.output == "-"
        with (
            contextlib.nullcontext(sys.stdout.buffer) if is_piped else open(options.output, "wb")
        ) as output:
            output.writelines(itertools.chain([first], records))
    counters = processor.counters
    names = ("frames", "points", "blobs", "truncated", "blobs_truncated")
    _say(
        ", ".join(
            f"{counters[name]} {name.replace('_', ' ')}" for name in names if counters.get(name)
        )
    )


def _export(options: Any, settings: Dict[str, Any]) -> None:
    geometry, data = Geometry(**settings), array.array("B")
    store = get_typestore(Stores.ROS2_HUMBLE)
    stamp, header = store.types["builtin_interfaces/msg/Time"], store.types["std_msgs/msg/Header"]
    cloud, field = (
        store.types["sensor_msgs/msg/" + name] for name in ("PointCloud2", "PointField")
    )
    records = _with_progress(read(options.input), None)
    first, count, truncated = next(records, None), 0, 0
    if first is None:
        raise ValueError(f"{options.input} holds no record")

    def fill(record: Any) -> Tuple[Any, bool, bool]:
        items = record.blobs if record.points is None else record.points
        view, _borrowed = items._as_list()
        return (*fill_cloud(data, geometry, view, record.blobs), items.truncated)

    fill(first)  # A wrong calibration leaves no bag.
    with Writer(options.output, version=8) as bag:
        name = "/" + (options.topic or "points").lstrip("/")
        topic = bag.add_connection(name, cloud.__msgtype__, typestore=store)
        for record in itertools.chain([first], records):
            item, is_dense, is_truncated = fill(record)
            # Still images have no time, and are put a second apart.
            time_ns = record.frame * 10**9 if record.time_ns is None else record.time_ns
            message = cloud(
                header=header(stamp(*divmod(time_ns, 10**9)), options.frame_id or "camera_optical"),
                height=1,
                width=len(data) // item.itemsize,
                fields=fields_of(item, field),
                is_bigendian=False,
                point_step=item.itemsize,
                row_step=len(data),
                data=np.array(data, "u1"),
                is_dense=is_dense,
            )
            bag.write(topic, time_ns, store.serialize_cdr(message, cloud.__msgtype__))
            count += 1
            truncated += is_truncated
    _say(f"{count} clouds in {geometry.units}" + f", {truncated} truncated" * bool(truncated))


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _parse(words: Sequence[str]) -> Tuple[Any, Dict[str, Any]]:
    usage = """%(prog)s BAG [--topic T] [settings] -o OUT.nz
       %(prog)s IN.nz [geometry settings] -o FOLDER"""
    parser = argparse.ArgumentParser("nonzero-bag", usage, __doc__, allow_abbrev=False)
    parser.add_argument("input", type=Path, help="a .bag, .mcap, .db3, bag's folder or .nz")
    parser.add_argument("-o", "--output", required=True, help="a .nz or -, or else a new folder")
    parser.add_argument("--topic", help="the images to read, or the clouds to write (/points)")
    parser.add_argument("--frame-id", help="of the clouds (camera_optical)")
    parser.add_argument("--blobs", action="store_true", help="record blobs, not points")
    switches = set()
    for name in _NAMES:
        setting, flag = SETTINGS[name], _flag(name)
        flags = [flag, "--preset"] if name == "preset_file" else [flag]
        help = setting.help.decode().replace("%", "%%")
        parser.add_argument(*flags, action="append", metavar="VALUE", help=help)
        if setting.type == c.SETTING_BOOLEAN or name == "by_value":
            switches.add(flag)
    options = parser.parse_args([word + "=true" * (word in switches) for word in words])

    is_export = options.input.suffix == ".nz"
    is_recorded = options.output == "-" or options.output.endswith(".nz")
    if is_export == is_recorded or options.output.endswith((".bag", ".mcap", ".db3")):
        parser.error(
            "a bag becomes a .nz, which nonzero convert reads, and a .nz a ROS 2 bag's folder"
        )
    for name in ("blobs", *LIST_STAGE, *SEARCH) if is_export else ("frame_id", *GEOMETRY):
        if getattr(options, name) and name != "preset_file":
            parser.error(
                f"{_flag(name)} acts only when the input is a {'bag' if is_export else '.nz'}"
            )
    given = {name: getattr(options, name) for name in _NAMES if getattr(options, name)}
    for name, values in given.items():
        if name != "classes" and len(set(values)) > 1:
            parser.error(f"{_flag(name)} is given twice; remove one")
        if name in SEARCH and not (options.blobs or "ids" in given):
            parser.error(f"{_flag(name)} needs --blobs")
    return options, {
        name: ",".join(given[name]) if name == "classes" else given[name][0] for name in given
    }


def main() -> int:
    options, settings = _parse(sys.argv[1:])
    warnings.showwarning = lambda message, *_: _say(message)
    try:
        (_export if options.input.suffix == ".nz" else _replay)(options, settings)
    except KeyboardInterrupt:
        return 130
    except Exception as error:  # A damaged bag raises whatever its decompressor or database does.
        _say(f"{options.input}: {error}")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
