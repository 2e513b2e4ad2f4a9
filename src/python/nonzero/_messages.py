"""ROS's Image, CameraInfo and PointCloud2, as rclpy or rosbags holds them. It imports neither."""

import array
import ctypes
import functools
from typing import Any, Dict, List, Optional, Tuple

import numpy as np

from . import _structs as c
from ._geometry import Geometry
from ._library import lib
from ._memory import DType, HostArray
from ._processor import Processor
from ._results import Blobs

# By the encoding in lower case: a sample's type, the samples in a pixel, and the library's format.
_ENCODINGS: Dict[str, Tuple[str, int, Optional[str]]] = {
    name: (sample, channels, format)
    for names, sample, channels, format in (
        ("mono8 8uc1", "u1", 1, None),
        ("mono16 16uc1", "u2", 1, None),
        ("8sc1", "i1", 1, None),
        ("16sc1", "i2", 1, None),
        ("32sc1", "i4", 1, None),
        ("32fc1", "f4", 1, None),
        ("64fc1", "f8", 1, None),
        ("rgb8", "u1", 3, "RGB"),
        ("bgr8 8uc3", "u1", 3, "BGR"),
        ("rgba8", "u1", 4, "RGBA"),
        ("bgra8 8uc4", "u1", 4, "BGRA"),
        ("rgb16", "u2", 3, "RGBA64_LE"),
        ("bgr16", "u2", 3, "BGRA64_LE"),
        ("rgba16", "u2", 4, "RGBA64_LE"),
        ("bgra16", "u2", 4, "BGRA64_LE"),
        ("yuv422 uyvy", "u1", 2, "UYVY"),
        ("yuv422_yuy2 yuyv", "u1", 2, "YUY2"),
        ("nv12", "u1", 1, "NV12"),
        ("nv21", "u1", 1, "NV21"),
        *((f"bayer_{order}8", "u1", 1, order) for order in ("rggb", "bggr", "gbrg", "grbg")),
        ("bayer_rggb16 bayer_bggr16 bayer_gbrg16 bayer_grbg16", "u2", 1, None),
    )
    for name in names.split()
}
DEPTH_SCALES = {"16uc1": 0.001, "32fc1": 1.0}  # REP 118
_LENSES = {
    "plumb_bob": "pinhole",
    "rational_polynomial": "pinhole",
    "equidistant": "fisheye",
    "fisheye": "fisheye",
}
_POINT = np.dtype([(name, "f4") for name in ("x", "y", "z", "intensity")])
_FIELD_TYPES = ("int8", "uint8", "int16", "uint16", "int32", "uint32", "float32", "float64")


def nanoseconds(stamp: Any) -> int:
    return int(stamp.sec) * 10**9 + int(stamp.nanosec)


def has_bounds(processor: Processor) -> bool:
    settings = processor.settings
    is_limited = np.isfinite([settings["min"], settings["max"]]).any()
    return bool(is_limited or settings["sigma"] or settings["min_map"] is not None)


def frame_of(image: Any, is_bounded: bool) -> Tuple[HostArray, Optional[str]]:
    """An Image's pixels, where they lie if possible, and their format."""
    if image.encoding.lower() not in _ENCODINGS:
        raise ValueError(f"the encoding {image.encoding!r} is none of {', '.join(_ENCODINGS)}")
    sample, channels, format = _ENCODINGS[image.encoding.lower()]
    dtype = np.dtype((">" if image.is_bigendian else "<") + sample)
    rows = image.height * 3 // 2 if format in ("NV12", "NV21") else image.height
    pixel = channels * dtype.itemsize
    if image.step < image.width * pixel or len(image.data) < rows * image.step:
        raise ValueError(
            f"a {image.width}x{image.height} {image.encoding} image cannot have a step of "
            f"{image.step} and {len(image.data)} bytes"
        )
    strides = image.step, pixel, dtype.itemsize
    frame: HostArray = np.ndarray((rows, image.width, channels), dtype, image.data, 0, strides)
    if (sample, channels) == ("u2", 3):  # The library has 16-bit colour only with alpha.
        frame = np.dstack([frame, np.full(frame.shape[:2], 65535, "u2")])
    if sample == "f4" and not is_bounded:  # A hole would be kept for not being 0 (REP 117).
        frame = np.where(np.isfinite(frame), frame, np.float32(0))
    return frame[..., 0] if channels == 1 else frame, format


def camera_of(info: Any, is_rectified: bool) -> Tuple[Dict[str, Any], Tuple[int, int]]:
    """A CameraInfo's geometry settings, none if it is not calibrated, and its images' size."""
    matrix = info.p.reshape(3, 4) if is_rectified and info.p[0] else info.k.reshape(3, 3)
    across, down, roi = info.binning_x or 1, info.binning_y or 1, info.roi
    size = (roi.width or info.width) // across, (roi.height or info.height) // down
    if not matrix[0, 0]:
        return {}, size
    if abs(matrix[0, 1] * matrix[1, 2]) > matrix[1, 1] > 0:
        raise ValueError(
            f"camera_info has a skew of {matrix[0, 1]:g}, which moves the top row by more than a "
            "pixel; calibrate with the skew fixed at 0"
        )
    centre = (matrix[0, 2] - roi.x_offset) / across, (matrix[1, 2] - roi.y_offset) / down
    settings: Dict[str, Any] = {"intrinsics": (matrix[0, 0] / across, matrix[1, 1] / down, *centre)}
    terms, lens = list(info.d), _LENSES.get(info.distortion_model)
    if is_rectified or not (any(terms) or lens == "fisheye"):
        return settings, size
    if not lens:
        raise ValueError(
            f"the distortion_model {info.distortion_model!r} is none of {', '.join(_LENSES)}"
        )
    most = 4 if lens == "fisheye" else 8
    terms = terms if any(terms[most:]) else terms[:most]
    return {**settings, "distortion": terms or None, "lens": lens}, size


@functools.lru_cache(None)
def _blob_type(own: DType) -> DType:
    renamed = [("pixel_" + name if name in ("x", "y") else name, kind) for name, kind in own.descr]  # type: ignore[misc]
    return np.dtype(_POINT.descr + renamed)


def fill_cloud(
    data: "array.array[int]", geometry: Geometry, items: c.Items, blobs: Optional[Blobs]
) -> Tuple[DType, bool]:
    """Lays a list out as nzrossink does. Gives an item's type, and whether none is NaN."""
    dtype = _POINT if blobs is None else _blob_type(blobs.values.dtype)
    size, is_dense = items.count * dtype.itemsize, ctypes.c_bool()
    data.frombytes(bytes(max(size - len(data), 0)))
    del data[size:]
    kind, start = c.RECORD_POINTS if blobs is None else c.RECORD_BLOBS, data.buffer_info()[0]
    lib.nz_geometry_cloud(geometry._handle, kind, items, start, dtype.itemsize, is_dense)
    if blobs:
        own = blobs.values
        np.ndarray(len(own), own.dtype, data, _POINT.itemsize, dtype.itemsize)[:] = own
    return dtype, is_dense.value


def fields_of(dtype: Any, point_field: Any) -> List[Any]:
    return [
        point_field(name=name, offset=offset, datatype=_FIELD_TYPES.index(kind.name) + 1, count=1)
        for name, (kind, offset) in dtype.fields.items()
    ]
