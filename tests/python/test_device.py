"""Device arrays, and the protocols that carry them."""

import copy
import pickle
import weakref

import nonzero
import numpy as np
import pytest
from nonzero import DeviceArray
from support import (
    OnlyDLPack,
    OnlyInterface,
    compact,
    compactor,
    driver,
    needs_stand_in,
    own_stream,
    queue_fill,
    same,
    sparse,
)


def test_made_on_the_device():
    empty = DeviceArray.empty((2, 3), "float64")
    assert (empty.shape, empty.strides, empty.nbytes, len(empty)) == ((2, 3), (24, 8), 48, 2)
    same(DeviceArray.full(3, -2, "int32"), [-2] * 3)
    same(DeviceArray.full((0, 3), 1, bool), np.ones((0, 3)))
    first, again, other = (
        DeviceArray.random(4000, "uint16", seed=seed, low=5, high=9, density=0.25).to_host()
        for seed in (1, 1, 2)
    )
    assert (first == again).all() and (first != other).any()
    assert set(first) == {0, 5, 6, 7, 8, 9} and 850 < np.count_nonzero(first) < 1150


def test_each_protocol_shares_the_memory():
    items = sparse((5, 8), "uint16")
    view = DeviceArray.from_host(items)[1:, ::-2]
    for source in (OnlyInterface(view), OnlyDLPack(view), view.__dlpack__()):
        wrapped = DeviceArray.wrap(source)
        assert (wrapped.pointer, wrapped.strides) == (view.pointer, (16, -4))
        same(wrapped, items[1:, ::-2])
    assert DeviceArray.wrap(view.__dlpack__(copy=True)).pointer != view.pointer


def test_a_raw_pointer_keeps_its_owner():
    owner = DeviceArray.from_host(np.arange(6, dtype="int32").reshape(2, 3))
    alive = weakref.ref(owner)
    turned = DeviceArray.from_pointer(owner.pointer, (3, 2), "int32", strides=(4, 12), owner=owner)
    del owner
    same(compact(turned), [3, 1, 4, 2, 5])
    del turned
    assert alive() is None


def test_results_speak_both_protocols():
    points = compact(DeviceArray.from_host(np.float32([0, 2, 3])))
    wanted = {"version": 3, "shape": (2,), "typestr": "<f4", "strides": None, "stream": None}
    assert points.__cuda_array_interface__ == dict(wanted, data=(points.values.pointer, False))
    assert points.__dlpack_device__() == (2, 0)
    assert compact(points, min=9).__cuda_array_interface__["data"] == (0, False)


@pytest.mark.parametrize("use", ["array", "strided", "table", "export", "to_host"])
def test_the_producers_stream_is_honoured(use):
    array = DeviceArray.full((2, 2, 4), 0, "uint8")
    with own_stream() as stream:
        queue_fill(array, 9, stream)
        source = OnlyInterface(array, stream=stream)
        found = {
            "array": lambda: compact(source),
            "strided": lambda: compact(DeviceArray.wrap(source)[::-1]),
            "table": lambda: compact(np.full((2, 2, 4), 9, "uint8"), mask=source),
            "export": lambda: compact(OnlyDLPack(DeviceArray.wrap(source))),
            "to_host": lambda: DeviceArray.wrap(source).to_host().ravel(),
        }[use]()
        same(found, [9] * 16)


def test_dlpack_is_preferred_to_an_interface_with_no_stream():
    array, asked = DeviceArray.full(2, 1, "uint8"), []
    source = OnlyInterface(array, version=2)
    del source.__cuda_array_interface__["stream"]
    same(compact(source), [1, 1])
    source.__dlpack_device__ = array.__dlpack_device__
    source.__dlpack__ = lambda stream: asked.append(stream) or array.__dlpack__()
    same(compact(source), [1, 1])
    assert asked == [1]


@needs_stand_in
def test_only_the_counts_come_to_the_host():
    array = DeviceArray.full(500, 1, "uint8")
    job = compactor(array)
    assert {item.memory for item in job.plan.items} == {"device"}
    driver().stand_in_reset()
    job.compact(OnlyInterface(array))
    calls = [driver().stand_in_calls(name) for name in (b"cuMemcpyDtoHAsync", b"cuLaunchKernel")]
    assert calls == [1, 1]


@needs_stand_in
def test_a_failed_launch_is_an_error_and_costs_no_slot():
    array = DeviceArray.full(5, 1, "uint8")
    job = compactor(array, list_slots=1)
    driver().stand_in_fail(b"cuLaunchKernel", 1, 701, False)
    with pytest.raises(nonzero.Error, match="cuLaunchKernel"):
        job.compact(array)
    same(job.compact(array), [1] * 5)
    assert job.counters["extra_bytes"] == 0


def test_refusals():
    array, items = DeviceArray.empty(4, "uint8"), np.zeros(4, "uint8")
    attempts = [
        (TypeError, "float64", lambda: compact(DeviceArray.empty(1, "float64"))),
        (TypeError, "int64", lambda: compact(OnlyInterface(array, typestr="<i8"))),
        (TypeError, ">u2", lambda: compact(OnlyInterface(array, typestr=">u2"))),
        (TypeError, "masked", lambda: compact(OnlyInterface(array, mask=array))),
        (TypeError, "to_host", lambda: np.asarray(array)),
        (TypeError, "from_host", lambda: DeviceArray.wrap(items)),
        (TypeError, "slices", lambda: array[[0, 1]]),
        (IndexError, "4", lambda: array[4]),
        (ValueError, "-1", lambda: DeviceArray.empty(-1, "uint8")),
        (ValueError, "256", lambda: DeviceArray.full(1, 256, "uint8")),
        (ValueError, "not device", lambda: DeviceArray.from_pointer(items.ctypes.data, 4, "u1")),
        (ValueError, "device=False", lambda: compactor(items).compact(array)),
        (ValueError, "cannot read device", lambda: nonzero.compact(array, backend="cpu")),
        (BufferError, "DLPack device", lambda: array.__dlpack__(dl_device=(1, 0))),
    ]
    for kind, complaint, attempt in attempts:
        with pytest.raises(kind, match=complaint):
            attempt()


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickle.dumps])
def test_duplicating_an_array_names_the_remedy(duplicate):
    with pytest.raises(TypeError, match="to_host"):
        duplicate(DeviceArray.empty(3, "uint8"))
