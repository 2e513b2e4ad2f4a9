"""Lists of points and of blobs, and their records."""

import ctypes
import functools
import itertools
from typing import Any, Dict, Iterator, Optional, Tuple

import numpy as np

from . import _dlpack
from . import _structs as c
from ._device import AnyArray, DeviceArray, on_host
from ._images import SAMPLE_TYPES, exactly, sample_type
from ._library import lib, warn
from ._memory import DType, HostArray, Memory, Sizes, address_of, packed_view


@functools.lru_cache(None)
def _entry_type(fields: int) -> DType:
    """From a table of nz_field. The library's structs have no gaps between their fields."""
    table: Any = ctypes.cast(fields, ctypes.POINTER(c.Field))
    named = itertools.takewhile(lambda field: field.name, table)
    in_memory = sorted(named, key=lambda field: field.offset)
    return np.dtype([(field.name.decode(), field.type.decode()) for field in in_memory])


@functools.lru_cache(None)
def _joined(*types: DType) -> DType:
    return np.dtype([field for dtype in types for field in dtype.descr])


class _List:
    """What points and blobs both know of their frame."""

    values: Any

    def __init__(self, header: c.Items) -> None:
        self.total: int = header.total
        """How many there were, whether or not they fitted."""
        self.truncated: bool = bool(header.flags & c.POINTS_TRUNCATED)
        self.width: int = header.width
        self.height: int = header.height
        self.bound: Optional[float] = header.bound if header.flags & c.POINTS_BOUND else None
        """The lower bound that `sigma` set for this frame, or `min` if that was higher."""
        self.signals: bool = bool(header.flags & c.POINTS_SIGNALS)
        """Whether the values are differences from a reference."""
        self.classes: bool = bool(header.flags & c.POINTS_CLASSES)
        """Whether the values are the numbers of colour classes."""

    def __len__(self) -> int:
        return len(self.values)

    def _header(self) -> c.Items:
        flags = self.truncated * c.POINTS_TRUNCATED | self.signals * c.POINTS_SIGNALS
        flags |= self.classes * c.POINTS_CLASSES
        return c.Items(
            count=len(self),
            total=self.total,
            width=self.width,
            height=self.height,
            flags=flags | (self.bound is not None) * c.POINTS_BOUND,
            bound=self.bound or 0,
        )

    def _warn_if_truncated(self) -> None:
        """For a result that cannot say so itself."""
        if self.truncated:
            warn(f"the result is of a truncated list, {self!r}; raise capacity or max_blobs")

    def _describe(self, items: str) -> str:
        of = f" of {self.total} (truncated)" if self.truncated else ""
        size = f"{self.width}x{self.height}"
        return f"<nonzero.{type(self).__name__}: {len(self)}{of} {items} in {size}>"


class Points(_List):
    """The kept samples, in C order, on the input's side. As an array, it is its `values`."""

    def __init__(self, header: c.Items, values: AnyArray, coords: Optional[AnyArray]) -> None:
        super().__init__(header)
        self.values: Any = values
        """A NumPy array, or a DeviceArray."""
        self.coords: Any = coords
        """Likewise: (N, 2) uint16 for coords="xy", (N,) uint32 for "index", or None."""

    @property
    def x(self) -> Any:
        return self._xy()[:, 0]

    @property
    def y(self) -> Any:
        return self._xy()[:, 1]

    def to_host(self) -> "Points":
        """These points in NumPy arrays, copied only if they are on the device."""
        if not isinstance(self.values, DeviceArray):
            return self
        coords = None if self.coords is None else on_host(self.coords)
        return Points(self._header(), on_host(self.values), coords)

    def _xy(self) -> Any:
        if self.coords is None or self.coords.ndim != 2:
            raise AttributeError("these points have no x and y; compact with coords='xy'")
        return self.coords

    def _as_list(self) -> Tuple[c.Items, object]:
        """An nz_points on the host, and what it borrows."""
        points, header = self.to_host(), self._header()
        if points.coords is None:
            raise ValueError("these points have no coordinates; compact with coords='xy'")
        values = np.ascontiguousarray(exactly(points.values, sample_type(self.values.dtype, False)))
        header.coords_type = c.COORDS_XY if points.coords.ndim == 2 else c.COORDS_INDEX
        dtype, shape = coords_layout(header)
        coords = np.ascontiguousarray(exactly(points.coords, dtype, "coords"))
        if coords.shape != shape:
            raise ValueError(f"there are {len(self)} values, but coords is {coords.shape}")
        header.coords, header.values = address_of(coords), address_of(values)
        header.sample_type = SAMPLE_TYPES[values.dtype]
        return header, (coords, values)

    def __array__(self, dtype: Any = None, copy: Optional[bool] = None) -> HostArray:
        values = np.asarray(self.values, dtype)
        return values.copy() if copy else values

    @property
    def __cuda_array_interface__(self) -> Dict[str, Any]:
        return dict(self.values.__cuda_array_interface__)

    def __dlpack__(
        self,
        *,
        stream: Optional[int] = None,
        max_version: Optional[Tuple[int, int]] = None,
        dl_device: Optional[Tuple[int, int]] = None,
        copy: Optional[bool] = None,
    ) -> object:
        values = self.values.copy() if copy else self.values
        if isinstance(values, DeviceArray):
            return values.__dlpack__(stream=stream, dl_device=dl_device)
        memory = Memory(address_of(values), values.dtype, values.shape, values.strides, values)
        return _dlpack.export(memory, _dlpack.CPU, dl_device)

    def __dlpack_device__(self) -> Tuple[int, int]:
        return _dlpack.CUDA if isinstance(self.values, DeviceArray) else _dlpack.CPU, 0

    def __repr__(self) -> str:
        return self._describe(str(self.values.dtype))


