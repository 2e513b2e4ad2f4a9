"""How an array's shape, type and strides make one of the library's images."""

from typing import Any, Optional, Tuple

import numpy as np

from . import _structs as c
from ._device import AnyArray, DeviceArray
from ._memory import DType, HostArray, Sizes, address_of, as_shape, merged_stride, product

SAMPLE_TYPES = {np.dtype(name): number for number, name in enumerate(c.SAMPLE_TYPES) if name}

# An arrangement is the array's shape in words; a number stands for (H, W, that number).
_GREY, _STACKED, _420 = "(H, W)", "(3, H, W)", "(H * 3 / 2, W)"
_FORMATS = {
    name: (arrangement, sample)
    for arrangement, sample, names in (
        (_GREY, "uint8", "GRAY8 bggr gbrg grbg rggb"),
        (_GREY, "uint16", "GRAY16_LE"),
        ("2", "uint8", "YUY2 YVYU UYVY VYUY"),
        ("3", "uint8", "RGB BGR v308"),
        ("4", "uint8", "RGBA BGRA ARGB ABGR RGBx BGRx xRGB xBGR AYUV VUYA"),
        ("4", "uint16", "RGBA64_LE BGRA64_LE ARGB64_LE ABGR64_LE"),
        (_STACKED, "uint8", "RGBP BGRP GBR Y444"),
        (_STACKED, "uint16", "GBR_16LE Y444_16LE"),
        (_420, "uint8", "NV12 NV21 I420 YV12"),
        (_420, "uint16", "P010_10LE P016_LE"),
    )
    for name in names.split()
}


def stacks_chroma(format: Optional[str]) -> bool:
    """Whether its frames are 2-D arrays with more rows than the picture."""
    return format in _FORMATS and _FORMATS[format][0] == _420


def is_yuv(format: Optional[str]) -> bool:
    return format in _FORMATS and _FORMATS[format][0] != _GREY and not set("RGB") <= set(format)


def sample_type(dtype: DType, on_device: bool, what: str = "the array") -> DType:
    """The library's type in which to work on `dtype`."""
    if dtype.kind == "b":
        return np.dtype("uint8")
    if dtype.newbyteorder("=") in SAMPLE_TYPES:
        return dtype.newbyteorder("=")
    if dtype.kind in "iuf" and not on_device:
        return np.dtype("float32" if dtype.kind == "f" else "int32")
    raise TypeError(f"{what} is {dtype}; convert it to bool, uint8, uint16, int32 or float32")


def exactly(array: HostArray, sample: DType, what: str = "the array") -> HostArray:
    """The array in that type, unless a value would change."""
    if array.dtype == sample:
        return array
    if array.dtype.kind == "b":
        flags = array.view("uint8")
        if flags.size and flags.max() > 1:  # NumPy takes any byte but 0 for true.
            flags = (flags != 0).view("uint8")
        return flags.astype(sample, copy=False)
    with np.errstate(all="ignore"):
        converted = array.astype(sample, order="C")
        if np.can_cast(array.dtype, sample):
            return converted
        changed = array[(converted != array) & (array == array)]
    if changed.size:
        raise ValueError(
            f"{what} is {array.dtype} and holds {changed[0]}, which {sample} cannot; "
            f"if that loss is fine, convert it with astype('{sample}')"
        )
    return converted


def _start_of(array: AnyArray) -> int:
    return array.pointer if isinstance(array, DeviceArray) else address_of(array)


def _frame_size(shape: Sizes, name: str) -> Tuple[int, int]:
    arrangement = _FORMATS[name][0]
    if arrangement == _GREY and len(shape) == 2:
        return shape[1], shape[0]
    if arrangement == _STACKED and len(shape) == 3 and shape[0] == 3:
        return shape[2], shape[1]
    if arrangement == _420 and len(shape) == 2 and shape[0] % 3 == shape[1] % 2 == 0:
        return shape[1], shape[0] // 3 * 2
    is_packed = len(shape) == 3 and arrangement == str(shape[2])
    if is_packed and not (arrangement == "2" and shape[1] % 2):
        return shape[1], shape[0]
    wanted = f"(H, W, {arrangement})" if arrangement.isdigit() else arrangement
    even = {_420: ", with even H and W", "2": ", with an even W"}.get(arrangement, "")
    raise ValueError(f"the shape is {shape}, but {name} is {wanted}{even}")


