"""Lists of points and of blobs."""

import itertools
from typing import Any, Dict, Iterator, Optional, Tuple, Union

import numpy as np

from . import _dlpack
from . import _structs as c
from ._device import AnyArray, DeviceArray, on_host
from ._images import exactly, sample_type
from ._library import lib
from ._memory import DType, HostArray, Memory, Sizes, address_of, host_view


def _item_type(table: Any) -> DType:
    """From the library's table. Its structs have no gaps between their fields."""
    fields = itertools.takewhile(lambda field: field.name, table)
    in_memory = sorted(fields, key=lambda field: field.offset)
    return np.dtype([(field.name.decode(), field.type.decode()) for field in in_memory])


_BLOB = _item_type(lib.nz_kind_of(c.RECORD_BLOBS).contents.fields)
_SHAPE = _item_type(lib.nz_kind_of(c.RECORD_BLOBS).contents.shape_fields)
_SHAPED_BLOB = np.dtype(_BLOB.descr + _SHAPE.descr)


def _copy_blobs(header: c.BlobList) -> HostArray:
    def bytes_of(address: int, each: int) -> HostArray:
        flat = host_view(Memory(address, np.dtype("uint8"), (header.count * each,)))
        return flat.reshape(header.count, each)

    parts = [bytes_of(header.items, _BLOB.itemsize)]
    if header.shapes:
        parts.append(bytes_of(header.shapes, c.BLOB_SHAPE_BYTES)[:, : _SHAPE.itemsize])
    return np.concatenate(parts, axis=1).reshape(-1).view(_SHAPED_BLOB if header.shapes else _BLOB)


class _List:
    """What points and blobs both know of their frame."""

    def __init__(self, header: Union[c.Points, c.BlobList]) -> None:
        self.total: int = header.total
        """How many there were, whether or not they fitted."""
        self.truncated: bool = bool(header.flags & c.POINTS_TRUNCATED)
        self.width: int = header.width
        self.height: int = header.height
        self.bound: Optional[float] = header.bound if header.flags & c.POINTS_BOUND else None
        """The lower bound that `sigma` set for this frame, or `min` if that was higher."""
        self.signals: bool = bool(header.flags & c.POINTS_SIGNALS)
        """Whether the values are differences from a reference."""

    def _describe(self, count: int, items: str) -> str:
        of = f" of {self.total} (truncated)" if self.truncated else ""
        return f"<nonzero.{type(self).__name__}: {count}{of} {items} in {self.width}x{self.height}>"


class Points(_List):
    """The kept samples, in C order, on the input's side. As an array, it is its `values`."""

    def __init__(self, header: c.Points, values: AnyArray, coords: Optional[AnyArray]) -> None:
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

    def _header(self) -> c.Points:
        flags = self.truncated * c.POINTS_TRUNCATED | self.signals * c.POINTS_SIGNALS
        return c.Points(
            count=len(self),
            total=self.total,
            width=self.width,
            height=self.height,
            flags=flags | (self.bound is not None) * c.POINTS_BOUND,
            bound=self.bound or 0,
        )

    def _as_list(self) -> Tuple[c.Points, object]:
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
        header.sample_type = c.SAMPLE_TYPES.index(values.dtype.name)
        return header, (coords, values)

    def __len__(self) -> int:
        return len(self.values)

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
        return self._describe(len(self), str(self.values.dtype))


class Blobs(_List):
    """Connected groups, in the order of their first pixels. It indexes as its `values` do."""

    def __init__(self, header: c.BlobList, labels: Optional[HostArray] = None) -> None:
        super().__init__(header)
        self.values: HostArray = _copy_blobs(header)
        """x, y, plain_x, plain_y, sum, peak, area, left, top, right, bottom, peak_x, peak_y.

        With `shapes`, then angle, major, minor, and the extreme pixels from left_x on.
        """
        self.labels: Optional[HostArray] = labels
        """If they were asked for, the index of each point's blob, or -1 if that was left out."""

    def _as_list(self) -> Tuple[c.BlobList, object]:
        """An nz_blob_list of plain blobs, and what it borrows."""
        items = np.empty(len(self), _BLOB)
        for name in _BLOB.names or ():
            items[name] = self.values[name]
        flags = self.signals * c.POINTS_SIGNALS
        return c.BlobList(items=address_of(items), count=len(items), flags=flags), items

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, key: Any) -> Any:
        return self.values[key]

    def __iter__(self) -> Iterator[Any]:
        yield from self.values

    def __array__(self, dtype: Any = None, copy: Optional[bool] = None) -> HostArray:
        return np.array(self.values, dtype)

    def __repr__(self) -> str:
        return self._describe(len(self), "blobs")


def coords_layout(header: c.Points) -> Tuple[DType, Sizes]:
    if header.coords_type == c.COORDS_XY:
        return np.dtype("uint16"), (header.count, 2)
    return np.dtype("uint32"), (header.count,)


def copy_points(header: c.Points, dtype: Optional[DType] = None) -> Points:
    """Copies a list on the host into arrays of its exact size, which nothing else can touch."""
    sample = np.dtype(c.SAMPLE_TYPES[header.sample_type])
    values = host_view(Memory(header.values, sample, (header.count,)))
    coords = None
    if header.coords_type != c.COORDS_NONE:
        coords = host_view(Memory(header.coords, *coords_layout(header))).copy()
    return Points(header, values.astype(sample if dtype is None else dtype), coords)
