"""Keywords, by the library's table of settings."""

import difflib
import numbers
import os
from itertools import repeat
from typing import Any, Collection, Dict, Iterable, Mapping, Optional, Tuple

import numpy as np

from . import _structs as c
from ._library import Handle, by_keyword, lib
from ._memory import DType

SETTINGS = by_keyword(lib.nz_setting_at)


def _read_by(stage: int) -> Tuple[str, ...]:
    return tuple(name for name, setting in SETTINGS.items() if setting.stage == stage)


# Python lends no frames and keeps no records, and it lends lists only on the device.
_SLOTS = ("frame_slots", "list_slots", "record_reserve")
LIST_STAGE = tuple(name for name in _read_by(c.STAGE_COMPACTOR) if name not in _SLOTS)
SEARCH, GEOMETRY = _read_by(c.STAGE_BLOBS), _read_by(c.STAGE_GEOMETRY)
SHARED = ("capacity", "memory_limit", "preset_file")  # by the list and the search
LIVE = tuple(name for name in LIST_STAGE if SETTINGS[name].live)
TABLES = tuple(name for name in LIST_STAGE if SETTINGS[name].type == c.SETTING_TABLE)
_INWARDS = {"min": 1.0, "max": -1.0}


def c_name(name: str) -> bytes:
    return bytes(SETTINGS[name].name)


def check_names(names: Iterable[str], allowed: Collection[str]) -> None:
    for name in names:
        if name not in allowed:
            near = [] if name in SETTINGS else difflib.get_close_matches(name, list(allowed), 1)
            remedy = f"did you mean '{near[0]}'?" if near else "it takes " + ", ".join(allowed)
            raise TypeError(f"'{name}' is not a setting of this call; {remedy}")


def _class_text(name: Any, bounds: Any) -> str:
    if not isinstance(bounds, str):
        bounds = "/".join(_text("hue", pair).decode() for pair in bounds)
    text = bounds if name is None else f"{name}={bounds}"
    if "," in text:
        raise ValueError(f"the class {text!r} has a comma; give each class as an item of its own")
    return text


def _classes_text(classes: Any) -> str:
    """Of a list of ranges, or a dict of them by name. A range is text, or three pairs."""
    try:  # A set would number them at random, and it has no slices.
        named = classes.items() if isinstance(classes, Mapping) else zip(repeat(None), classes[:])
        return ",".join(_class_text(name, bounds) for name, bounds in named)
    except TypeError:
        raise TypeError(
            f"classes is {classes!r}, but must be text, or a list or dict of ranges such as "
            "((5, 15), (130, 255), (120, 255))"
        ) from None


def _text(name: str, value: Any) -> bytes:
    setting = SETTINGS[name]
    if name == "classes" and not isinstance(value, (str, bytes)):
        value = _classes_text(value)
    if isinstance(value, (str, bytes, os.PathLike)):
        value = "bt601-full" if (name, value) == ("colorimetry", "jpeg") else value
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
    # They may nest, since OpenCV gives a distortion as (1, 5).
    if isinstance(value, (tuple, list)) and setting.type == c.SETTING_TEXT:
        separator = b":" if b":" in setting.placeholder else b","
        return separator.join(_text(name, part) for part in value)
    raise TypeError(f"{name} is {value!r}, but must be {setting.placeholder.decode()}")


def _fit(bound: float, dtype: DType, inwards: float) -> float:
    with np.errstate(over="ignore"):
        typed = float(dtype.type(bound))
        nearest = np.float32(typed)
        if (float(nearest) - typed) * inwards < 0:
            nearest = np.nextafter(nearest, np.float32(inwards * np.inf))
    return float(nearest) if np.isfinite(nearest) else bound  # An infinite bound is no bound.


class Settings:
    """An nz_settings, with `keywords` over any `base`. Its user gives it the pixels of tables."""

    def __init__(
        self,
        keywords: Mapping[str, Any],
        allowed: Collection[str] = LIST_STAGE,
        base: Optional["Settings"] = None,
    ) -> None:
        check_names(keywords, allowed)
        self.handle: Handle = Handle.create(
            lib.nz_settings_copy, lib.nz_settings_destroy, base.handle if base else None
        )
        self._given_tables = {name: keywords.get(name) for name in TABLES}
        for name, value in keywords.items():
            if name not in TABLES:
                self.set(name, value)

    def set(self, name: str, value: Any) -> None:
        text = None if value is None else _text(name, value)
        lib.nz_settings_set(self.handle, c_name(name), text)

    def set_table(self, name: str, table: Optional[Tuple[c.Image, object]]) -> None:
        lib.nz_settings_set_table(self.handle, c_name(name), table[0] if table else None)

    def check_effect(self, names: Iterable[str]) -> None:
        """Refuses a keyword that cannot act beside the other settings, tables included."""
        for name in names:
            need = lib.nz_settings_unmet_need(self.handle, c_name(name))
            if need:
                raise ValueError(f"{name}={self.text(name)} needs {need.decode()}")

    def text(self, name: str) -> str:
        return os.fsdecode(lib.nz_settings_get(self.handle, c_name(name)) or b"")

    def integer(self, name: str, automatic: int) -> int:
        number = int(lib.nz_settings_get_number(self.handle, c_name(name)))
        return automatic if number == c.AUTO else number

    def value(self, name: str) -> Any:
        """A number or a truth value if it is one, and otherwise its text, or None."""
        types = {c.SETTING_NUMBER: float, c.SETTING_INTEGER: int, c.SETTING_BOOLEAN: bool}
        kind, text = types.get(SETTINGS[name].type), self.text(name)
        if kind is None or text in ("", "auto"):
            return text or None
        return kind(lib.nz_settings_get_number(self.handle, c_name(name)))

    def take_table_sources(self) -> Dict[str, Any]:
        """For each table: its keyword's value, or else the preset's path, or else None."""
        given, self._given_tables = self._given_tables, {}
        return {name: self.value(name) if given[name] is None else given[name] for name in TABLES}

    def fitted_to(self, dtype: Optional[DType]) -> "Settings":
        """With min and max that select, in float32, just what these would in floats of `dtype`."""
        if (
            dtype is None
            or dtype.kind != "f"
            or dtype.itemsize == 4
            or self.text("reference") != "none"
        ):
            return self
        asked = {name: self.value(name) for name in _INWARDS}
        fitted = {name: _fit(bound, dtype, _INWARDS[name]) for name, bound in asked.items()}
        if asked["min"] <= asked["max"] and fitted["min"] > fitted["max"]:
            raise ValueError(
                f"{dtype} is worked on as float32, which has no value from {asked['min']} to "
                f"{asked['max']}; widen min and max, or convert the array with astype('float32')"
            )
        return Settings(fitted, base=self)
