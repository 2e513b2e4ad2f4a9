"""The ways to compact a frame that are compared, and their interleaved timing."""

import ctypes
import os
import subprocess
import sys
import time
import timeit
from pathlib import Path
from typing import Any, Callable, Dict, List, NamedTuple, Optional, Sequence, Tuple

import numpy as np
from frames import Layout, Ring

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parents[1] / "src" / "include"
SAMPLE_TYPES = {1: "u1", 2: "u2", 3: "i4", 4: "f4"}
COORDS_XY = 1
SHAPE_ARRAY = 1
NOTHING, TABLE, HISTORY = range(3)  # bench_beside
# By the wall clock a busy machine would count against slow methods, which it interrupts more often.
CPU_TIME, WALL_TIME = time.CLOCK_PROCESS_CPUTIME_ID, time.CLOCK_MONOTONIC

Answer = Tuple[np.ndarray, np.ndarray]  # indices and values
Settings = Dict[str, str]


class BenchError(Exception):
    """A method failed, or gave a wrong answer."""


class Shape(ctypes.Structure):
    _fields_ = (
        ("format", ctypes.c_char_p),
        ("width", ctypes.c_uint64),
        ("height", ctypes.c_uint64),
        ("flags", ctypes.c_uint32),
    )


class Points(ctypes.Structure):
    _fields_ = (
        ("coords", ctypes.c_void_p),
        ("values", ctypes.c_void_p),
        *(
            (name, ctypes.c_uint32)
            for name in ("count", "total", "width", "height", "sample_type", "coords_type", "flags")
        ),
        ("reserved", ctypes.c_uint64 * 2),
    )


class Method:
    has_answer = True

    def time(self, frames: Sequence[np.ndarray], clock: int = CPU_TIME) -> List[float]:
        """Microseconds for each frame."""
        raise NotImplementedError

    def answer(self) -> Answer:
        """For the latest frame."""
        raise NotImplementedError

    def count(self) -> int:
        """How many points or blobs the latest frame gave."""
        raise NotImplementedError

    def close(self) -> None:
        """Frees what it holds."""


class Call(Method):
    """A Python function of a frame. `result` is what it last returned."""

    has_answer = False

    def __init__(self, function: Callable[[np.ndarray], Any]) -> None:
        self.function = function

    def time(self, frames: Sequence[np.ndarray], clock: int = CPU_TIME) -> List[float]:
        times = []
        for frame in frames:
            self.frame, self.result = frame, None  # so that its memory can be used again
            start = time.clock_gettime(clock)
            self.result = self.function(frame)
            times.append((time.clock_gettime(clock) - start) * 1e6)
        return times

    def count(self) -> int:
        return 0 if self.result is None else len(self.result)


class Numpy(Call):
    has_answer = True

    def __init__(self) -> None:
        super().__init__(self._find)

    @staticmethod
    def _find(frame: np.ndarray) -> Answer:
        indices = np.flatnonzero(frame != 0)  # several times faster than on the samples
        return indices, frame.ravel().take(indices)

    def answer(self) -> Answer:
        return self.result


class OnOwnFrames(Method):
    """Lets a method that needs other frames take its turns in the same race."""

    has_answer = False

    def __init__(self, method: Method, frames: np.ndarray, ring_bytes: int) -> None:
        self._method, self._ring = method, Ring(ring_bytes)
        self._ring.fill(frames)

    def time(self, frames: Sequence[np.ndarray], clock: int = CPU_TIME) -> List[float]:
        return self._method.time(self._ring.take(len(frames)), clock)

    def close(self) -> None:
        self._method.close()


class Native(Method):
    """A bench_method of method.h."""

    def __init__(self, module: ctypes.CDLL, opener: Any, *arguments: Any) -> None:
        opener.restype = ctypes.c_void_p
        self._module = module
        self._arguments = arguments  # the method may point into them
        self._handle = ctypes.c_void_p(opener(*arguments))
        if not self._handle:
            raise self._failure(opener.__name__)

    def _failure(self, step: str) -> BenchError:
        return BenchError(f"{step} failed. {self._module.nz_last_error().decode()}")

    def time(self, frames: Sequence[np.ndarray], clock: int = CPU_TIME) -> List[float]:
        addresses = (ctypes.c_void_p * len(frames))(*(frame.ctypes.data for frame in frames))
        times = (ctypes.c_double * len(frames))()
        if not self._module.bench_time(
            self._handle, addresses, ctypes.c_size_t(len(frames)), clock, times
        ):
            raise self._failure("a frame")
        return list(times)

    def _points(self) -> Points:
        found = self._module.bench_points(self._handle)
        if not found:
            raise self._failure("reading the answer")
        return found.contents

    def count(self) -> int:
        return self._points().count

    def total(self) -> int:
        """count(), with those that found no room."""
        return self._points().total

    def answer(self) -> Answer:
        points = self._points()
        dtype = np.dtype(SAMPLE_TYPES[points.sample_type])
        values = ctypes.string_at(points.values, points.count * dtype.itemsize)
        coords = np.frombuffer(ctypes.string_at(points.coords, points.count * 4), np.uint32)
        if points.coords_type == COORDS_XY:
            coords = (coords >> 16) * points.width + (coords & 0xFFFF)
        return coords, np.frombuffer(values, dtype)

    def close(self) -> None:
        self._module.bench_close(self._handle)


def words_of(settings: Settings) -> Any:
    words = [word.encode() for pair in settings.items() for word in pair]
    return (ctypes.c_char_p * (len(words) + 1))(*words)


