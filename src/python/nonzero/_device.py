"""Arrays in CUDA memory, and telling them from arrays on the host."""

from ctypes import c_int64
from typing import Any, Dict, Optional, Sequence, Tuple, Union

import numpy as np

from . import _dlpack
from ._library import Handle, lib, whole
from ._memory import (
    DType,
    HostArray,
    Memory,
    Sizes,
    address_of,
    as_shape,
    host_view,
    merged_stride,
    product,
)

ShapeLike = Union[int, Sequence[int]]
_TYPES = ("bool", "uint8", "uint16", "int32", "uint32", "float32", "float64")


def _type_name(dtype: Any) -> bytes:
    dtype = np.dtype(dtype)
    if dtype.name not in _TYPES or not dtype.isnative:
        raise TypeError(f"the type is {dtype}, but a device array is one of {', '.join(_TYPES)}")
    return str(dtype.name).encode()


def _int64s(numbers: Sequence[int]) -> Any:
    return (c_int64 * len(numbers))(*numbers)


class DeviceArray:
    """An array on CUDA device 0, with no mirror on the host. Its class methods make one."""

    _handle: Handle
    _memory: Memory
    _stream: Optional[int]  # on which the owner may have work queued
    _read_only: bool

    def __init__(self) -> None:
        raise TypeError("use DeviceArray.wrap, from_pointer, from_host, empty, full or random")

    @classmethod
    def _adopt(cls, handle: Handle, owner: object, stream: Optional[int]) -> "DeviceArray":
        layout = lib.nz_device_array_layout(handle).contents
        self = cls.__new__(cls)
        self._handle, self._stream, self._read_only = handle, stream, False
        self._memory = Memory(
            lib.nz_device_array_pointer(handle) or 0,
            np.dtype(layout.type.decode()),
            tuple(layout.shape[: layout.dimensions]),
            tuple(layout.strides[: layout.dimensions]),
            owner,
        )
        return self

    @classmethod
    def from_pointer(
        cls,
        pointer: int,
        shape: ShapeLike,
        dtype: Any,
        *,
        strides: Optional[Sequence[int]] = None,
        owner: object = None,
        stream: Optional[int] = None,
    ) -> "DeviceArray":
        """Uses memory in place. `owner` is kept alive with it, and work waits for `stream`."""
        shape = as_shape(shape)
        if strides is not None:
            strides = [whole("a stride", stride, -(2**48), 2**48) for stride in strides]
            if len(strides) != len(shape):
                raise ValueError(f"the strides are {strides}, but the shape is {shape}")
        if stream is not None:
            stream = whole("stream", stream, 0, 2**64 - 1) or _dlpack.LEGACY_STREAM
        handle = Handle.create(
            lib.nz_device_array_wrap,
            lib.nz_device_array_release,
            whole("pointer", pointer, 0, 2**64 - 1),
            _type_name(dtype),
            len(shape),
            _int64s(shape),
            None if strides is None else _int64s(strides),
            None,
            None,
        )
        return cls._adopt(handle, owner, stream)

    @classmethod
    def wrap(cls, source: Any) -> "DeviceArray":
        """Uses in place what has __cuda_array_interface__ or __dlpack__, or a DLPack capsule."""
        array = as_array(source)
        if not isinstance(array, DeviceArray):
            raise TypeError("the array is on the host; DeviceArray.from_host() copies it over")
        return array

    @classmethod
    def empty(cls, shape: ShapeLike, dtype: Any) -> "DeviceArray":
        """Allocates an array in C order, and leaves its items unset."""
        shape = as_shape(shape)
        description = _type_name(dtype), len(shape), _int64s(shape)
        create, release = lib.nz_device_array_create, lib.nz_device_array_release
        return cls._adopt(Handle.create(create, release, *description), None, None)

    @classmethod
    def full(cls, shape: ShapeLike, value: float, dtype: Any) -> "DeviceArray":
        """Allocates an array and sets every item, on the device."""
        array = cls.empty(shape, dtype)
        lib.nz_device_array_fill(array._handle, float(value), None)
        return array

    @classmethod
    def random(
        cls,
        shape: ShapeLike,
        dtype: Any,
        *,
        seed: int,
        low: float = 0,
        high: float = 1,
        density: float = 1,
    ) -> "DeviceArray":
        """About `density` of the items are uniform from `low` to `high` inclusive; the rest, 0."""
        seed = whole("seed", seed, 0, 2**64 - 1)
        array = cls.empty(shape, dtype)
        numbers = float(low), float(high), float(density)
        lib.nz_device_array_randomize(array._handle, seed, *numbers, None)
        return array

    @classmethod
    def from_host(cls, array: Any) -> "DeviceArray":
        """Copies a host array to the device."""
        items = np.asarray(array)
        items = items.astype(items.dtype.newbyteorder("="), order="C", copy=False)
        copy = cls.empty(items.shape, items.dtype)
        lib.nz_device_array_write(copy._handle, address_of(items), items.size, None)
        return copy

    @property
    def pointer(self) -> int:
        """The first item's address, valid while this array is alive."""
        return self._memory.pointer

    @property
    def dtype(self) -> DType:
        return self._memory.dtype

    @property
    def shape(self) -> Sizes:
        return self._memory.shape

    @property
    def strides(self) -> Sizes:
        """In bytes."""
        return self._memory.strides or ()

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return product(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def copy(self) -> "DeviceArray":
        """A copy on the device, in C order."""
        copy = self.empty(self.shape, self.dtype)
        self._copy_to(copy)
        return copy

    def to_host(self) -> HostArray:
        """A copy on the host."""
        source = self if self._is_packed() else self.copy()
        items = np.empty(self.shape, self.dtype)
        lib.nz_device_array_read(source._handle, address_of(items), items.size, source._queue)
        return items

    @property
    def _queue(self) -> Optional[int]:
        """The stream to work on."""
        return None if self._stream == _dlpack.LEGACY_STREAM else self._stream

    def _wait(self) -> None:
        lib.nz_device_array_read(self._handle, None, 0, self._queue)

    def _copy_to(self, target: "DeviceArray") -> None:
        lib.nz_device_array_copy(target._handle, self._handle, self._queue)

    def _is_packed(self) -> bool:
        size = self.dtype.itemsize
        return self.size == 0 or merged_stride(self.shape, self.strides, size) == size

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array of no dimensions has no length")
        return self.shape[0]

    def __getitem__(self, key: Any) -> "DeviceArray":
        """A view, by integers and slices."""
        parts = key if isinstance(key, tuple) else (key,)
        for part in parts:
            is_basic = isinstance(part, (int, np.integer, slice, type(None), type(...)))
            if not is_basic or isinstance(part, bool):
                raise TypeError(f"a device array takes integers and slices, not {type(part)}")
        # NumPy works out the view. Such an index, with an ellipsis, never reads an item.
        view = host_view(self._memory)[parts if ... in parts else (*parts, ...)]
        pointer = address_of(view) if view.size else 0
        array = self.from_pointer(
            pointer, view.shape, self.dtype, strides=view.strides, owner=self, stream=self._stream
        )
        array._read_only = self._read_only
        return array

    def __reduce__(self) -> Any:
        raise TypeError("a device array cannot be pickled or duplicated; use copy() or to_host()")

    def __array__(self, dtype: Any = None, copy: Optional[bool] = None) -> HostArray:
        raise TypeError("the array is on the device; to_host() copies it over")

    @property
    def __cuda_array_interface__(self) -> Dict[str, Any]:
        return {
            "version": 3,
            "data": (self.pointer if self.size else 0, self._read_only),
            "typestr": self.dtype.str,
            "shape": self.shape,
            "strides": None if self._is_packed() else self.strides,
            "stream": self._stream,
        }

    def __dlpack__(
        self,
        *,
        stream: Optional[int] = None,
        max_version: Optional[Tuple[int, int]] = None,
        dl_device: Optional[Tuple[int, int]] = None,
        copy: Optional[bool] = None,
    ) -> object:
        array = self.copy() if copy else self
        if array._stream is not None and stream not in (-1, array._stream):
            array._wait()
        return _dlpack.export(array._memory._replace(owner=array), _dlpack.CUDA, dl_device)

    def __dlpack_device__(self) -> Tuple[int, int]:
        return _dlpack.CUDA, 0

    def __repr__(self) -> str:
        return f"<nonzero.DeviceArray {self.shape} {self.dtype} at {self.pointer:#x}>"


AnyArray = Union[HostArray, DeviceArray]


def _from_interface(source: object, interface: Dict[str, Any]) -> DeviceArray:
    if interface.get("mask") is not None:
        raise TypeError("the array is masked; pass its data, and what to keep as mask=")
    pointer, read_only = interface["data"]
    array = DeviceArray.from_pointer(
        pointer or 0,
        interface["shape"],
        interface["typestr"],
        strides=interface.get("strides"),
        owner=source,
        stream=interface.get("stream", _dlpack.LEGACY_STREAM),
    )
    array._read_only = bool(read_only)
    return array


def _from_dlpack(source: object) -> AnyArray:
    memory, on_device = _dlpack.consume(source)
    if not on_device:
        return host_view(memory)
    pointer, dtype, shape, strides, owner = memory
    return DeviceArray.from_pointer(
        pointer, shape, dtype, strides=strides, owner=owner, stream=_dlpack.LEGACY_STREAM
    )


def as_array(source: Any) -> AnyArray:
    """Views an array of any kind where it lies."""
    if type(source) is np.ndarray or isinstance(source, DeviceArray):
        return source
    interface = getattr(source, "__cuda_array_interface__", None)
    has_dlpack = hasattr(source, "__dlpack__") and not isinstance(source, np.ndarray)
    # PyTorch's interface names no stream, whereas its DLPack waits for the right one.
    if interface is not None and ("stream" in interface or not has_dlpack):
        return _from_interface(source, interface)
    if has_dlpack or _dlpack.is_capsule(source):
        return _from_dlpack(source)
    if hasattr(source, "mask") and isinstance(source, np.ma.MaskedArray):
        raise TypeError("the array is masked; pass array.data, and mask=~array.mask")
    return np.asarray(source)


def on_host(array: AnyArray) -> HostArray:
    return array.to_host() if isinstance(array, DeviceArray) else array
