"""Loads libnonzero, declares its functions, and turns their failures into exceptions."""

import ctypes
import itertools
import operator
import os
import sys
import threading
import warnings
from ctypes import POINTER, c_char_p, c_double, c_int, c_size_t, c_ssize_t, c_uint32, c_uint64
from ctypes import c_void_p as address
from typing import Any, Callable, Dict, Optional, Type

from . import _structs as c


class Error(RuntimeError):
    """CUDA is missing or has failed. Bad arguments raise ValueError or TypeError instead."""


def load(name: str) -> ctypes.CDLL:
    path = os.path.join(os.path.dirname(os.path.abspath(__file__)), name)
    if not os.path.exists(path):
        raise ImportError(f"{path} is missing; install nonzero with pip, which builds it")
    return ctypes.CDLL(path)


lib = load("libnonzero.so")

_EXCEPTIONS: Dict[int, Type[Exception]] = {
    c.ERROR_ARGUMENT: ValueError,
    c.ERROR_LIMIT: ValueError,
    c.ERROR_MEMORY: MemoryError,
    c.ERROR_FILE: OSError,
}


def last_error() -> str:
    return str(lib.nz_last_error().decode(errors="replace"))


def _raise_failure(status: int, _function: object, _arguments: object) -> None:
    if status != c.OK:
        raise _EXCEPTIONS.get(status, Error)(last_error())


def _declare(name: str, result: Any, *arguments: Any) -> None:
    function = getattr(lib, "nz_" + name)
    function.restype, function.argtypes = result, arguments


def _checked(name: str, *arguments: Any) -> None:
    _declare(name, c_int, *arguments)
    getattr(lib, "nz_" + name).errcheck = _raise_failure


_image, _points, _shape = POINTER(c.Image), POINTER(c.Items), POINTER(c.Shape)

_declare("last_error", c_char_p)
_declare("version", c_char_p)

_declare("setting_at", POINTER(c.Setting), c_size_t)
_checked("settings_copy", address, address)
_declare("settings_destroy", None, address)
_checked("settings_set", address, c_char_p, c_char_p)
_declare("settings_get", c_char_p, address, c_char_p)
_declare("settings_get_number", c_double, address, c_char_p)
_declare("settings_is_set", ctypes.c_bool, address, c_char_p)
_declare("settings_unmet_need", c_char_p, address, c_char_p)
_checked("settings_set_table", address, c_char_p, _image)

_record = POINTER(c.Record)
_checked("processor_create", address, c_int, address)
_declare("processor_destroy", None, address)
_checked("process", address, _image, POINTER(c.Stamp), POINTER(_record))
_checked("process_list", address, _record, POINTER(_record))
_checked("processor_label", address, address, c_uint32)
_checked("processor_update", address, address)
_checked("processor_set_table", address, c_char_p, _image)
_checked("processor_prepare", address, _shape)
_declare("processor_backend", None, address, POINTER(c.BackendReport))
for _owner in ("processor", "compactor"):
    _declare(_owner + "_restart", None, address)
    _declare(_owner + "_end_input", None, address)
    _declare(_owner + "_take_hint", c_int, address)
    _declare(_owner + "_counter", c_uint64, address, c_char_p)

_checked("plan_compactor", _shape, address, POINTER(c.Plan))
_checked("compactor_create", _shape, address, address)
_declare("compactor_destroy", None, address)
_checked("list_acquire", address, address)
_declare("list_release", None, address)
_declare("list_points", _points, address)
_checked("compact", address, _image, address)
_checked("compact_on_stream", address, _image, POINTER(c.DevicePoints), address)
_checked("compactor_update", address, address)
_checked("compactor_set_table", address, c_char_p, _image)
_declare("compactor_uses_gpu", ctypes.c_bool, address)
_declare("compactor_plan", POINTER(c.Plan), address)
_declare("compactor_backend", c_char_p, address)
_declare("compactor_fallback", c_char_p, address)
_declare("hint_text", c_char_p, c_int)
_declare("counter_at", POINTER(c.Counter), c_size_t)

_checked("device_array_create", c_char_p, c_uint32, address, address)
_checked("device_array_wrap", address, c_char_p, c_uint32, *[address] * 5)
_declare("device_array_release", None, address)
_declare("device_array_pointer", address, address)
_declare("device_array_layout", POINTER(c.ArrayLayout), address)
_checked("device_array_fill", address, c_double, address)
_checked("device_array_randomize", address, c_uint64, c_double, c_double, c_double, address)
_checked("device_array_copy", address, address, address)
_checked("device_array_write", address, address, c_size_t, address)
_checked("device_array_read", address, address, c_size_t, address)

