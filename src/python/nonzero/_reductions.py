"""Pair sums and lattice scores."""

import contextlib
import ctypes
import os
import queue
import re
import threading
from typing import Any, Callable, Iterator, Mapping, Optional, Union

import numpy as np

from ._device import AnyArray, DeviceArray, as_array, on_host
from ._library import Handle, Progress, lib, warn_of_fallback, whole
from ._memory import HostArray, address_of, product
from ._plan import Plan, ask_plan
from ._results import Blobs, Points
from ._settings import Settings

Listener = Optional[Callable[[float], object]]

_CHUNK_MATRICES = 1 << 16  # converted or fetched from the device at a time


def _run(work: Callable[[Any], None], progress: Listener) -> None:
    """Runs `work(callback)` on another thread, while this one hears of progress and Ctrl-C.

    On this thread, KeyboardInterrupt would be raised inside the C callback, which loses it.
    """
    news: queue.Queue[Union[float, BaseException, None]] = queue.Queue()
    cancelled = threading.Event()

    def report(_: object, fraction: float) -> bool:
        if progress is not None:
            news.put(fraction)
        return not cancelled.is_set()

    def run() -> None:
        try:
            work(report)
            news.put(None)
        except BaseException as error:
            news.put(error)

    worker = threading.Thread(target=run, name="nonzero")
    try:
        worker.start()
        while True:
            try:
                item = news.get(timeout=0.1)  # The signal may go to a thread that cannot wake us.
            except queue.Empty:
                continue
            if item is None:
                return
            if isinstance(item, BaseException):
                raise item
            if progress is not None:
                progress(item)
    finally:
        cancelled.set()
        if worker.is_alive():
            worker.join()


def _numbers(what: str, source: Any) -> AnyArray:
    array = as_array(source)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"the {what} are {array.dtype}, but must be real numbers")
    return array


def _settings(keywords: Mapping[str, Any]) -> Settings:
    settings = Settings(keywords, ("backend", "threads", "simd", "memory_limit"))
    settings.check_effect(keywords)
    return settings


def _reals(array: HostArray) -> HostArray:
    return np.require(array, "float32" if array.dtype == np.float32 else "float64", ["C", "A"])


class _Cloud:
    """An nz_pairsum or an nz_lattice, with its points."""

    def __init__(self, kind: str, points: Any, keywords: Mapping[str, Any]) -> None:
        settings = _settings(keywords)
        if isinstance(points, (Points, Blobs)):
            points._warn_if_truncated()
        if isinstance(points, Blobs):
            points = np.column_stack([points["x"], points["y"]])
        if not isinstance(points, Points):
            points = _reals(on_host(_numbers("points", points)))
            if points.ndim != 2 or points.shape[1] not in (2, 3):
                raise ValueError(f"the points are {points.shape}, but must be (N, 2) or (N, 3)")
        self.count = len(points)
        create, destroy = _function(kind, "create"), _function(kind, "destroy")
        self.handle = Handle.create(create, destroy, self.count, settings.handle)
        cause = _function(kind, "fallback")(self.handle)
        if cause:
            with contextlib.suppress(OSError):  # With no driver, there was no GPU to expect.
                ctypes.CDLL("libcuda.so.1", os.RTLD_NOLOAD)
                warn_of_fallback(cause)
        if isinstance(points, Points):
            view, _borrowed = points._as_list()
            _function(kind, "set_list")(self.handle, view)
        else:
            layout = (points.itemsize, *points.shape, 0)
            _function(kind, "set_points")(self.handle, address_of(points), *layout)


def _function(kind: str, verb: str) -> Any:
    return getattr(lib, f"nz_{kind}_{verb}")


