#!/usr/bin/env python3
"""Times blobs, pair sums and lattice scores beside their peers, and checks that all agree."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Callable, List, NamedTuple, Sequence, Tuple

import numpy as np
import peers
import report
from analysis_calls import Library, blobs_in, image_of
from chains import cv2, outlines
from methods import HERE, BenchError
from run import cmake_value

ROOT = HERE.parents[1]
PAGE = ROOT / "docs" / "internals" / "performance.md"
BEGIN = "<!-- tests/bench/analysis.py writes {} from here -->"
SCALE, OFFSET = 1.0, 0.5
THRESHOLD = 127
MOST_MEGABYTES = 64


class Bench(NamedTuple):
    library: Library
    build: Path
    folder: Path
    shrink: int  # divides the sizes; above 1, only the answers count
    targets: List[report.Target]

    def command(self, *words: Any) -> List[str]:
        return [str(self.build / "bin" / "nonzero"), *map(str, words)]

    def saved(self, name: str, array: np.ndarray) -> Path:
        np.save(str(self.folder / name), array)
        return self.folder / name


def race(bench: Bench, rounds: int, *rivals: Callable[[], Any]) -> Tuple[List[float], List[Any]]:
    """Each method's median CPU seconds, taken in turns, and its answer."""
    times: List[List[float]] = [[] for _ in rivals]
    answers = [method() for method in rivals]
    for _ in range(1 if bench.shrink > 1 else rounds):
        for method, taken in zip(rivals, times):
            start = time.process_time()
            method()
            taken.append(time.process_time() - start)
    return [max(statistics.median(taken), 1e-9) for taken in times], answers


def require(holds: Any, what: str) -> None:
    if not holds:
        raise BenchError(f"{what} gave a different answer")


def gain(bench: Bench, case: str, figure: float, least: int) -> str:
    """The cell for how many times faster nonzero is. A `least` above 0 is its target."""
    if least:
        bench.targets.append(report.Target(f"Times faster, {case}", least, False, figure))
    return f"{figure:.1f}"


def run_whole(bench: Bench, *words: Any) -> Tuple[str, str, str]:
    """The command's wall time, arena and peak memory. A small parent keeps ours out of that."""
    parent = (
        "import resource, subprocess, sys; subprocess.check_call(sys.argv[1:], stdout=2);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-S", "-c", parent, *bench.command(*words, "--backend=cpu")]
    start = time.monotonic()
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, check=True)
    seconds = time.monotonic() - start
    arena = done.stderr.decode().split("in an arena of ")[1].splitlines()[0]
    peak = int(done.stdout) * 1024 / 1e6
    bench.targets.append(report.Target(f"Peak MB of `{words[0]}`", MOST_MEGABYTES, True, peak))
    return f"{seconds:.2f}", arena, f"{peak:.0f}"


def in_model(bench: Bench, *words: Any) -> float:
    """Milliseconds a launch in gpusim's model of the Nano; NaN without gpusim or kernels."""
    shared = os.environ.get("NZ_SHARED") or cmake_value(bench.build, "NZ_SHARED")
    stats = bench.folder / "stats.json"
    launcher = [str(Path(shared, "gpusim", "run")), "--relaxed", "--stats", str(stats), "--"]
    command = launcher + bench.command(*words, "--backend=cuda")
    try:
        subprocess.check_output(command, stderr=subprocess.STDOUT)
    except (OSError, subprocess.CalledProcessError):
        return float("nan")
    total = json.loads(stats.read_text())["total"]
    return total["model_time_us"] / total["launches"] / 1000


def model_table(rows: Sequence[Tuple[str, float, float]], whole: str) -> str:
    """Rows hold a name, the milliseconds of a full launch, and the launches in the whole job."""
    note = "**Modelled** by gpusim from one full launch."
    cells = [
        (name, f"{ms:.1f}", f"{ms * launches / 1000:.1f}")
        for name, ms, launches in rows
        if not np.isnan(ms)
    ]
    header = ["Case", "ms a launch", f"s for {whole}"]
    return report.table("On a Jetson Nano", note, header, cells) if cells else ""