_declare("record_size", c_uint64, _record)
_checked("record_write", _record, address, c_size_t)
_declare("record_arrays", c_size_t, _record, POINTER(c.ItemArray))
_checked("splitter_create", c_uint64, c_uint64, address)
_declare("splitter_destroy", None, address)
_declare("splitter_reserve", address, address, c_size_t)
_declare("splitter_commit", None, address, c_size_t)
_declare("splitter_next", None, address, c_uint64, POINTER(c.Piece))

_checked("plan_blobs", c_uint32, c_uint32, address, POINTER(c.Plan))
_checked("row_centroids", _points, address, address)
_checked("row_centroids_in_image", _image, address, address)

_checked("geometry_create", address, address)
_declare("geometry_destroy", None, address)
_declare("geometry_units", c_int, address)
_checked("geometry_cloud", address, c_int, _points, address, c_size_t, POINTER(ctypes.c_bool))
_checked("geometry_convert", address, c_int, _points, c_uint32, c_uint32, address, c_size_t)

Progress = ctypes.CFUNCTYPE(ctypes.c_bool, address, c_double)
for _kind in ("pairsum", "lattice"):
    _checked("plan_" + _kind, c_size_t, address, POINTER(c.Plan))
    _checked(_kind + "_create", c_size_t, address, address)
    _declare(_kind + "_destroy", None, address)
    _declare(_kind + "_fallback", c_char_p, address)
    _checked(_kind + "_set_points", address, address, c_int, c_size_t, c_uint32, c_ssize_t)
    _checked(_kind + "_set_list", address, _points)
_checked("pairsum_run", address, c_double, c_double, c_double, address, address, Progress, address)
_checked("lattice_run", address, address, c_int, c_size_t, c_double, address, Progress, address)


def by_keyword(entry_at: Callable[[int], Any]) -> Dict[str, Any]:
    """One of the library's tables, by its names with underscores for hyphens."""
    entries = itertools.takewhile(bool, map(entry_at, itertools.count()))
    return {entry[0].name.decode().replace("-", "_"): entry[0] for entry in entries}


def counters(read: Any, owner: "Handle", with_blobs: bool) -> Dict[str, int]:
    return {
        name: read(owner, counter.name)
        for name, counter in by_keyword(lib.nz_counter_at).items()
        if with_blobs or counter.stage == c.STAGE_COMPACTOR
    }


def warn(message: Any) -> None:
    """At the line that called into this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, stacklevel=level)


def warn_of_fallback(cause: bytes) -> None:
    warn(f"{cause.decode(errors='replace')}; {lib.nz_hint_text(c.HINT_LEFT_GPU).decode()}")


def whole(name: str, value: Any, least: int, most: int) -> int:
    """Checks an integer, which ctypes would let wrap."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}, but must be an integer") from None
    if not least <= number <= most:
        raise ValueError(f"{name} is {number}, but must be from {least} to {most}")
    return number


class Handle:
    """Owns a C object. It stands for the pointer in calls, which keeps it alive through them."""

    # Held here, since a module's names may be gone by the time its objects are.
    _process_id = staticmethod(os.getpid)
    _is_exiting = staticmethod(sys.is_finalizing)

    def __init__(self, destroy: Callable[[Any], None], pointer: int = 0) -> None:
        self._as_parameter_ = address(pointer)
        self._destroy = destroy
        self._creator = os.getpid()
        self._lock = threading.RLock()

    @classmethod
    def create(cls, create: Any, destroy: Any, *arguments: Any) -> "Handle":
        handle = cls(destroy)
        create(*arguments, ctypes.byref(handle._as_parameter_))
        return handle

    @property
    def pointer(self) -> Optional[int]:
        """Quicker to pass than the handle, which the caller must then hold through the call."""
        return self._as_parameter_.value

    def turn(self) -> Any:
        """The lock by which threads share it. Neither its workers nor CUDA survive fork()."""
        if self._creator != self._process_id():
            raise Error("a compactor or processor does not survive fork(); make it in the child")
        return self._lock

    def __del__(self) -> None:
        # At exit, other destructors may still read this memory, and the system frees it anyway.
        if self._as_parameter_ and not self._is_exiting() and self._creator == self._process_id():
            pointer = self._as_parameter_
            del self._as_parameter_
            self._destroy(pointer)