def pair_sum(
    points: Any,
    *,
    scale: float,
    offset: float,
    power: float,
    row_sums: Optional[HostArray] = None,
    progress: Listener = None,
    **settings: Any,
) -> float:
    """The sum of scale / (offset + distance) ** power over all ordered pairs, i = j included.

    `points` is (N, 2), (N, 3), Points or Blobs. `row_sums`, N float64s, receives each point's sum.
    `progress` hears of fractions up to 1; raising from it, or Ctrl-C, ends the run. The settings
    are backend, threads, simd and memory_limit.
    """
    cloud = _Cloud("pairsum", points, settings)
    if row_sums is not None and not (
        isinstance(row_sums, np.ndarray)
        and (row_sums.shape, row_sums.dtype) == ((cloud.count,), np.float64)
        and row_sums.flags.carray
    ):
        raise ValueError(f"row_sums must be a plain writable array, as numpy.empty({cloud.count})")
    law, total = (float(scale), float(offset), float(power)), ctypes.c_double()

    def work(report: Any) -> None:
        sums = ctypes.byref(total), None if row_sums is None else address_of(row_sums)
        lib.nz_pairsum_run(cloud.handle, *law, *sums, Progress(report), None)

    _run(work, progress)
    return total.value


def _chunks(matrices: AnyArray) -> Iterator[AnyArray]:
    """Views that cover the matrices in C order, none with more than _CHUNK_MATRICES."""
    if matrices.size <= 9 * _CHUNK_MATRICES:
        yield matrices
        return
    step = _CHUNK_MATRICES // product(matrices.shape[1:-2])
    for first in range(0, len(matrices), max(step, 1)):
        yield from _chunks(matrices[first : first + step] if step else matrices[first])


def lattice_scores(
    points: Any, matrices: Any, *, tolerance: float, progress: Listener = None, **settings: Any
) -> HostArray:
    """For each 3x3 matrix M, how many points p have M @ p within `tolerance` of an integer vector.

    `points` is (N, 3); or (N, 2), Points or Blobs, for (x, y, 1). `matrices` is (..., 3, 3), and
    the scores are uint32 of the leading shape. `progress` and the settings are pair_sum()'s.
    """
    matrices = _numbers("matrices", matrices)
    if matrices.shape[-2:] != (3, 3):
        raise ValueError(f"the matrices are {matrices.shape}, but must be (..., 3, 3)")
    cloud = _Cloud("lattice", points, settings)
    scores, limit = np.empty(matrices.size // 9, "uint32"), float(tolerance)
    if isinstance(matrices, DeviceArray):
        matrices._wait()  # here, since a per-thread stream is another stream on the worker

    def score(first: int, chunk: HostArray, report: Any) -> None:
        tell = Progress(lambda _, done: report(_, (first + done * len(chunk)) / len(scores)))
        described = address_of(chunk), chunk.itemsize, len(chunk), limit
        try:
            lib.nz_lattice_run(cloud.handle, *described, address_of(scores[first:]), tell, None)
        except ValueError as error:  # The library counts matrices from the chunk's first.
            text = re.sub(r"^matrix (\d+)", lambda m: f"matrix {first + int(m[1])}", str(error))
            raise ValueError(text) from None

    def work(report: Any) -> None:
        first = 0
        for view in _chunks(matrices):
            score(first, _reals(on_host(view)).reshape(-1, 3, 3), report)
            first += view.size // 9
            if not report(None, first / len(scores) if len(scores) else 1.0):
                return

    _run(work, progress)
    return scores.reshape(matrices.shape[:-2])


def _plan(kind: str, count: int, keywords: Mapping[str, Any]) -> Plan:
    query = getattr(lib, "nz_plan_" + kind)
    return ask_plan(query, whole("count", count, 0, 2**63), _settings(keywords).handle)


def plan_pair_sum(count: int, **settings: Any) -> Plan:
    """Itemises what pair_sum() would take for `count` points, and takes none of it."""
    return _plan("pairsum", count, settings)


def plan_lattice_scores(count: int, **settings: Any) -> Plan:
    """Itemises what lattice_scores() would take for `count` points and any number of matrices."""
    return _plan("lattice", count, settings)