def marker_frame(random: Any, shape: Tuple[int, int], radius: int) -> np.ndarray:
    """Bright discs on 1% of a dim, noisy frame."""
    frame = random.randint(0, THRESHOLD // 2, shape).astype("u1")
    disc = np.argwhere(np.hypot(*np.mgrid[-radius : radius + 1, -radius : radius + 1]) <= radius)
    count = max(frame.size // 100 // len(disc), 1)
    corners = (random.rand(count, 1, 2) * (np.array(shape) - 2 * radius)).astype(int)
    y, x = (corners + disc).reshape(-1, 2).T
    frame[y, x] = random.randint(THRESHOLD + 1, 256, len(y))
    return frame


def blob_row(bench: Bench, name: str, radius: int) -> Sequence[str]:
    random, shape = np.random.RandomState(1), (1080 // bench.shrink, 1920)
    frames = [marker_frame(random, shape, radius) for _ in range(16)]
    images = [image_of(frame) for frame in frames]
    mask, labels = np.empty(shape, "u1"), np.empty(shape, "i4")

    def components() -> np.ndarray:
        for frame in frames:
            cv2.threshold(frame, THRESHOLD, 255, cv2.THRESH_BINARY, mask)
            stats = cv2.connectedComponentsWithStats(mask, labels)[2]
        return stats[1:, cv2.CC_STAT_AREA]

    def contours() -> Sequence[np.ndarray]:
        for frame in frames:
            cv2.threshold(frame, THRESHOLD, 255, cv2.THRESH_BINARY, mask)
            lines = outlines(mask)
            for line in lines:
                cv2.moments(line)
        return lines

    lister = bench.library.lister(frames[0], min=THRESHOLD + 1)
    with lister as compact, bench.library.finder(frames[0], 8) as find:
        times, (areas, lines, last) = race(
            bench, 5, components, contours, lambda: [find(compact(i)) for i in images][-1]
        )
        found = blobs_in(last)
    require(sorted(found["area"]) == sorted(areas), "connectedComponentsWithStats")
    corners = [cv2.boundingRect(line)[:2] for line in lines]
    require(sorted(zip(found["left"], found["top"])) == sorted(corners), "findContours")
    micros = [report.micros(seconds / len(frames) * 1e6) for seconds in times]
    lead = min(times[:2]) / times[2]
    return (name, f"{len(found):,}", *micros, gain(bench, name.lower(), lead, 5))


def blobs(bench: Bench) -> str:
    if not cv2:
        print("leaving out blobs, whose peer is OpenCV for Python", file=sys.stderr)
        return ""
    cases = [("Discs 21 across", 10), ("Discs 5 across", 2), ("Single pixels", 0)]
    note = (
        "1920x1080 GRAY8 with 1% of it bright, 8-connected, on one thread; the median CPU time "
        f"over 16 frames in turn. OpenCV {cv2.__version__} runs `threshold`, and then either "
        "`connectedComponentsWithStats`, or `findContours` and the `moments` of each outline, "
        "which costs a Python call for each blob. nonzero runs `nz_compact` and `nz_blobs_find`, "
        "as a pipeline with `nzblobs` does, and is compared with the faster of the two."
    )
    header = ["Frame", "Blobs", "Components, µs", "Contours, µs", "nonzero, µs", "Times faster"]
    return report.table("Beside OpenCV", note, header, [blob_row(bench, *c) for c in cases])


def numpy_rows(points: np.ndarray, rows: np.ndarray, power: float) -> np.ndarray:
    """With an array for each axis, which is several times faster than `norm` on N x 3."""
    axes = np.ascontiguousarray(points.T)
    distances = (np.sqrt(sum((axis - at) ** 2 for axis, at in zip(axes, row))) for row in rows)
    return np.array([(SCALE / (OFFSET + distance) ** power).sum() for distance in distances])


def pair_row(bench: Bench, points: np.ndarray, power: float) -> Sequence[str]:
    some = points[: len(points) // 10]
    times, (expected, found) = race(
        bench,
        5,
        lambda: numpy_rows(points, some, power),
        lambda: bench.library.pair_sums(points, (SCALE, OFFSET, power)),
    )
    error = np.abs(found[: len(some)] / expected - 1).max()
    require(error < 1e-6, "NumPy")
    theirs, ours = times[0] / len(some), times[1] / len(points)
    nanos = [f"{seconds / len(points) * 1e9:.2f}" for seconds in (theirs, ours)]
    speed = gain(bench, f"P = {power:g}", theirs / ours, 10 if power == 1.5 else 0)
    return (f"{power:g}", *nanos, speed, f"{error:.0e}")


def pair_sums(bench: Bench) -> str:
    points = 100 * np.random.RandomState(2).rand(200_000 // bench.shrink**2, 3)
    note = (
        "10,000 3-D points on one thread; the median CPU time for an ordered pair. NumPy works "
        "out a tenth of the rows, one at a time, in float64 with an array for each axis."
    )
    header = ["P", "NumPy, ns", "nonzero, ns", "Times faster", "Largest error of a row"]
    rows = [pair_row(bench, points[: len(points) // 20], power) for power in (1.5, 1, 1.7, 6, 6.1)]
    tables = [report.table("Beside NumPy", note, header, rows)]

    law, out = ["--scale", SCALE, "--offset", OFFSET, "--power"], bench.folder / "rows.npy"
    costs = run_whole(bench, "pairsum", bench.saved("points.npy", points), *law, 1.5, "-o", out)
    error = np.abs(np.load(str(out))[::400] / numpy_rows(points, points[::400], 1.5) - 1).max()
    require(error < 1e-6, "the command")
    note = "`nonzero pairsum` at P = 1.5, on every core."
    header = ["Points", "s", "Arena", "Peak of the process, MB", "Largest error in 500 rows"]
    row = (f"{len(points):,}", *costs, f"{error:.0e}")
    tables.append(report.table("At full size", note, header, [row]))

    def launch(power: float, count: int, pairs: int) -> Tuple[str, float, float]:
        ms = in_model(bench, "pairsum", bench.saved("few.npy", points[:count]), *law, power)
        return f"P = {power:g}", ms, len(points) ** 2 / pairs

    if bench.shrink == 1:
        launches = [launch(1.5, 4096, 4096 * 2048), launch(1.7, 4096, 4096 * 2048)]
        tables.append(model_table([*launches, launch(6, 2048, 2048 * 256)], "200,000 points"))
    return "\n".join(filter(None, tables))


def rotations(random: Any, count: int) -> np.ndarray:
    first, second = random.randn(2, count, 3)
    second = np.cross(first, second)
    rows = np.stack([first, second, np.cross(first, second)], axis=1)
    return rows / np.linalg.norm(rows, axis=2, keepdims=True)


def numpy_scores(points: np.ndarray, matrices: np.ndarray, tolerance: float) -> np.ndarray:
    """In chunks that stay in cache, which is the fastest size."""
    columns, scores = np.ascontiguousarray(points.T), []
    for first in range(0, len(matrices), 4):
        mapped = matrices[first : first + 4] @ columns
        scores.append((np.linalg.norm(mapped - np.rint(mapped), axis=1) < tolerance).sum(axis=1))
    return np.concatenate(scores)


def lattice_row(
    bench: Bench, points: np.ndarray, matrices: np.ndarray, tolerance: float
) -> Sequence[str]:
    some = matrices[: len(matrices) // 10]
    times, (expected, found) = race(
        bench,
        5,
        lambda: numpy_scores(points, some, tolerance),
        lambda: bench.library.lattice_scores(points, matrices, tolerance),
    )
    require((found[: len(some)] == expected).all(), "NumPy")
    theirs, ours = times[0] / len(some), times[1] / len(matrices)
    nanos = [f"{seconds / len(points) * 1e9:.2f}" for seconds in (theirs, ours)]
    return (f"{tolerance:g}", *nanos, gain(bench, f"tolerance {tolerance:g}", theirs / ours, 30))


def lattice_scores(bench: Bench) -> str:
    random = np.random.RandomState(3)
    matrices = 10.13 * rotations(random, 500_000 // bench.shrink**2)
    grid = np.mgrid[-3:4, -3:4, -3:4].reshape(3, -1).T
    points = np.concatenate([grid @ np.linalg.inv(matrix).T for matrix in matrices[:10]])
    note = (
        "3,430 points and 50,000 matrices on one thread; the median CPU time for one point and "
        "one matrix. NumPy scores a tenth of the matrices in float64, four at a time so that they "
        "stay in cache, and gives the same scores."
    )
    header = ["Tolerance", "NumPy, ns", "nonzero, ns", "Times faster"]
    rows = [
        lattice_row(bench, points, matrices[: len(matrices) // 10], t) for t in (0.01, 0.05, 0.25)
    ]
    tables = [report.table("Beside NumPy", note, header, rows)]

    spots, out, rows = bench.saved("spots.npy", points), bench.folder / "scores.npy", []
    options = ["--tolerance", 0.01, "-o", out]
    for copies in (1, 10):
        path = bench.saved("matrices.npy", np.tile(matrices, (copies, 1, 1)))
        rows.append(
            (f"{copies * len(matrices):,}", *run_whole(bench, "lattice", spots, path, *options))
        )
        last = np.load(str(out))[-len(matrices) :]
        require((last[:100] == numpy_scores(points, matrices[:100], 0.01)).all(), "the command")
    note = (
        "`nonzero lattice` with those points, on every core. The process also holds the scores, at "
        "4 bytes each."
    )
    header = ["Matrices", "s", "Arena", "Peak of the process, MB"]
    tables.append(report.table("At full size", note, header, rows))

    def launch(name: str, factor: float) -> Tuple[str, float, float]:
        few = bench.saved("few.npy", factor * matrices[:768])
        return name, in_model(bench, "lattice", spots, few, *options), len(matrices) / 768

    if bench.shrink == 1:
        launches = [launch("Those points", 1), launch("The worst: all in float64", 1e9)]
        tables.append(model_table(launches, "500,000 matrices"))
    return "\n".join(filter(None, tables))


PARTS = {"blobs": blobs, "pair-sums": pair_sums, "lattice-scores": lattice_scores}


def describe_machine() -> str:
    name = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    processor = name.group(1) if name else os.uname().machine
    cores = len(os.sched_getaffinity(0))
    return f"Measured on {cores} cores of {processor}, with NumPy {np.__version__}.\n\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, default=ROOT / "build", help="a build with the command")
    add("--only", nargs="+", choices=PARTS, default=PARTS, metavar="PART", help=", ".join(PARTS))
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--update-docs", action="store_true", help=f"write the results into {PAGE.name}")
    mode("--smoke", action="store_true", help="only check the answers, at small sizes")
    arguments = parser.parse_args()
    if not (arguments.build / "bin" / "nonzero").exists():
        parser.error(
            f"{arguments.build} has no bin/nonzero; build it, or name another with --build"
        )
    peers.keep_freed_memory()
    with tempfile.TemporaryDirectory(dir=str(arguments.build)) as folder:
        shrink = 15 if arguments.smoke else 1
        bench = Bench(Library(arguments.build), arguments.build, Path(folder), shrink, [])
        for name in arguments.only:
            results = PARTS[name](bench)
            sys.stdout.buffer.write(f"## {name}\n\n{results}\n".encode())
            sys.stdout.flush()
            if results and arguments.update_docs:
                report.replace_results(PAGE, describe_machine() + results, BEGIN.format(name))
    note = "All are measured. The arena of `lattice` should not grow with the matrices."
    sys.stdout.buffer.write(report.targets_table(note, bench.targets).encode())


if __name__ == "__main__":
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":  # read once, when NumPy is imported
        os.execve(
            sys.executable, [sys.executable, *sys.argv], {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
        )
    try:
        main()
    except (BenchError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"analysis.py: {error}")
