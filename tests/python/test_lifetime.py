"""Results never dangle or change, and give back their memory."""

import gc
import itertools
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import OnlyDLPack, compact, compactor, driver, needs_stand_in, put, run_python, same


def frame(number, side, count=5):
    return put((np.arange(64) < count).astype("int32") * number, side)


@pytest.mark.parametrize("last", ["points", "values", "view", "capsule", "consumer"])
def test_whatever_is_held_stays_as_it_was(side, last):
    job = compactor(frame(1, side), coords="xy")
    points = job.compact(frame(7, side))
    holders = {
        "points": points,
        "values": points.values,
        "view": points.values[::-1][:],
        "capsule": points.__dlpack__(),
        "consumer": OnlyDLPack(points),
    }
    held = holders[last]
    del points, holders
    gc.collect()
    for number in range(4):
        job.compact(frame(number, side))
    del job
    gc.collect()
    same(compact(held), [7] * 5)


@needs_stand_in
def test_any_order_of_deletion_gives_everything_back(side):
    gc.collect()
    live = driver().stand_in_live()
    for order in itertools.permutations(range(4)):
        things = [compactor(frame(1, side), coords="xy", mask=frame(1, side))]
        things.append(things[0].compact(frame(2, side)))
        things += [things[1].x, things[1].__dlpack__()]
        assert driver().stand_in_live() > live
        for i in order:
            things[i] = None
        assert driver().stand_in_live() == live  # with no help from the cycle collector


def test_kept_results_take_their_own_size(side):
    job = compactor(frame(1, side))
    kept = [job.compact(frame(number, side, count=2)) for number in range(1, 21)]
    for number, points in enumerate(kept, 1):
        same(points, [number] * 2)
    if side == "host":
        assert all(points.values.flags.owndata for points in kept)
        return
    assert job.counters["extra_bytes"] == 64 * 4 + 18 * 2 * 4
    del kept, points
    assert job.counters["extra_bytes"] == 64 * 4


def test_an_unused_capsule_lets_go_even_as_an_exception_unwinds(side):
    points = compact(frame(1, side))
    values = weakref.ref(points.values)
    with pytest.raises(ZeroDivisionError):
        print(points.__dlpack__(), 1 / 0)
    del points
    assert values() is None


def test_a_producer_is_let_go(side):
    points = compact(frame(1, side))
    before = sys.getrefcount(points.values)
    compact(OnlyDLPack(points))
    after = sys.getrefcount(points.values)
    assert after == before


def test_threads_share_a_compactor_and_pass_results_around(side):
    job = compactor(frame(1, side))
    with ThreadPoolExecutor(4) as makers, ThreadPoolExecutor(2) as readers:
        made = makers.map(lambda n: (n, job.compact(frame(n, side, n))), range(1, 41))
        checked = list(readers.map(lambda pair: same(pair[1], [pair[0]] * pair[0]), made))
    assert len(checked) == job.counters["frames"] == 40


AT_EXIT = """
import ctypes, os, numpy as np
from support import compactor, put

job = compactor(put(np.uint8([0, 7]), "{side}"))
points = job.compact(put(np.uint8([0, 7]), "{side}"))
unused = points.__dlpack__()

# A consumer in C, which lets go after the interpreter has gone.
taken, used = points.__dlpack__(), b"used_dltensor"
ctypes.pythonapi.Py_IncRef(ctypes.py_object(used))
ctypes.pythonapi.PyCapsule_GetPointer.restype = ctypes.c_void_p
tensor = ctypes.pythonapi.PyCapsule_GetPointer(ctypes.py_object(taken), b"dltensor")
ctypes.pythonapi.PyCapsule_SetName(ctypes.py_object(taken), used)
deleter = ctypes.c_void_p.from_address(tensor + 56)
ctypes.CDLL(None)["__cxa_atexit"](deleter, ctypes.c_void_p(tensor), None)

class Late:
    def __del__(self, write=os.write):
        write(1, self.points.to_host().values.data)

late = Late()
late.points, late.cycle = points, late
"""


def test_interpreter_exit(side):
    assert run_python(AT_EXIT.format(side=side)) == "\x07"
