"""DLPack capsules, in and out, for both sides and for a NumPy too old to know them."""

import ctypes
from ctypes import POINTER, PYFUNCTYPE, c_char_p, c_int, c_int32, c_int64, c_void_p, py_object
from typing import Any, Optional, Tuple

import numpy as np

from ._library import Handle, load
from ._memory import Memory, packed_strides
from ._structs import members

CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13
LEGACY_STREAM = 1
_KINDS = ("int", "uint", "float", "handle", "bfloat", "complex", "bool")  # by type code


class _Tensor(ctypes.Structure):
    _fields_ = members(
        data=c_void_p,
        device_type=c_int32,
        device_id=c_int32,
        dimensions=c_int32,
        code=ctypes.c_uint8,
        bits=ctypes.c_uint8,
        lanes=ctypes.c_uint16,
        shape=POINTER(c_int64),
        strides=POINTER(c_int64),
        byte_offset=ctypes.c_uint64,
        manager=c_void_p,
        deleter=c_void_p,
    )


def _python(name: str, *signature: Any) -> Any:
    """A function of the interpreter, with a signature that no other module shares."""
    return PYFUNCTYPE(*signature)((name, ctypes.pythonapi))


def _address(function: Any) -> Optional[int]:
    return ctypes.cast(function, c_void_p).value


def _for_good(text: bytes) -> bytes:
    """A capsule borrows its name, and may outlive this module."""
    _add_reference(text)
    return text


_new_capsule = _python("PyCapsule_New", py_object, c_void_p, c_char_p, c_void_p)
_is_named = _python("PyCapsule_IsValid", c_int, py_object, c_char_p)
_pointer_in = _python("PyCapsule_GetPointer", c_void_p, py_object, c_char_p)
_rename = _python("PyCapsule_SetName", c_int, py_object, c_char_p)
_add_reference = _python("Py_IncRef", None, py_object)
_FRESH, _USED = _for_good(b"dltensor"), _for_good(b"used_dltensor")

_PYTHON_API = (  # in the order of python_api in capsule.c
    "Py_IsInitialized",
    "PyGILState_Ensure",
    "PyGILState_Release",
    "Py_DecRef",
    "PyCapsule_IsValid",
    "PyCapsule_GetPointer",
)
_destructors = load("libcapsule.so")
_destructors.nz_python_connect(
    (c_void_p * len(_PYTHON_API))(*(_address(ctypes.pythonapi[name]) for name in _PYTHON_API))
)


def is_capsule(source: object) -> bool:
    return type(source).__name__ == "PyCapsule"


def export(memory: Memory, device_type: int, wanted: Optional[Tuple[int, int]]) -> object:
    """A capsule whose tensor holds the memory's owner."""
    if wanted is not None and tuple(wanted) != (device_type, 0):
        raise BufferError(f"the array is on DLPack device {(device_type, 0)}, not {wanted}")
    size = memory.dtype.itemsize
    strides = memory.strides or packed_strides(memory.shape, size)
    lengths = c_int64 * len(memory.shape)
    tensor = _Tensor(
        data=memory.pointer,
        device_type=device_type,
        dimensions=len(memory.shape),
        code=_KINDS.index(memory.dtype.name.rstrip("0123456789")),
        bits=8 * size,
        lanes=1,
        shape=lengths(*memory.shape),
        strides=lengths(*(stride // size for stride in strides)),
        deleter=_address(_destructors.nz_python_delete_tensor),
    )
    manager = (tensor, memory.owner)
    tensor.manager = id(manager)
    _add_reference(manager)
    destructor = _address(_destructors.nz_python_delete_capsule)
    return _new_capsule(ctypes.addressof(tensor), _FRESH, destructor)


def _is_on_device(device_type: int, device_id: int) -> bool:
    if device_type in (CPU, CUDA_HOST):
        return False
    if device_type in (CUDA, CUDA_MANAGED) and device_id == 0:
        return True
    raise ValueError(
        f"the tensor is on device {device_id} of DLPack type {int(device_type)}, but must be on "
        "the host or on CUDA device 0; CUDA_VISIBLE_DEVICES picks the card"
    )


def _type_of(tensor: _Tensor) -> Any:
    kind = _KINDS[tensor.code] if tensor.code < len(_KINDS) else "unknown"
    name = f"{kind}{tensor.bits}" if tensor.lanes == 1 else f"{kind}{tensor.bits}x{tensor.lanes}"
    if name == "bool8":
        return np.dtype(bool)
    if kind in ("int", "uint", "float") and name in np.sctypeDict and tensor.bits <= 64:
        return np.dtype(name)
    raise TypeError(f"the tensor is {name}; convert it to uint8, uint16, int32 or float32")


def _capsule_of(source: Any) -> object:
    if is_capsule(source):
        return source
    if hasattr(source, "__dlpack_device__") and _is_on_device(*source.__dlpack_device__()):
        return source.__dlpack__(stream=LEGACY_STREAM)
    return source.__dlpack__()


def consume(source: Any) -> Tuple[Memory, bool]:
    """Takes over a tensor, and says if it is on the device, ready on the legacy default stream."""
    capsule = _capsule_of(source)
    if not _is_named(capsule, _FRESH):
        raise ValueError("the capsule holds no DLPack tensor, or has been used; each serves once")
    address = _pointer_in(capsule, _FRESH)
    tensor = _Tensor.from_address(address)
    on_device, dtype = _is_on_device(tensor.device_type, tensor.device_id), _type_of(tensor)
    axes = range(tensor.dimensions)
    shape = tuple(tensor.shape[axis] for axis in axes)
    strides = tuple(tensor.strides[i] * dtype.itemsize for i in axes) if tensor.strides else None
    _rename(capsule, _USED)
    owner = Handle(PYFUNCTYPE(None, c_void_p)(tensor.deleter), address) if tensor.deleter else None
    pointer = (tensor.data or 0) + tensor.byte_offset
    return Memory(pointer, dtype, shape, strides, (owner, source)), on_device