class Layout:
    """The arrays of one shape, type and side, as the library sees them."""

    def __init__(
        self,
        shape: Any,
        dtype: Any,
        on_device: bool,
        format: Optional[str] = None,
        what: str = "the array",
    ) -> None:
        self.shape, self.dtype = as_shape(shape), np.dtype(dtype).newbyteorder("=")
        self.on_device, self.format, self.what = on_device, format, what
        self.sample = sample_type(self.dtype, on_device, what)
        self.width, self.height = product(self.shape[-1:]), product(self.shape[:-1])
        self._arrangement = _GREY
        if format is not None:
            self._take_format(format)
        self.is_empty = self.width * self.height == 0
        # The library has no empty images, so one sample stands in while it checks the settings.
        size = (1, 1) if self.is_empty else (self.width, min(self.height, 2**63))
        flags = c.SHAPE_ARRAY | (c.SHAPE_ON_DEVICE if on_device else 0)
        self.c_shape = c.Shape((format or self.sample.name).encode(), *size, flags)

    def _take_format(self, name: str) -> None:
        if name not in _FORMATS:
            raise ValueError(f"format is {name!r}, but must be one of {', '.join(_FORMATS)}")
        self._arrangement, sample = _FORMATS[name]
        self.sample = np.dtype(sample)
        if self.on_device and self.dtype != self.sample:
            raise TypeError(f"{self.what} is {self.dtype}, but {name} is {sample}")
        self.width, self.height = _frame_size(self.shape, name)

    def check(self, array: AnyArray) -> None:
        on_device = isinstance(array, DeviceArray)
        if on_device != self.on_device:
            raise ValueError(
                f"the array is on the {'device' if on_device else 'host'}, but the compactor was "
                f"made with device={self.on_device}; make one for each side"
            )
        if array.shape != self.shape or array.dtype.newbyteorder("=") != self.dtype:
            raise ValueError(
                f"the array is {array.shape} {array.dtype}, but the compactor is for "
                f"{self.shape} {self.dtype}; make one for each shape and type"
            )

    def view(self, array: AnyArray) -> Tuple[c.Image, AnyArray]:
        """The image, and the array that it borrows: a copy only if it has to be."""
        samples = (
            array if isinstance(array, DeviceArray) else exactly(array, self.sample, self.what)
        )
        image = self.image(samples)
        if image is None:
            image, samples = self.view(samples.copy())
        if samples is not array and _start_of(samples) != _start_of(array):
            image.flags = c.IMAGE_COPIED
        return image, samples

    def image(self, array: AnyArray) -> Optional[c.Image]:
        """None if the library cannot follow its strides."""
        image = self._image(_start_of(array), array.strides)
        if image and isinstance(array, DeviceArray):
            image.stream = array._queue
        return image

    def _image(self, pointer: int, strides: Sizes) -> Optional[c.Image]:
        if self._arrangement == _GREY:
            return self._grey_image(pointer, strides)
        size = self.sample.itemsize
        axis = 1 if self._arrangement == _STACKED else 0
        row = size * product(self.shape[axis + 1 :])
        stride = strides[axis] if self.shape[axis] > 1 else row
        step = merged_stride(self.shape[axis + 1 :], strides[axis + 1 :], size)
        if step != size or abs(stride) < row:
            return None
        planes = [(pointer, stride)]
        chroma = pointer + stride * self.height
        if self._arrangement == _STACKED:
            planes = [(pointer + plane * strides[0], stride) for plane in range(3)]
        elif self.format in ("I420", "YV12"):
            if stride != row:
                return None
            planes += [(chroma, row // 2), (chroma + row * self.height // 4, row // 2)]
        elif self._arrangement == _420:
            planes.append((chroma, stride))
        return c.Image(self.c_shape, *zip(*planes))

    def _grey_image(self, pointer: int, strides: Sizes) -> Optional[c.Image]:
        size = self.sample.itemsize
        step = strides[-1] if self.width > 1 else size
        row = abs(step) * self.width
        stride = merged_stride(self.shape[:-1], strides[:-1], row)
        # Only rows with gaps between their samples may interleave, as a transposed array's do.
        if not stride or not 0 < abs(step) < 2**31 or (step == size and abs(stride) < row):
            return None
        return c.Image(self.c_shape, (pointer,), (stride,), step)


class Stencil:
    """The image of one host array, to be moved onto others that differ only in their address."""

    def __init__(self, image: c.Image, array: HostArray) -> None:
        self._image, self._planes = image, image.planes
        self._form = array.shape, array.strides, array.dtype
        start = address_of(array)
        self._offsets = [(i, plane - start) for i, plane in enumerate(image.planes) if plane]

    @classmethod
    def of(
        cls, array: Any, image: c.Image, borrowed: AnyArray, is_mask: bool
    ) -> Optional["Stencil"]:
        """None unless the image borrows the array's own memory, as it may any other's."""
        if type(array) is not np.ndarray:
            return None
        if array.dtype.kind == "b" and not is_mask:  # The next one's true bytes may not be 1.
            return None
        return cls(image, array) if _start_of(borrowed) == address_of(array) else None

    def move_to(self, array: Any) -> Optional[c.Image]:
        """None if it does not fit. The image is valid until the next call, and holds no array."""
        if type(array) is not np.ndarray or (array.shape, array.strides, array.dtype) != self._form:
            return None
        start = address_of(array)
        for plane, offset in self._offsets:
            self._planes[plane] = start + offset
        return self._image
