"""The library's analyses through ctypes, for the benchmark and for tests against peers."""

import ctypes
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_double, c_size_t, c_ssize_t, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any, Callable, Dict, Iterator, Tuple

import numpy as np
from methods import BenchError, Points, Shape

BLOB = np.dtype(
    [(name, "f8") for name in ("x", "y", "plain_x", "plain_y", "sum", "peak")]
    + [("area", "u4")]
    + [(name, "u2") for name in ("left", "top", "right", "bottom", "peak_x", "peak_y")]
)


class Image(ctypes.Structure):
    _fields_ = (
        ("shape", Shape),
        ("planes", c_void_p * 4),
        ("strides", c_ssize_t * 4),
        ("step", c_ssize_t),
        ("flags", c_uint32),
        ("reserved", ctypes.c_uint64 * 4),
    )


def address(array: np.ndarray) -> c_void_p:
    assert array.flags.c_contiguous
    return c_void_p(array.ctypes.data)


def image_of(frame: np.ndarray) -> Image:
    height, width = frame.shape
    return Image(Shape(frame.dtype.name.encode(), width, height, 0), (address(frame),))


def blobs_in(found: Points) -> np.ndarray:
    size = found.count * BLOB.itemsize
    return np.frombuffer(ctypes.string_at(found.values, size), BLOB)


class Library:
    """Runs everything on one CPU thread, unless the settings say otherwise."""

    def __init__(self, build: Path) -> None:
        self.c = ctypes.CDLL(str(next(build.glob("lib*/**/libnonzero.so")).resolve()))
        self.c.nz_last_error.restype = c_char_p
        self.c.nz_list_points.restype = c_void_p

    def call(self, name: str, *arguments: Any) -> None:
        if getattr(self.c, "nz_" + name)(*arguments) != 0:
            raise BenchError(self.c.nz_last_error().decode())

    @contextmanager
    def made(self, kind: str, *arguments: Any) -> Iterator[c_void_p]:
        handle = c_void_p()
        self.call(kind + "_create", *arguments, byref(handle))
        try:
            yield handle
        finally:
            getattr(self.c, f"nz_{kind}_destroy")(handle)

    @contextmanager
    def settings(self, values: Dict[str, Any]) -> Iterator[c_void_p]:
        with self.made("settings") as chosen:
            for name, value in {"backend": "cpu", "threads": 1, **values}.items():
                self.call("settings_set", chosen, name.encode(), str(value).encode())
            yield chosen

    @contextmanager
    def configured(self, kind: str, settings: Dict[str, Any], *sizes: Any) -> Iterator[c_void_p]:
        with self.settings(settings) as chosen, self.made(kind, *sizes, chosen) as handle:
            yield handle

    @contextmanager
    def processor(self, kind: int, settings: Dict[str, Any]) -> Iterator[c_void_p]:
        with self.settings(settings) as chosen, self.made("processor", chosen, kind) as handle:
            yield handle

    @contextmanager
    def lister(self, like: np.ndarray, **settings: Any) -> Iterator[Callable[[Image], c_void_p]]:
        """A function from an image to its nz_points."""
        with self.configured("compactor", settings, byref(image_of(like).shape)) as compactor:
            slot = c_void_p()
            self.call("list_acquire", compactor, byref(slot))

            def compact(image: Image) -> c_void_p:
                self.call("compact", compactor, byref(image), slot)
                return c_void_p(self.c.nz_list_points(slot))

            try:
                yield compact
            finally:
                self.c.nz_list_release(slot)

    @contextmanager
    def finder(
        self, like: np.ndarray, connectivity: int, **more: Any
    ) -> Iterator[Callable[[c_void_p], Points]]:
        """A function from nz_points to their blobs."""
        settings = {"connectivity": connectivity, "max-blobs": like.size, **more}
        with self.configured("blobs", settings, like.shape[1], like.shape[0]) as blobs:
            found = Points()

            def find(points: c_void_p) -> Points:
                self.call("blobs_find", blobs, points, byref(found))
                return found

            yield find

    @contextmanager
    def holding(self, kind: str, points: np.ndarray, **settings: Any) -> Iterator[c_void_p]:
        count, dimensions = c_size_t(len(points)), points.shape[1]
        with self.configured(kind, settings, count) as handle:
            layout = (points.itemsize, count, dimensions, c_ssize_t(0))
            self.call(kind + "_set_points", handle, address(points), *layout)
            yield handle

    def pair_sums(
        self, points: np.ndarray, law: Tuple[float, float, float], **settings: Any
    ) -> np.ndarray:
        rows, total = np.empty(len(points)), c_double()
        with self.holding("pairsum", points, **settings) as pairsum:
            results = (byref(total), address(rows), None, None)
            self.call("pairsum_run", pairsum, *map(c_double, law), *results)
        return rows

    def lattice_scores(
        self, points: np.ndarray, matrices: np.ndarray, tolerance: float, **settings: Any
    ) -> np.ndarray:
        scores = np.empty(len(matrices), "u4")
        with self.holding("lattice", points, **settings) as lattice:
            question = (matrices.itemsize, c_uint64(len(matrices)), c_double(tolerance))
            self.call(
                "lattice_run", lattice, address(matrices), *question, address(scores), None, None
            )
        return scores
