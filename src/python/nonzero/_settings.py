"""Keywords, by the library's table of settings."""

import difflib
import numbers
import os
from typing import Any, Dict, Iterable, Mapping, Optional, Tuple

import numpy as np

from . import _structs as c
from ._device import AnyArray, DeviceArray, as_array
from ._images import Layout
from ._library import Handle, lib, rows
from ._memory import DType, product


def _by_keyword(row_at: Any) -> Dict[str, Any]:
    return {row.name.decode().replace("-", "_"): row for row in rows(row_at)}


_COMPACTOR_ROWS = {
    name: row for name, row in _by_keyword(lib.nz_setting_at).items() if row.stage == 1
}
BLOB_ROWS = _by_keyword(lambda index: lib.nz_group_setting_at(b"blobs", index))
_ROWS = {**_COMPACTOR_ROWS, **BLOB_ROWS}
LIVE = tuple(name for name, row in _ROWS.items() if row.live)
TABLES = tuple(name for name, row in _ROWS.items() if row.type == c.SETTING_TABLE)
_INWARDS = {"min": 1.0, "max": -1.0}

Table = Tuple[c.Image, AnyArray]  # an image, and the array that it borrows


def c_name(name: str) -> bytes:
    return bytes(_ROWS[name].name)


def check_names(names: Iterable[str], allowed: Iterable[str]) -> None:
    for name in names:
        if name not in allowed:
            near = [] if name in _ROWS else difflib.get_close_matches(name, list(allowed), 1)
            remedy = f"did you mean '{near[0]}'?" if near else "it takes " + ", ".join(allowed)
            raise TypeError(f"'{name}' is not a setting of this call; {remedy}")


def _is_path(value: object) -> bool:
    return isinstance(value, (str, bytes, os.PathLike))


def _text(name: str, value: Any) -> bytes:
    if _is_path(value):
        text = os.fsencode(value)
        if b"\0" in text:
            raise ValueError(f"{name} is {value!r}, but may not hold a null character")
        return text
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if isinstance(value, bool):
        return b"true" if value else b"false"
    if isinstance(value, numbers.Integral):
        return str(int(value)).encode()
    if isinstance(value, numbers.Real):
        return (b"%d" if float(value).is_integer() else b"%r") % float(value)
    if isinstance(value, (tuple, list)) and _ROWS[name].type == c.SETTING_TEXT:
        separator = b":" if b":" in _ROWS[name].placeholder else b","
        return separator.join(_text(name, part) for part in value)
    raise TypeError(f"{name} is {value!r}, but must be {_ROWS[name].placeholder.decode()}")


def _load(name: str, path: str) -> Any:
    if not path.lower().endswith(".npy"):
        raise ValueError(
            f"{name} names {path!r}, but only .npy files are opened from Python; "
            f"load it yourself, and pass the array as {name}="
        )
    return np.load(path, allow_pickle=False)


def make_table(name: str, source: Any, frame: Layout, stretches_mask: bool) -> Table:
    array = as_array(_load(name, os.fsdecode(source)) if _is_path(source) else source)
    size = (frame.height, frame.width)
    if array.shape not in (size, frame.shape):
        needs = f"{name} has the shape {array.shape}, but needs {frame.shape} or {size}"
        if name != "mask" or not stretches_mask:
            raise ValueError(needs + (", or stretch_mask=True" if name == "mask" else ""))
        # A network's output often comes as a batch of one, with one channel.
        if len(array.shape) < 2 or product(array.shape[:-2]) != 1 or not product(array.shape):
            raise ValueError(f"{needs}, or to be one picture of any size, as (H, W)")
    if frame.is_empty:
        array = np.zeros((1, 1), frame.sample)
    format = frame.format if array.shape == frame.shape != size else None
    on_device = isinstance(array, DeviceArray)
    layout = Layout(array.shape, array.dtype, on_device, format, frame.colorimetry, name)
    if not isinstance(array, DeviceArray):
        needs_values = name != "mask" or format or array.dtype in (layout.sample, bool)
        if needs_values:
            return layout.host_image(array)
        return Layout(array.shape, bool, False).host_image(np.asarray(array != 0))
    array._wait()
    image = layout.image(array.pointer, array.strides)
    return (image, array) if image else make_table(name, array.copy(), frame, stretches_mask)


def _fit(bound: float, dtype: DType, inwards: float) -> float:
    with np.errstate(over="ignore"):
        typed = float(dtype.type(bound))
        nearest = np.float32(typed)
        if (float(nearest) - typed) * inwards < 0:
            nearest = np.nextafter(nearest, np.float32(inwards * np.inf))
    return float(nearest) if np.isfinite(nearest) else bound  # An infinite bound is no bound.


class Settings:
    """An nz_settings. Tables wait until the frame's layout is known."""

    def __init__(
        self,
        keywords: Mapping[str, Any],
        allowed: Iterable[str] = tuple(_COMPACTOR_ROWS),
        base: Optional["Settings"] = None,
    ) -> None:
        check_names(keywords, allowed)
        self.handle: Handle = Handle.create(
            lib.nz_settings_copy, lib.nz_settings_destroy, base.handle if base else None
        )
        self._sources = {name: keywords.get(name) for name in TABLES}
        for name, value in keywords.items():
            if name not in TABLES:
                self.set(name, value)

    def set(self, name: str, value: Any) -> None:
        text = None if value is None else _text(name, value)
        lib.nz_settings_set(self.handle, c_name(name), text)

    def text(self, name: str) -> str:
        return os.fsdecode(lib.nz_settings_get(self.handle, c_name(name)) or b"")

    def integer(self, name: str, automatic: int) -> int:
        number = int(lib.nz_settings_get_number(self.handle, c_name(name)))
        return automatic if number == c.AUTO else number

    def stretches_mask(self) -> bool:
        return bool(self.integer("stretch_mask", 0))

    def fit_bounds(self, dtype: DType) -> None:
        """Makes min and max select, in float32, just what they would in floats of `dtype`."""
        if dtype.kind != "f" or dtype.itemsize == 4 or self.text("reference") != "none":
            return
        asked = {name: float(self.text(name)) for name in _INWARDS if self.text(name)}
        fitted = {name: _fit(bound, dtype, _INWARDS[name]) for name, bound in asked.items()}
        if len(asked) == 2 and asked["min"] <= asked["max"] and fitted["min"] > fitted["max"]:
            raise ValueError(
                f"{dtype} is worked on as float32, which has no value from {asked['min']} to "
                f"{asked['max']}; widen min and max, or convert the array with astype('float32')"
            )
        for name, bound in fitted.items():
            self.set(name, bound)

    def attach_tables(self, frame: Layout) -> Dict[str, Table]:
        """Gives the library the tables of the keywords and the preset, which the caller keeps."""
        tables = {}
        for name in TABLES:
            source = self._sources.pop(name)
            if source is not None or self.text(name):
                source = self.text(name) if source is None else source
                tables[name] = make_table(name, source, frame, self.stretches_mask())
                lib.nz_settings_set_table(self.handle, c_name(name), tables[name][0])
        return tables