class Library(Native):
    def update(self, live: Settings) -> None:
        if self._module.bench_update_library(self._handle, words_of(live)):
            raise self._failure("a change of settings")


def compile_peer(command: Sequence[str], source: Path, output: Path) -> bool:
    """Whether an optional peer could be built. The compiler's words are left in a log."""
    if output.exists() and output.stat().st_mtime > source.stat().st_mtime:
        return True
    log = output.with_suffix(".log")
    with log.open("w") as messages:
        try:
            words = [command[0], str(source), f"-I{INCLUDE}", "-o", str(output), *command[1:]]
            subprocess.check_call(words, stdout=messages, stderr=messages)
        except (OSError, subprocess.CalledProcessError) as error:
            print(error, file=messages)
            print(f"leaving out {source.name}, which did not build: see {log}", file=sys.stderr)
            return False
    return True


class Build:
    """Opens methods from a build folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.work = self.folder / "tests" / "bench"
        self.library_folder = next(self.folder.glob("lib*/**/libnonzero.so")).parent
        os.environ["GST_PLUGIN_PATH_1_0"] = str(self.library_folder / "gstreamer-1.0")
        os.environ["GST_REGISTRY_1_0"] = str(self.work / "registry.bin")
        self._module = ctypes.CDLL(str(self.work / "libbench_methods.so"))
        self._module.bench_time.restype = ctypes.c_bool
        self._module.bench_points.restype = ctypes.POINTER(Points)
        self._module.nz_last_error.restype = ctypes.c_char_p
        self.has_gstreamer = hasattr(self._module, "bench_open_element")

    @staticmethod
    def _shape(layout: Layout) -> Any:
        flags = SHAPE_ARRAY if layout.height == 1 else 0
        return ctypes.pointer(Shape(layout.format.encode(), layout.width, layout.height, flags))

    def plain(self, layout: Layout, row_bytes: int = 0, beside: int = NOTHING) -> Method:
        sizes = map(ctypes.c_size_t, (row_bytes or layout.stride, layout.height, layout.stride))
        method = Native(self._module, self._module.bench_open_plain, *sizes, beside)
        method.has_answer = False
        return method

    def library(
        self,
        layout: Layout,
        settings: Settings,
        table: Optional[np.ndarray] = None,
        finds_blobs: bool = False,
    ) -> Library:
        """A setting whose value is empty gets the uint8 `table`, or one that is all ones."""
        coords = "index" if layout.height == 1 else "xy"
        chosen = {"backend": "cpu", "threads": "1", "coords": coords, **settings}
        if table is None and "" in settings.values():
            table = np.ones((layout.height, layout.width), "u1")
        method = Library(
            self._module,
            self._module.bench_open_library,
            self._shape(layout),
            ctypes.c_size_t(layout.stride),
            words_of(chosen),
            None if table is None else table.tobytes(),
            finds_blobs,
        )
        method.has_answer = not finds_blobs
        return method

    def element(self, layout: Layout, checksum: bool) -> Method:
        description = f"nzcompact backend=cpu threads=1 checksum={str(checksum).lower()}"
        size = f"width={layout.width},height={layout.height}"
        return Native(
            self._module,
            self._module.bench_open_element,
            description.encode(),
            f"video/x-raw,format={layout.format},{size},framerate=30/1".encode(),
            ctypes.c_size_t(layout.stride * layout.height),
        )

    def peer(self, opener: Any, layout: Layout) -> Method:
        """A method from another shared object."""
        return Native(self._module, opener, self._shape(layout))


class Timing(NamedTuple):
    median: float
    p99: float
    runs: int


def summarise(times: Sequence[float]) -> Timing:
    ordered = sorted(times)
    return Timing(float(np.median(ordered)), ordered[len(ordered) * 99 // 100], len(ordered))


def check_answers(methods: Dict[str, Method], reference: Method, frames: np.ndarray) -> None:
    """Runs up to two frames, so that a rule with a history has one, and compares the last."""
    first_frames = list(frames[:2])
    reference.time(first_frames)
    expected = reference.answer()
    for name, method in methods.items():
        method.time(first_frames)
        if method.has_answer and not all(map(np.array_equal, method.answer(), expected)):
            raise BenchError(f"{name} gave a different answer")


def seconds_of(methods: Sequence[Callable[[], Any]], rounds: int, calls: int) -> List[float]:
    """Each method's median, taken in turns."""
    timers = [timeit.Timer(method, timer=time.process_time) for method in methods]
    turns = [[timer.timeit(calls) / calls for timer in timers] for _ in range(rounds)]
    return [max(float(np.median(taken)), 1e-9) for taken in zip(*turns)]


def race(
    methods: Dict[str, Method], ring: Ring, seconds: float, clock: int = CPU_TIME
) -> Dict[str, Timing]:
    """Gives the methods turns of a few milliseconds, so that all meet the same disturbances."""
    least_rounds, turn_us = 3, 4000
    times: Dict[str, List[float]] = {name: [] for name in methods}
    deadline, rounds = time.perf_counter() + seconds, 0
    while rounds < least_rounds or time.perf_counter() < deadline:
        for name, method in methods.items():
            count = int(turn_us / (min(times[name][-4:], default=turn_us) + 1))
            times[name] += method.time(ring.take(min(max(count, 1), 64)), clock)
        rounds += 1
    return {name: summarise(samples) for name, samples in times.items()}
