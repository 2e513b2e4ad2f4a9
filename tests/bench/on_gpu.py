"""The CUDA kernel beside CUB: timed on a real GPU, and modelled in gpusim."""

import ctypes
import json
import math
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import List, Optional, Sequence, Tuple

from frames import layout_of, sparse
from methods import HERE, Build, Numpy, check_answers, compile_peer, summarise
from report import Target, micros, percent, spread, table, times

LEAST_OVER_CUB = {0.001: 4.5, 0.01: 4.5, 0.1: 4, 0.5: 2}
SHORT_LIST_BYTES, PIECE_BYTES = 48 << 10, 256 << 10  # as src/lib/cuda/transit.c hands lists over
ESTIMATE = (
    "The whole frame is an **estimate** from figures that others report for a Nano: it adds 33 µs "
    "to launch, 0.4 ms/MB to attach the frame and the list, and the list's copies."
)


def whole_frame_us(kernel_us: float, frame_bytes: float, list_bytes: float) -> float:
    """Rates are in bytes a microsecond. What each call to the driver costs is not known."""
    attaching, uncached, on_device, by_cpu = 2500, 700, 25600 / 2, 3700
    frame_us = 33 + kernel_us + frame_bytes / attaching
    if list_bytes <= SHORT_LIST_BYTES:
        return frame_us + list_bytes / uncached
    attached = math.ceil(list_bytes / PIECE_BYTES) * PIECE_BYTES
    return frame_us + list_bytes / on_device + attached / attaching + list_bytes / by_cpu


def find_nvcc() -> Optional[str]:
    return shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")


def cub_name() -> str:
    command = [str(find_nvcc()), "-E", "-x", "cu", "-include", "cub/version.cuh", "-"]
    version = int(subprocess.check_output(command, input=b"CUB_VERSION\n").split()[-1])
    return f"CUB {version // 100_000}.{version // 100 % 1000}.{version % 100}"


def has_gpu() -> bool:
    try:
        return bool(ctypes.CDLL("libcuda.so.1").cuInit(0) == 0)
    except OSError:
        return False


def compile_cuda(work: Path, source: Path, options: Sequence[str]) -> Optional[Path]:
    """Builds for the oldest GPU that nvcc knows, as the library does."""
    nvcc = find_nvcc()
    if not nvcc:
        return None
    architecture = 53 if b"'sm_53'" in subprocess.check_output([nvcc, "--help"]) else 75
    command = [nvcc, "-O1", f"-arch=compute_{architecture}", "-cudart", "shared", *options]
    program = work / source.stem
    return program if compile_peer(command, source, program) else None


def write_frame(build: Build, size: Tuple[int, int], density: float) -> Path:
    path = build.work / f"frame-{density}.gray"
    path.write_bytes(sparse(*size, density, False, "u1")[0].tobytes())
    return path


def on_device(build: Build, size: Tuple[int, int], ring_bytes: int, rounds: int) -> str:
    folder = build.library_folder
    options = [f"-L{folder}", "-lnonzero", "-Xlinker", f"-rpath={folder}"]
    program = compile_cuda(build.work, HERE / "device.cu", options)
    if not program:
        return ""
    rows = []
    for density in (0, *LEAST_OVER_CUB, 1):
        numbers = (*size, ring_bytes // (size[0] * size[1]) + 1, rounds)
        command = [str(program), str(density), *map(str, numbers)]
        backend, *lines = subprocess.check_output(command).decode().splitlines()
        columns = zip(*(map(float, line.split()) for line in lines))
        ours, cub, copy = map(summarise, columns)
        ratios = [times(ours.median / copy.median), times(cub.median / ours.median)]
        rows.append([percent(density), spread(ours), spread(copy), spread(cub), *ratios])
    note = "Timed with events on {}: {}x{} GRAY8 in device memory".format(backend, *size)
    note += f", beside {cub_name()}."
    header = ["Kept", "nonzero µs", "Device copy µs", "CUB µs", "÷ copy", "CUB ÷"]
    return table("On the GPU", note, header, rows)


def model_us(gpusim: Path, statistics: Path, command: Sequence[object]) -> float:
    launcher = [gpusim / "run", "--relaxed", "--stats", statistics, "--"]
    subprocess.check_output([str(word) for word in (*launcher, *command)])
    return float(json.loads(statistics.read_text())["total"]["model_time_us"])


def compile_cub(work: Path, gpusim: Path) -> Optional[Path]:
    return compile_cuda(work, gpusim / "peers" / "compact.cu", ["-std=c++17"])


def in_model(build: Build, size: Tuple[int, int], gpusim: Path, targets: List[Target]) -> str:
    cub = compile_cub(build.work, gpusim)
    if not cub:
        return ""

    def both(density: float) -> Tuple[float, float]:
        statistics = build.work / f"model-{density}.json"
        ours = [sys.executable, "-B", __file__, build.folder, *size, density]
        theirs = [cub, "cub-if", *size, write_frame(build, size, density)]
        return model_us(gpusim, statistics, ours), model_us(gpusim, statistics, theirs)

    subprocess.check_call([str(gpusim / "run"), "--", "true"])  # its first use builds it
    rows = []
    with ThreadPoolExecutor(len(LEAST_OVER_CUB)) as pool:
        for density, (ours, theirs) in zip(LEAST_OVER_CUB, pool.map(both, LEAST_OVER_CUB)):
            whole = micros(whole_frame_us(ours, size[0] * size[1], 5 * density * size[0] * size[1]))
            rows.append(
                [percent(density), micros(ours), micros(theirs), times(theirs / ours), whole]
            )
            what = f"CUB ÷ nonzero in the Nano model, {percent(density)}"
            targets.append(Target(what, LEAST_OVER_CUB[density], False, theirs / ours))
    return table(
        "The CUDA kernel, modelled",
        "**Modelled, not measured**: gpusim's Jetson Nano, on random {}x{} GRAY8. nonzero writes "
        "`xy` and values; {}'s `DeviceSelect::If` writes indices and values. {}".format(
            *size, cub_name(), ESTIMATE
        ),
        ["Kept", "nonzero µs", "CUB µs", "CUB ÷", "Frame, estimated µs"],
        rows,
    )


def launch_once(folder: str, width: str, height: str, density: str) -> None:
    """What runs inside gpusim: one checked frame."""
    frames = sparse(int(width), int(height), float(density), False, "u1")[:1]
    method = Build(Path(folder)).library(layout_of("GRAY8", frames), {"backend": "cuda"})
    check_answers({"the kernel": method}, Numpy(), frames)
    method.close()


if __name__ == "__main__":
    launch_once(*sys.argv[1:])
