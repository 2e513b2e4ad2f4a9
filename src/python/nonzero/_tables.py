"""Masks, maps and backgrounds, from arrays and files."""

import os
from typing import Any, Optional, Tuple

import numpy as np

from . import _structs as c
from ._device import AnyArray, DeviceArray, as_array
from ._images import Layout, stacks_chroma
from ._memory import product

Table = Tuple[c.Image, AnyArray]  # an image, and the array that it borrows


def _load(name: str, source: Any) -> AnyArray:
    if not isinstance(source, (str, bytes, os.PathLike)):
        return as_array(source)
    path = os.fsdecode(source)
    if not path.lower().endswith(".npy"):
        raise ValueError(
            f"{name} names {path!r}, but only .npy files are opened from Python; "
            f"load it yourself, and pass the array as {name}="
        )
    return as_array(np.load(path, allow_pickle=False))


def _is_one_picture(array: AnyArray) -> bool:
    """A network's output often comes as a batch of one, with one channel."""
    return array.ndim >= 2 and product(array.shape[:-2]) == 1 and array.size > 0


def _view(name: str, array: AnyArray, format: Optional[str]) -> Table:
    on_device = isinstance(array, DeviceArray)
    layout = Layout(array.shape, array.dtype, on_device, format, name)
    if isinstance(array, DeviceArray):
        array._wait()
    elif name == "mask" and not format and array.dtype not in (layout.sample, bool):
        return _view(name, np.asarray(array != 0), None)
    image, borrowed = layout.view(array)
    image.stream = None  # The table may outlast it.
    return image, borrowed


def array_table(name: str, source: Any, frame: Layout, stretches_mask: bool) -> Table:
    """For a compactor, whose arrays have this layout."""
    array, size = _load(name, source), (frame.height, frame.width)
    if array.shape not in (size, frame.shape):
        needs = f"{name} has the shape {array.shape}, but needs {frame.shape} or {size}"
        if name != "mask" or not stretches_mask:
            raise ValueError(needs + (", or stretch_mask=True" if name == "mask" else ""))
        if not _is_one_picture(array):
            raise ValueError(f"{needs}, or to be one picture of any size, as (H, W)")
    if frame.is_empty:
        array = np.zeros((1, 1), frame.sample)
    format = frame.format if array.shape == frame.shape != size else None
    return _view(name, array, format)


def frame_table(name: str, source: Any, format: Optional[str]) -> Optional[Table]:
    """For a processor. Each new plan reads it again, so a table on the host is copied."""
    if source is None:
        return None
    array = _load(name, source)
    is_background = name == "reference_image" and (array.ndim == 3 or stacks_chroma(format))
    if _is_one_picture(array) and not (is_background and format):
        format = None
    elif not format or not array.size:
        raise ValueError(
            f"{name} has the shape {array.shape}, but must be (H, W) or in the processor's format"
        )
    if not isinstance(array, DeviceArray):
        array = array.copy()
        array.flags.writeable = False
    return _view(name, array, format)
