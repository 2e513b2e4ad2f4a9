"""The other libraries that list a frame's non-zero pixels. All but NumPy are optional."""

import ctypes
import os
from typing import Dict, Optional

import numpy as np
from chains import cv2, indices_of, sep
from frames import Layout
from methods import HERE, Answer, Build, Call, Method, Numpy, compile_peer

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


def keep_freed_memory() -> None:
    """Spares the peers, which allocate their results, from faulting in new pages for each."""
    libc = ctypes.CDLL(None)
    if hasattr(libc, "mallopt"):
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)


class FindNonZero(Call):
    """OpenCV gives only places. The values are gathered for the check, outside the timing."""

    has_answer = True

    def __init__(self) -> None:
        super().__init__(cv2.findNonZero)

    def answer(self) -> Answer:
        indices = indices_of(self.result, self.frame.shape[1])
        return indices, self.frame.ravel().take(indices)


def opencv_takes(frame: np.ndarray) -> bool:
    """Old releases take only 8 bits."""
    try:
        cv2.findNonZero(frame[:1, :1])
    except cv2.error:
        return False
    return True


def load_highway(build: Build) -> Optional[ctypes.CDLL]:
    """From the prefix that NZ_HIGHWAY names, compiled for this processor."""
    prefix = os.environ.get("NZ_HIGHWAY")
    if not prefix:
        return None
    command = ["c++", "-std=c++17", "-O3", "-march=native", "-shared", "-fPIC"]
    command += [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lhwy"]
    output = build.work / "highway.so"
    if not compile_peer(command, HERE / "highway.cpp", output):
        return None
    highway = ctypes.CDLL(str(output))
    highway.bench_highway_version.restype = ctypes.c_char_p
    return highway


class Peers:
    def __init__(self, build: Build) -> None:
        self._build, self._highway = build, load_highway(build)

    def versions(self) -> str:
        versions = {
            "OpenCV": cv2 and cv2.__version__,
            "Highway": self._highway and self._highway.bench_highway_version().decode(),
            "sep": sep and sep.__version__,
            "NumPy": np.__version__,
        }
        return ", ".join(f"{name} {it}" if it else f"no {name}" for name, it in versions.items())

    def listers(self, layout: Layout, frame: np.ndarray) -> Dict[str, Method]:
        """Those that take such a frame."""
        methods: Dict[str, Method] = {"NumPy": Numpy()}
        if cv2 and opencv_takes(frame):
            methods["OpenCV"] = FindNonZero()
        if self._highway and layout.format == "GRAY8":
            methods["Highway"] = self._build.peer(self._highway.bench_open_highway, layout)
        return methods
