"""From pixels to the camera's frame."""

import os
from ctypes import addressof, c_int, c_size_t, c_uint32, c_void_p
from typing import Any, Optional, Tuple, Union

import numpy as np

from . import _structs as c
from ._library import Handle, _checked, _declare, lib, rows
from ._memory import HostArray, address_of
from ._results import Blobs, Points
from ._settings import Settings, check_names

_checked("geometry_create", c_void_p, c_void_p)
_declare("geometry_destroy", None, c_void_p)
_declare("geometry_units", c_int, c_void_p)
_checked("geometry_convert", c_void_p, c_int, c_void_p, c_uint32, c_uint32, c_void_p, c_size_t)

_ROWS = {
    row.name.decode().replace("-", "_"): row
    for row in rows(lambda index: lib.nz_group_setting_at(b"geometry", index))
}
_UNITS = {1: "pixels", 2: "bearings", 3: "metres"}
_RECORD_POINTS = 1


def _text(name: str, value: Any) -> bytes:
    """Arrays may have any shape, since OpenCV gives a distortion as (1, 5)."""
    if isinstance(value, (str, bytes)):
        text = os.fsencode(value)
        if b"\0" not in text:
            return text
    else:
        numbers = np.ravel(value)
        if numbers.dtype.kind in "iuf":
            return ",".join(repr(float(number)) for number in numbers).encode()
    raise TypeError(f"{name} is {value!r}, but must be {_ROWS[name].placeholder.decode()}")


def _view(items: object) -> Tuple[int, Union[c.Points, c.BlobList], object]:
    """The kind of a list, its struct, and what that borrows."""
    if isinstance(items, (Points, Blobs)):
        view, borrowed = items._as_list()
        return c.RECORD_BLOBS if isinstance(items, Blobs) else _RECORD_POINTS, view, borrowed
    raise TypeError(
        f"the items are a {type(items).__name__}, but must be Points or Blobs; "
        "compact an image first"
    )


def _check_room(out: object, count: int) -> None:
    if not isinstance(out, np.ndarray) or out.dtype != np.dtype("float32"):
        raise TypeError("out must be a NumPy array of float32")
    if out.ndim != 2 or out.shape[1] != 3 or len(out) < count:
        raise ValueError(f"out is {out.shape}, but must be (N, 3) with N at least {count}")
    has_rows = out.size == 0 or (out.strides[1] == out.itemsize and out.strides[0] >= 12)
    if not has_rows or not out.flags.writeable:
        raise ValueError("out must be writable, with the three numbers of a row side by side")


class Geometry:
    """A camera's `intrinsics`, `distortion` and `depth_scale`, as keywords or a `preset_file`."""

    def __init__(self, **settings: Any) -> None:
        check_names(settings, [*_ROWS, "preset_file"])
        chosen = Settings({"preset_file": settings.pop("preset_file", None)})
        for name, value in settings.items():
            if value is not None:
                lib.nz_settings_set(chosen.handle, _ROWS[name].name, _text(name, value))
        self._handle = Handle.create(lib.nz_geometry_create, lib.nz_geometry_destroy, chosen.handle)

    @property
    def units(self) -> str:
        """It is "metres", "bearings" with no `depth_scale`, or "pixels" with no `intrinsics`."""
        return _UNITS[lib.nz_geometry_units(self._handle)]

    def convert(self, items: Union[Points, Blobs], *, out: Optional[HostArray] = None) -> HostArray:
        """An (N, 3) float32 array on the host: x right, y down and z forward.

        With `out`, the result is the first N rows of that array. A row is NaN if its depth is not
        finite and above 0, or if the lens sends no ray to its pixel.
        """
        kind, view, _borrowed = _view(items)
        if out is None:
            out = np.empty((view.count, 3), "float32")
        _check_room(out, view.count)
        stride = out.strides[0] if view.count else 0
        lib.nz_geometry_convert(
            self._handle, kind, addressof(view), 0, view.count, address_of(out), stride
        )
        return out[: view.count]

    def __repr__(self) -> str:
        return f"<nonzero.Geometry in {self.units}>"