class Blobs(_List):
    """Connected groups, in the order that `order` sets. It indexes as its `values` do."""

    def __init__(self, record: c.Record) -> None:
        super().__init__(record.items)
        arrays, count = (c.ItemArray * c.MAX_ITEM_ARRAYS)(), record.items.count
        types, parts = [], []
        for array in arrays[: lib.nz_record_arrays(record, arrays)]:
            types.append(_entry_type(array.fields))
            entries = packed_view(array.entries, "uint8", (count, array.entry_bytes))
            parts.append(entries[:, : types[-1].itemsize])
        self._plain_type = types[0]
        self.values: HostArray = np.concatenate(parts, axis=1).reshape(-1).view(_joined(*types))
        """x, y, plain_x, plain_y, sum, peak, area, left, top, right, bottom, peak_x, peak_y.

        With `shapes`, then angle, major, minor, and the extreme pixels from left_x on. With
        `by_value` or classes, then class. With `ids`, then id, age, vx and vy.
        """
        self.labels: Optional[HostArray] = None
        """If they were asked for, the index of each point's blob, or -1 if that was left out."""

    def _as_list(self) -> Tuple[c.Items, object]:
        """An nz_blob_list of plain blobs, and what it borrows."""
        items = np.empty(len(self), self._plain_type)
        for name in self._plain_type.names or ():
            items[name] = self.values[name]
        header = self._header()
        header.values = address_of(items)
        return header, items

    def __getitem__(self, key: Any) -> Any:
        return self.values[key]

    def __iter__(self) -> Iterator[Any]:
        yield from self.values

    def __array__(self, dtype: Any = None, copy: Optional[bool] = None) -> HostArray:
        return np.array(self.values, dtype)

    def __repr__(self) -> str:
        return self._describe("blobs")


class Record:
    """One frame's `points` or `blobs`; the other is None, as is a time that was not known."""

    def __init__(self, record: c.Record, dtype: Optional[DType] = None) -> None:
        def time(nanoseconds: int) -> Optional[int]:
            return None if nanoseconds == c.TIME_NONE else nanoseconds

        stamp, has_blobs = record.stamp, record.kind == c.RECORD_BLOBS
        self.frame: int = stamp.frame
        self.time_ns: Optional[int] = time(stamp.time_ns)
        self.duration_ns: Optional[int] = time(stamp.duration_ns)
        self.capture_ns: Optional[int] = time(stamp.capture_ns)
        self.restart: bool = bool(record.flags & c.RECORD_RESTART)
        """Whether the frame does not follow from the last, as after a seek."""
        self.points: Optional[Points] = None if has_blobs else copy_points(record.items, dtype)
        self.blobs: Optional[Blobs] = Blobs(record) if has_blobs else None

    def __repr__(self) -> str:
        items = self.blobs if self.points is None else self.points
        return f"<nonzero.Record of frame {self.frame}: {items}>"


def coords_layout(header: c.Items) -> Tuple[DType, Sizes]:
    if header.coords_type == c.COORDS_XY:
        return np.dtype("uint16"), (header.count, 2)
    return np.dtype("uint32"), (header.count,)


def copy_points(header: c.Items, dtype: Optional[DType] = None) -> Points:
    """Copies a list on the host into arrays of its exact size, which nothing else can touch."""
    sample = np.dtype(c.SAMPLE_TYPES[header.sample_type])
    values = packed_view(header.values, sample, (header.count,))
    coords = None
    if header.coords_type != c.COORDS_NONE:
        coords = packed_view(header.coords, *coords_layout(header)).copy()
    keeps_type = dtype is None or header.flags & c.POINTS_SIGNALS
    return Points(header, values.astype(sample if keeps_type else dtype), coords)
