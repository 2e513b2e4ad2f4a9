"""The structs and constants of the C headers."""

from ctypes import (
    POINTER,
    Structure,
    Union,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_int64,
    c_size_t,
    c_ssize_t,
    c_uint32,
    c_uint64,
    c_void_p,
)

OK, ERROR_ARGUMENT, ERROR_LIMIT, ERROR_MEMORY = range(4)
ERROR_FILE = 7
SHAPE_ARRAY, SHAPE_ON_DEVICE, SHAPE_FULL_RANGE, SHAPE_BT709, SHAPE_BT2020 = 1, 2, 4, 8, 16
SETTING_INTEGER, SETTING_TEXT, SETTING_TABLE = 2, 5, 7
COORDS_NONE, COORDS_XY, COORDS_INDEX = range(3)
POINTS_TRUNCATED, POINTS_SIGNALS, POINTS_BOUND, POINTS_CLASSES = 1, 2, 4, 8
RECORD_BLOBS = 2
BLOB_SHAPE_BYTES = 64
PIECE_NONE, PIECE_RECORD, PIECE_END = range(3)
LEFT_UNKNOWN = 2**64 - 1
AUTO, TIME_NONE = -1, -(2**63)

SAMPLE_TYPES = ("", "uint8", "uint16", "int32", "float32")  # by nz_sample_type


class Shape(Structure):
    _fields_ = (
        ("format", c_char_p),
        ("width", c_uint64),
        ("height", c_uint64),
        ("flags", c_uint32),
    )


class Image(Structure):
    _fields_ = (
        ("shape", Shape),
        ("planes", c_void_p * 4),
        ("strides", c_ssize_t * 4),
        ("step", c_ssize_t),
        ("flags", c_uint32),
        ("reserved", c_uint64 * 4),
    )


class Setting(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("type", c_int),
        ("live", c_bool),
        ("minimum", c_double),
        ("maximum", c_double),
        ("choices", POINTER(c_char_p)),
        ("default_text", c_char_p),
        ("placeholder", c_char_p),
        ("help", c_char_p),
        ("group", c_char_p),
        ("stage", c_int),
    )


class PlanItem(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("memory", c_char_p),
        ("count", c_uint64),
        ("bytes_each", c_uint64),
    )


class Plan(Structure):
    _fields_ = (
        ("backend", c_char_p),
        ("memory", c_char_p),
        ("total_bytes", c_uint64),
        ("item_count", c_size_t),
        ("items", PlanItem * 32),
    )


class Points(Structure):
    _fields_ = (
        ("coords", c_void_p),
        ("values", c_void_p),
        ("count", c_uint32),
        ("total", c_uint32),
        ("width", c_uint32),
        ("height", c_uint32),
        ("sample_type", c_int),
        ("coords_type", c_int),
        ("flags", c_uint32),
        ("bound", c_float),
        ("reserved", c_uint64 * 2),
    )


class BlobList(Structure):
    _fields_ = (
        ("classes", c_void_p),
        ("items", c_void_p),
        ("count", c_uint32),
        ("total", c_uint32),
        ("width", c_uint32),
        ("height", c_uint32),
        ("sample_type", c_int),
        ("reserved", c_uint32),
        ("flags", c_uint32),
        ("bound", c_float),
        ("shapes", c_void_p),
        ("ids", c_void_p),
    )


class AnyList(Union):
    _fields_ = (("points", Points), ("blobs", BlobList))


class DevicePoints(Structure):
    _fields_ = (
        ("coords", c_void_p),
        ("values", c_void_p),
        ("count", c_void_p),
        ("total", c_void_p),
        ("capacity", c_uint32),
        ("bound", c_void_p),
        ("reserved", c_uint64),
    )


class Record(Structure):
    _anonymous_ = ("list",)
    _fields_ = (
        ("kind", c_int),
        ("flags", c_uint32),
        ("size", c_uint64),
        ("frame", c_uint64),
        ("time_ns", c_int64),
        ("duration_ns", c_int64),
        ("capture_ns", c_int64),
        ("stamp_reserved", c_uint64 * 2),
        ("list", AnyList),
        ("reserved", c_uint64 * 4),
    )


class Field(Structure):
    _fields_ = (("name", c_char_p), ("type", c_char_p), ("offset", c_size_t))


class Kind(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("media_type", c_char_p),
        ("item_bytes", c_size_t),
        ("fields", POINTER(Field)),
        ("shape_fields", POINTER(Field)),
    )


class Gap(Structure):
    _fields_ = (
        ("offset", c_uint64),
        ("size", c_uint64),
        ("is_tail", c_bool),
        ("reason", c_char * 200),
    )


class Piece(Structure):
    _fields_ = (("type", c_int), ("gap", Gap), ("record", Record), ("bytes", c_void_p))


class ArrayLayout(Structure):
    _fields_ = (
        ("type", c_char_p),
        ("dimensions", c_uint32),
        ("shape", c_int64 * 8),
        ("strides", c_int64 * 8),
    )
