"""What the Python package adds to a call, and what it costs to replace a mask."""

import importlib
import sys
from typing import Any, List, Sequence

import numpy as np
from chains import cv2
from frames import Ring, sparse
from methods import CPU_TIME, Answer, Call, Method, Numpy
from on_cpu import CpuBench
from peers import FindNonZero
from report import Target, Timings, median, ratio, table, times

SMALL = (64, 64)
SETTINGS = {"backend": "cpu", "threads": 1, "coords": "xy"}


class Package(Call):
    has_answer = True

    def answer(self) -> Answer:
        points = self.result
        return points.y.astype(int) * points.width + points.x, points.values


class Batched(Method):
    """Times many calls as one, since reading the CPU clock is not free beside so short a call."""

    def __init__(self, method: Call, arrays: np.ndarray) -> None:
        self._arrays = list(arrays)

        def repeat(_: np.ndarray) -> None:
            function = method.function
            for array in self._arrays:
                function(array)

        self._method, self._batch = method, Call(repeat)

    def time(self, frames: Sequence[np.ndarray], clock: int = CPU_TIME) -> List[float]:
        self._method.time(frames[-1:])  # for the answer
        return [batch / len(self._arrays) for batch in self._batch.time(frames, clock)]

    def answer(self) -> Answer:
        return self._method.answer()


def small_calls(cpu: CpuBench, nonzero: Any) -> Timings:
    # Enough different arrays that a branch predictor does not learn them, and few enough to cache.
    frames = sparse(SMALL[0], SMALL[1] * 64, 0.01, False, "u1")[0].reshape(-1, *SMALL)
    calls = {
        "kept": Package(nonzero.Compactor.like(frames[0], **SETTINGS).compact),
        "once": Package(lambda frame: nonzero.compact(frame, backend="cpu", coords="xy")),
    }
    if cv2:
        calls["OpenCV"] = FindNonZero()
    methods = {name: Batched(call, frames) for name, call in calls.items()}
    return cpu.measure(methods, frames, Numpy(), 2)


def mask_changes(cpu: CpuBench, nonzero: Any) -> Timings:
    """A frame is compacted after each change, so that work put off until then is counted."""
    frames = sparse(*cpu.size, 0.01, False, "u1")
    # Each hides different pixels, but none that the frames keep, so the answer is known.
    lit = frames.any(axis=0)
    masks = Ring(cpu.ring.least_bytes)
    masks.fill(sparse(*cpu.size, 0.5, True, "u1") | lit)
    fixed, changing = (
        nonzero.Compactor.like(frames[0], mask=masks.take(1)[0], **SETTINGS) for _ in range(2)
    )

    def with_new_mask(frame: np.ndarray) -> Any:
        changing.set_table("mask", masks.take(1)[0])
        return changing.compact(frame)

    methods = {"fixed": Package(fixed.compact), "changing": Package(with_new_mask)}
    return cpu.measure(methods, frames, Numpy(), 2)


def calls(cpu: CpuBench) -> str:
    sys.path.insert(0, str(cpu.build.folder / "python"))
    nonzero = importlib.import_module("nonzero")
    timings = {**small_calls(cpu, nonzero), **mask_changes(cpu, nonzero)}
    small, large = ("{}x{}".format(*size) for size in (SMALL, cpu.size))
    rows = []
    for title, ours, other_title, other, most in (
        (f"`Compactor.compact`, {small}", "kept", "`cv2.findNonZero`", "OpenCV", 2),
        (f"`nonzero.compact`, {small}", "once", "`cv2.findNonZero`", "OpenCV", 8),
        (f"A new mask and a frame, {large}", "changing", "a frame, same mask", "fixed", 2),
    ):
        figure = ratio(timings, ours, other)
        cpu.targets.append(Target(f"{title} ÷ {other_title}", most, True, figure))
        rows.append(
            [title, median(timings[ours]), other_title, median(timings.get(other)), times(figure)]
        )
    note = "Measured, on one thread, on random uint8 with 1% kept. The small arrays are cached."
    return table("From Python", note, ["Call", "µs", "Beside", "Its µs", "Ratio"], rows)
