"""Pair sums and lattice scores."""

import ctypes
import queue
import threading
from typing import Any, Callable, Mapping, Optional, Union

import numpy as np

from ._device import as_array, on_host
from ._library import Handle, Progress, lib
from ._memory import HostArray, address_of
from ._results import Points
from ._settings import Settings

Listener = Optional[Callable[[float], object]]

_SETTINGS = ("backend", "threads", "simd", "memory_limit")
_CHUNK_MATRICES = 1 << 16  # converted at a time, so that odd types and strides need little memory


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


def _numbers(what: str, source: Any) -> HostArray:
    array = on_host(as_array(source))
    if array.dtype.kind not in "biuf":
        raise TypeError(f"the {what} are {array.dtype}, but must be real numbers")
    return array


def _reals(array: HostArray) -> HostArray:
    return np.require(array, "float32" if array.dtype == np.float32 else "float64", ["C", "A"])


class _Cloud:
    """An nz_pairsum or an nz_lattice, with its points."""

    def __init__(self, kind: str, points: Any, keywords: Mapping[str, Any]) -> None:
        settings = Settings(keywords, _SETTINGS)
        if not isinstance(points, Points):
            points = _reals(_numbers("points", points))
            if points.ndim != 2 or points.shape[1] not in (2, 3):
                raise ValueError(f"the points are {points.shape}, but must be (N, 2) or (N, 3)")
        self.count = len(points)
        create, destroy = _function(kind, "create"), _function(kind, "destroy")
        self.handle = Handle.create(create, destroy, self.count, settings.handle)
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

    `points` is (N, 2), (N, 3) or Points. `row_sums`, N float64s, receives each point's own sum.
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


def lattice_scores(
    points: Any, matrices: Any, *, tolerance: float, progress: Listener = None, **settings: Any
) -> HostArray:
    """For each 3x3 matrix M, how many points p have M @ p within `tolerance` of an integer vector.

    `points` is (N, 3), or (N, 2) or Points, for (x, y, 1). `matrices` is (..., 3, 3), and the
    scores are uint32 of the leading shape. `progress` and the settings are those of pair_sum().
    """
    matrices = _numbers("matrices", matrices)
    if matrices.shape[-2:] != (3, 3):
        raise ValueError(f"the matrices are {matrices.shape}, but must be (..., 3, 3)")
    cloud = _Cloud("lattice", points, settings)
    stack, limit = matrices.reshape(-1, 3, 3), float(tolerance)
    scores = np.empty(len(stack), "uint32")
    is_ready = stack.flags.c_contiguous and stack.dtype in (np.float32, np.float64)
    step = len(stack) + 1 if is_ready else _CHUNK_MATRICES

    def score(first: int, report: Any) -> None:
        chunk = _reals(stack[first : first + step])
        tell = Progress(
            lambda _, done: report(_, (first + done * len(chunk)) / len(stack) if len(stack) else 1)
        )
        described = address_of(chunk), chunk.itemsize, len(chunk)
        lib.nz_lattice_run(cloud.handle, *described, limit, address_of(scores[first:]), tell, None)

    def work(report: Any) -> None:
        for first in range(0, max(len(stack), 1), step):
            score(first, report)

    _run(work, progress)
    return scores.reshape(matrices.shape[:-2])
