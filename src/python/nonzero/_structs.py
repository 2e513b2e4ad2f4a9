"""The structs and constants of the C headers."""

from ctypes import POINTER, Structure, c_bool, c_char, c_double, c_float, c_int, c_size_t, c_ssize_t
from ctypes import c_char_p as text
from ctypes import c_int64 as i64
from ctypes import c_uint32 as u32
from ctypes import c_uint64 as u64
from ctypes import c_void_p as address
from typing import Any, List, Tuple

OK, ERROR_ARGUMENT, ERROR_LIMIT, ERROR_MEMORY = range(4)
ERROR_FILE = 7
SHAPE_ARRAY, SHAPE_ON_DEVICE, SHAPE_ORDINARY_MEMORY = 1, 2, 64
IMAGE_COPIED = 4
SETTING_NUMBER, SETTING_INTEGER, SETTING_BOOLEAN, SETTING_TEXT, SETTING_TABLE = 1, 2, 3, 5, 7
STAGE_COMPACTOR, STAGE_BLOBS, STAGE_GEOMETRY = 1, 2, 3
HINT_NONE, HINT_LEFT_GPU = range(2)
COORDS_NONE, COORDS_XY, COORDS_INDEX = range(3)
POINTS_TRUNCATED, POINTS_SIGNALS, POINTS_BOUND, POINTS_CLASSES = 1, 2, 4, 8
RECORD_POINTS, RECORD_BLOBS = 1, 2
RECORD_RESTART = 4
MAX_ITEM_ARRAYS = 8
PIECE_NONE, PIECE_RECORD, PIECE_END = range(3)
LEFT_UNKNOWN = 2**64 - 1
AUTO, TIME_NONE = -1, -(2**63)

SAMPLE_TYPES = ("", "uint8", "uint16", "int32", "float32")  # by nz_sample_type


def members(**types: Any) -> List[Tuple[str, Any]]:
    return list(types.items())


class Shape(Structure):
    _fields_ = members(format=text, width=u64, height=u64, flags=u32)


class Image(Structure):
    _fields_ = members(
        shape=Shape,
        planes=address * 4,
        strides=c_ssize_t * 4,
        step=c_ssize_t,
        flags=u32,
        stream=address,
        reserved=u64 * 3,
    )


class Setting(Structure):
    _fields_ = members(
        name=text,
        type=c_int,
        live=c_bool,
        minimum=c_double,
        maximum=c_double,
        choices=POINTER(text),
        default_text=text,
        placeholder=text,
        help=text,
        group=text,
        stage=c_int,
    )


class Counter(Structure):
    _fields_ = members(name=text, help=text, stage=c_int)


class BackendReport(Structure):
    _fields_ = members(
        uses_gpu=c_bool, lost_a_frame=c_bool, fallback=c_int, name=c_char * 160, cause=c_char * 1024
    )


class PlanItem(Structure):
    _fields_ = members(name=text, memory=text, count=u64, bytes_each=u64)


class Plan(Structure):
    _fields_ = members(
        backend=text, memory=text, total_bytes=u64, item_count=c_size_t, items=PlanItem * 32
    )


class Items(Structure):
    """An nz_points. An nz_blob_list is laid out alike, with its blobs in place of the values."""

    _fields_ = members(
        coords=address,
        values=address,
        count=u32,
        total=u32,
        width=u32,
        height=u32,
        sample_type=c_int,
        coords_type=c_int,
        flags=u32,
        bound=c_float,
        reserved=u64 * 2,
    )


class DevicePoints(Structure):
    _fields_ = members(
        coords=address,
        values=address,
        count=address,
        total=address,
        capacity=u32,
        bound=address,
        reserved=u64,
    )


class Stamp(Structure):
    _fields_ = members(frame=u64, time_ns=i64, duration_ns=i64, capture_ns=i64, reserved=u64 * 2)


class Record(Structure):
    _fields_ = members(kind=c_int, flags=u32, size=u64, stamp=Stamp, items=Items, reserved=u64 * 4)


class Field(Structure):
    _fields_ = members(name=text, type=text, offset=c_size_t)


class ItemArray(Structure):
    _fields_ = members(name=text, entries=address, entry_bytes=c_size_t, fields=address)


class Gap(Structure):
    _fields_ = members(offset=u64, size=u64, is_tail=c_bool, reason=c_char * 200)


class Piece(Structure):
    _fields_ = members(type=c_int, gap=Gap, record=Record, bytes=address)


class ArrayLayout(Structure):
    _fields_ = members(type=text, dimensions=u32, shape=i64 * 8, strides=i64 * 8)
