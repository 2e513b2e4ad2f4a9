"""Descriptions of strided memory, on either side."""

import sys
from ctypes import addressof, c_char
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple, Optional, Sequence, Tuple

import numpy as np

from ._library import whole

if TYPE_CHECKING:
    HostArray = np.ndarray[Any, Any]
    DType = np.dtype[Any]
else:
    HostArray, DType = np.ndarray, np.dtype

Sizes = Tuple[int, ...]
_AnyBytes: Any = c_char * sys.maxsize


class Memory(NamedTuple):
    pointer: int
    dtype: DType
    shape: Sizes
    strides: Optional[Sizes] = None  # in bytes; None for C order
    owner: object = None  # keeps the memory alive


def as_shape(shape: Any) -> Sizes:
    lengths = shape if np.iterable(shape) else (shape,)
    return tuple(whole("a dimension", length, 0, 2**48) for length in lengths)


def product(lengths: Sequence[int]) -> int:
    result = 1
    for length in lengths:
        result *= length
    return result


def packed_strides(shape: Sizes, itemsize: int) -> Sizes:
    return tuple(itemsize * product(shape[axis + 1 :]) for axis in range(len(shape)))


def merged_stride(shape: Sizes, strides: Sizes, default: int) -> Optional[int]:
    """The one stride that walks these dimensions in C order, if there is one."""
    stride, items = default, 1
    for length, step in zip(reversed(shape), reversed(strides)):
        if length <= 1:
            continue
        if items == 1:
            stride = step
        elif step != stride * items:
            return None
        items *= length
    return stride


def address_of(array: HostArray) -> int:
    try:  # Several times as quick, but only for memory that is writable, packed and not empty.
        return addressof(c_char.from_buffer(array))  # type: ignore[arg-type, unused-ignore]
    except (TypeError, ValueError, BufferError):
        return int(array.__array_interface__["data"][0])


def packed_view(pointer: Optional[int], dtype: Any, shape: Sizes) -> HostArray:
    """An array over memory in C order, which holds no owner."""
    return np.ndarray(shape, dtype, _AnyBytes.from_address(pointer or 1))


def host_view(memory: Memory) -> HostArray:
    """An array over the memory, which holds its owner."""
    if not product(memory.shape):
        return np.empty(memory.shape, memory.dtype)
    interface = {
        "version": 3,
        "data": (memory.pointer, False),
        "typestr": memory.dtype.str,
        "descr": memory.dtype.descr,
        "shape": memory.shape,
        "strides": memory.strides,
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=memory.owner))
