"""What the tests share. CTest says which back end and driver they are on."""

import contextlib
import ctypes
import os
import subprocess
import sys
from pathlib import Path

import nonzero
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BACKEND = os.environ.get("NZ_TEST_BACKEND", "cpu")
DRIVER = os.environ.get("NZ_TEST_DRIVER", "none")

needs_stand_in = pytest.mark.skipif(DRIVER != "stand-in", reason="only the stand-in counts calls")


def compact(array, **settings):
    return nonzero.compact(array, backend=BACKEND, **settings)


def compactor(array, **settings):
    return nonzero.Compactor.like(array, backend=BACKEND, **settings)


def put(array, side):
    return nonzero.DeviceArray.from_host(array) if side == "device" else array


def host(array):
    return np.asarray(array.to_host() if hasattr(array, "to_host") else array)


def same(got, wanted):
    got, wanted = host(got), np.asarray(wanted)
    assert got.shape == wanted.shape
    np.testing.assert_array_equal(got, wanted)


def sparse(shape, dtype="uint8", seed=0, density=0.3):
    random = np.random.RandomState(seed)
    return (random.randint(1, 100, shape) * (random.random_sample(shape) < density)).astype(dtype)


class OnlyDLPack:
    """Another library's array, which speaks nothing else."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class OnlyInterface:
    def __init__(self, array, **changes):
        self.array = array
        self.__cuda_array_interface__ = dict(array.__cuda_array_interface__, **changes)


def driver():
    return ctypes.CDLL("libcuda.so.1")


def device_allocations():
    names = (b"cuMemAlloc", b"cuMemAllocManaged", b"cuMemHostAlloc")
    return sum(driver().stand_in_calls(name) for name in names)


@contextlib.contextmanager
def own_stream():
    """A stream that the default stream does not wait for, with the context current."""
    cuda, context, stream = driver(), ctypes.c_void_p(), ctypes.c_void_p()
    assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert cuda.cuCtxPushCurrent_v2(context) == 0
    assert cuda.cuStreamCreate(ctypes.byref(stream), 1) == 0
    yield stream.value
    assert cuda.cuStreamDestroy_v2(stream) == 0
    assert cuda.cuCtxPopCurrent_v2(ctypes.byref(context)) == 0
    assert cuda.cuDevicePrimaryCtxRelease(0) == 0


def queue_fill(array, byte, stream):
    """gpusim runs this only when something waits for that stream."""
    pointer, size = ctypes.c_uint64(array.pointer), ctypes.c_size_t(array.nbytes)
    assert driver().cuMemsetD8Async(pointer, byte, size, ctypes.c_void_p(stream)) == 0


def run_python(program):
    """Its output. It must end well, and with nothing on standard error."""
    path = os.pathsep.join([str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
    done = subprocess.run(
        [sys.executable, "-c", program],
        env=dict(os.environ, PYTHONPATH=path),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        timeout=300,
    )
    assert (done.returncode, done.stderr.decode()) == (0, "")
    return done.stdout.decode()
