"""From pixels to the camera's frame."""

from typing import Any, Optional, Union

import numpy as np

from . import _structs as c
from ._library import Handle, lib
from ._memory import HostArray, address_of
from ._results import Blobs, Points
from ._settings import GEOMETRY, Settings

_UNITS = {1: "pixels", 2: "bearings", 3: "metres"}


def _check_room(out: object, count: int) -> None:
    if not isinstance(out, np.ndarray) or out.dtype != np.dtype("float32"):
        raise TypeError("out must be a NumPy array of float32")
    if out.ndim != 2 or out.shape[1] != 3 or len(out) < count:
        raise ValueError(f"out is {out.shape}, but must be (N, 3) with N at least {count}")
    is_packed = out.size == 0 or (out.strides[1] == out.itemsize and out.strides[0] >= 12)
    if not is_packed or not out.flags.writeable:
        raise ValueError("out must be writable, with the three numbers of an item side by side")


class Geometry:
    """From `calibration`, or `intrinsics`, `distortion` and `lens`; `depth_scale`; or a preset."""

    def __init__(self, **settings: Any) -> None:
        chosen = Settings(settings, (*GEOMETRY, "preset_file"))
        self._handle = Handle.create(lib.nz_geometry_create, lib.nz_geometry_destroy, chosen.handle)

    @property
    def units(self) -> str:
        """It is "metres", "bearings" with no `depth_scale`, or "pixels" with no `intrinsics`."""
        return _UNITS[lib.nz_geometry_units(self._handle)]

    def convert(self, items: Union[Points, Blobs], *, out: Optional[HostArray] = None) -> HostArray:
        """An (N, 3) float32 array on the host: x right, y down and z forward.

        With `out`, the result is the start of that array. An item is NaN if its depth is not
        finite and above 0, or if the lens sends no ray to its pixel.
        """
        if not isinstance(items, (Points, Blobs)):
            raise TypeError(
                f"the items are a {type(items).__name__}, but must be Points or Blobs; "
                "compact an image first"
            )
        kind = c.RECORD_BLOBS if isinstance(items, Blobs) else c.RECORD_POINTS
        view, _borrowed = items._as_list()
        if out is None:
            out = np.empty((view.count, 3), "float32")
        _check_room(out, view.count)
        stride = out.strides[0] if view.count else 0
        lib.nz_geometry_convert(self._handle, kind, view, 0, view.count, address_of(out), stride)
        return out[: view.count]

    def __repr__(self) -> str:
        return f"<nonzero.Geometry in {self.units}>"
